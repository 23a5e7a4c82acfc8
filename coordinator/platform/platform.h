#pragma once

#include <map>
#include <optional>
#include <string>

#include "common/protocol/revision.h"
#include "coordinator/core/ledger.h"

namespace baton {

// Where the coordinator runs: what keeps its records, and what runs the nodes. Called only on the
// loop's thread.
class Platform {
 public:
  virtual ~Platform() = default;

  // Every record, by cluster. One that cannot be read is an error, never a blank.
  virtual Result<std::map<std::string, ClusterRecord>> load() = 0;

  // Succeeds only once the record would survive any crash.
  virtual Status store(const std::string& cluster, const ClusterRecord& record) = 0;

  // The template part of a node's revision, where nodes are made from templates.
  virtual std::optional<Revisions> templateOf(const std::string& cluster,
                                              const std::string& node) = 0;

  // Has a node that has handed off made anew from its template. It is called again and again until
  // templateOf() shows that, so it must never touch the replacement.
  virtual void replace(const std::string& cluster, const std::string& node) = 0;
};

}  // namespace baton
