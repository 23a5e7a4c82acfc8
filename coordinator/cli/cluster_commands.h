#pragma once

#include <optional>
#include <string>

#include "common/protocol/client_flags.h"

namespace baton {

// The subcommands that talk to a coordinator: status, pause, resume, restart and set.
class ClusterCommands {
 public:
  explicit ClusterCommands(Flags& flags);

  // Runs the one that was chosen, and returns the exit code.
  int run();

 private:
  struct SettingsPatch {
    std::optional<bool> paused;
    std::optional<int> maxConcurrent;
    std::optional<bool> allowDataLoss;
    std::optional<bool> allowTakeover;
    std::optional<int> shards;
    std::optional<int> replicas;

    [[nodiscard]] std::string json() const;
  };

  Flags declare(Flags& flags, const std::string& name, const std::string& summary);
  [[nodiscard]] Result<std::string> chooseCluster(http::Client& client) const;
  [[nodiscard]] http::Request requestFor(const std::string& cluster) const;

  template <class Body>
  int show(const Result<http::Response>& response) const;

  CoordinatorFlags coordinator_;
  std::string cluster_;
  std::string output_ = "text";
  std::string node_;
  SettingsPatch patch_;

  Flags status_;
  Flags pause_;
  Flags resume_;
  Flags restart_;
  Flags set_;
};

}  // namespace baton
