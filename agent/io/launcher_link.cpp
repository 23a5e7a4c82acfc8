#include "agent/io/launcher_link.h"

#include "common/base/random.h"

namespace baton {
namespace {

constexpr Duration kRedialInterval = 50ms;

}  // namespace

LauncherLink::LauncherLink(Loop& loop, const std::string& runDir,
                           std::optional<Endpoint> unrendered, Task onChange)
    : loop_(loop),
      address_{.host = launcherSocketPath(runDir)},
      unrendered_(std::move(unrendered)),
      onChange_(std::move(onChange)),
      redial_(loop),
      heartbeat_(loop) {
  dial();
}

void LauncherLink::dial() {
  const auto onClosed = [this] {
    channel_.reset();
    heartbeat_.cancel();
    redial_.after(kRedialInterval, [this] { dial(); });
    if (!unrendered_) {
      if (std::exchange(connected_, false)) onChange_();
    } else if (!state_ || state_->phase != LauncherState::Phase::Running) {
      take({.phase = LauncherState::Phase::Running, .incarnation = randomId()});
    }
  };
  channel_ = std::make_unique<Channel<LauncherState, AgentMessage>>(
      loop_, address_, [this](LauncherState state) { take(std::move(state)); }, onClosed);
}

void LauncherLink::take(LauncherState state) {
  if (unrendered_) {
    state.endpoint = *unrendered_;
    state.config.fault = Cause{Reason::RenderingOff, "no launcher renders this server's config"};
    if (state.incarnation.empty() && state_) state.incarnation = state_->incarnation;
  }
  state_ = std::make_shared<const LauncherState>(std::move(state));
  connected_ = true;
  // The agent takes up every question, so it is working on one for as long as one is open.
  if (state_->question == 0) {
    heartbeat_.cancel();
  } else {
    heartbeat_.every(kWorkingInterval, [this] { answer(question(), AgentMessage::Verb::Working); });
  }
  onChange_();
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
  tell({.verb = verb,
        .incarnation = state_->incarnation,
        .revision = state_->workload.revisions.desired});
}

void LauncherLink::tell(const AgentMessage& message) {
  if (connected_ && channel_) channel_->send(message);
}

}  // namespace baton
