#pragma once

#include <optional>
#include <string>

#include "common/protocol/instructions.h"
#include "coordinator/core/census.h"

namespace baton {

// The restart that a node is asking for.
struct Demand {
  std::string revision;
  RestartMethod method = RestartMethod::InPlace;
};

// Nothing if the node runs what it should. Replacing a pod covers its process too.
inline std::optional<Demand> demandOf(const Node& node, const Member& member) {
  if (node.pod && node.pod->revisions.behind()) {
    return Demand{node.pod->revisions.desired, RestartMethod::Replace};
  }
  const bool requested = !member.restartOf.empty() && member.restartOf == node.state.incarnation;
  if (node.pod && !node.pod->restartsInPlace) {
    return requested ? std::optional(Demand{node.pod->revisions.running, RestartMethod::Replace})
                     : std::nullopt;
  }
  const Revisions& process = node.state.workload.revisions;
  if (process.behind() || requested) return Demand{process.desired};
  return std::nullopt;
}

}  // namespace baton
