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

  Result<std::map<std::string, ClusterRecord>> load() override;
  Status store(const std::string& cluster, const ClusterRecord& record) override;

  std::optional<Revisions> templateOf(const std::string& /*cluster*/,
                                      const std::string& /*node*/) override {
    return std::nullopt;
  }
  void replace(const std::string& /*cluster*/, const std::string& /*node*/) override {}

 private:
  std::string stateDir_;
  Descriptor lock_;
};

}  // namespace baton
