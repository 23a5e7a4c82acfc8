#pragma once

#include <memory>
#include <string>

#include "common/base/files.h"
#include "coordinator/platform/platform.h"

namespace baton {

// Plain hosts: one ledger file for each cluster, and nodes that are only ever restarted in place.
class LocalPlatform final : public Platform {
 public:
  // Locks the folder, so that two coordinators never grant from the same ledger.
  static Result<std::unique_ptr<LocalPlatform>> open(const std::string& stateDir);

  // Every record, by cluster. One that cannot be read is an error, never a blank.
  [[nodiscard]] Result<std::map<std::string, ClusterRecord>> load() const;
  Status store(const std::string& cluster, const ClusterRecord& record) override;

 private:
  std::string stateDir_;
  Descriptor lock_;
};

}  // namespace baton
