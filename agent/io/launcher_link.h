#pragma once

#include <memory>
#include <string>

#include "agent/link/channel.h"

namespace baton {

// The agent's side of the launcher's socket. It keeps trying to connect.
class LauncherLink {
 public:
  // `unrendered` is where the server is if no launcher renders its config. Then there may be no
  // launcher at all, and the link stands in for one.
  LauncherLink(Loop& loop, const std::string& runDir, std::optional<Endpoint> unrendered,
               Task onChange);

  [[nodiscard]] bool connected() const { return connected_; }

  // The last state heard, which outlives the connection. Null until there has been one.
  [[nodiscard]] const std::shared_ptr<const LauncherState>& state() const { return state_; }

  [[nodiscard]] bool isIn(LauncherState::Phase phase) const {
    return connected_ && state_->phase == phase;
  }

  // Names the open question, and no other that any launcher has asked. Empty if there is none.
  [[nodiscard]] std::string question() const;

  // About the open question, if it is still `question`.
  void answer(const std::string& question, AgentMessage::Verb verb, const Cause& cause = {});

  // About the server that is running.
  void request(AgentMessage::Verb verb);
  void tell(const AgentMessage& message);

 private:
  void dial();
  void take(LauncherState state);

  Loop& loop_;
  Address address_;
  std::optional<Endpoint> unrendered_;
  Task onChange_;
  std::unique_ptr<Channel<LauncherState, AgentMessage>> channel_;
  std::shared_ptr<const LauncherState> state_;
  bool connected_ = false;
  Timer redial_;
  Timer heartbeat_;
};

}  // namespace baton
