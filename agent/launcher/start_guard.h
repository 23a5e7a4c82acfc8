#pragma once

#include <functional>
#include <memory>

#include "agent/launcher/agent_port.h"
#include "agent/launcher/launch.h"
#include "agent/launcher/run_dir.h"
#include "agent/launcher/server_process.h"

namespace baton {

// Holds a cluster node's start until it cannot overwrite better data (docs/guarantees.md). The
// agent judges that. Without one, the guard gives the cluster time for a failover of its own.
class StartGuard {
 public:
  // `onDone` says whether the server may start; it may destroy the guard. `onChange` says that
  // there is something new to publish.
  StartGuard(AgentPort& agent, const RunDir& runDir, Launch launch, Task onChange,
             std::function<void(const Status&)> onDone);
  StartGuard(const StartGuard&) = delete;
  StartGuard& operator=(const StartGuard&) = delete;
  ~StartGuard();

  [[nodiscard]] const Remains& remains() const { return remains_; }
  [[nodiscard]] std::optional<Address> witness() const {
    return witness_ ? std::optional(witnessAddress_) : std::nullopt;
  }

  // Call on SIGCHLD. Returns the id of a witness that is still running, or 0.
  pid_t checkWitness();

 private:
  void ask();
  void onReply(const std::optional<AgentMessage>& reply);
  void startWitness();
  void finish(const Status& verdict);

  AgentPort& agent_;
  const RunDir& runDir_;
  Launch launch_;
  Task onChange_;
  std::function<void(const Status&)> onDone_;
  Remains remains_;
  bool held_ = false;  // An agent has seen better data, so its silence no longer means "go".
  std::unique_ptr<ServerProcess> witness_;
  Address witnessAddress_;
};

// Whether the node last ran as a primary with slots.
bool ownedSlots(const Remains& remains);

}  // namespace baton
