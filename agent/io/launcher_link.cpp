#include "agent/io/launcher_link.h"

namespace baton {
namespace {

constexpr Duration kRedialInterval = 50ms;

}  // namespace

LauncherLink::LauncherLink(Loop& loop, const std::string& runDir, Task onChange)
    : loop_(loop),
      address_{.host = launcherSocketPath(runDir)},
      onChange_(std::move(onChange)),
      redial_(loop),
      heartbeat_(loop) {
  dial();
}

void LauncherLink::dial() {
  const auto onState = [this](LauncherState state) {
    state_ = std::make_shared<const LauncherState>(std::move(state));
    connected_ = true;
    // The agent takes up every question, so it is working on one for as long as one is open.
    if (state_->question == 0) {
      heartbeat_.cancel();
    } else {
      heartbeat_.every(kWorkingInterval,
                       [this] { answer(question(), AgentMessage::Verb::Working); });
    }
    onChange_();
  };
  const auto onClosed = [this] {
    channel_.reset();
    heartbeat_.cancel();
    redial_.after(kRedialInterval, [this] { dial(); });
    if (std::exchange(connected_, false)) onChange_();
  };
  channel_ =
      std::make_unique<Channel<LauncherState, AgentMessage>>(loop_, address_, onState, onClosed);
}

std::string LauncherLink::question() const {
  if (!connected_ || state_->question == 0) return {};
  return sprint("{}/{}", state_->incarnation, state_->question);
}

void LauncherLink::answer(const std::string& question, AgentMessage::Verb verb,
                          const Cause& cause) {
  if (question.empty() || question != this->question()) return;
  channel_->send({.verb = verb, .question = state_->question, .cause = cause});
}

void LauncherLink::request(AgentMessage::Verb verb) {
  if (!connected_) return;
  channel_->send({.verb = verb,
                  .incarnation = state_->incarnation,
                  .revision = state_->workload.revisions.desired});
}

}  // namespace baton
