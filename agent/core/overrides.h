#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "agent/core/observation.h"

namespace baton {

using ConfigValues = std::map<std::string, std::string>;

// The settings that should differ from the user's for the moment.
inline ConfigValues wantedOverrides(const Observation& self, bool synced) {
  ConfigValues wanted;
  // Valkey would elect a replica that has no data yet, and that would erase the shard.
  if (self.clustered && self.role == Role::Replica && !synced) {
    wanted["cluster-replica-no-failover"] = "yes";
  }
  // The delay lets one snapshot serve several replicas. It is pointless when no other is coming.
  const auto known = self.topology.replicasOf(self.id());
  const auto alive =
      std::count_if(known.begin(), known.end(), [](auto* r) { return r->healthy(); });
  if (self.ownsSlots() && self.replicasAwaitingSnapshot == 1 && alive == self.replicas) {
    wanted["repl-diskless-sync-delay"] = "0";
  }
  return wanted;
}

}  // namespace baton
