#include "agent/launcher/supervisor.h"

#include <algorithm>
#include <filesystem>

#include "agent/launcher/config/redaction.h"
#include "agent/launcher/data_files.h"
#include "agent/launcher/ports.h"
#include "common/base/log.h"
#include "common/base/random.h"

namespace baton {
namespace {

constexpr Duration kWatchInterval = 150ms;
constexpr Duration kRenderRetry = 30s;  // A binary may fail to answer only for the moment.
constexpr Duration kLongestStartRetry = 10s;
constexpr Duration kStopSignalRetry = 5s;  // A server that cannot save stays up until asked again.

// A file's time stamp comes from a coarser clock than ours.
constexpr Duration kStampSlack = 20ms;

std::optional<Cause> obstacleTo(const Result<Launch>& next, const Launch* running) {
  if (!next) return next.error();
  if (auto refusal = next->rendering.refusal()) return refusal;
  if (running != nullptr && running->settings.enabled("cluster-enabled") &&
      !next->settings.enabled("cluster-enabled")) {
    return because(Reason::ConfigRefused,
                   "the config no longer has cluster-enabled yes; to leave cluster mode, restart "
                   "the launcher");
  }
  return formatConflict(*next, running);
}

Cause explainExit(int status, const Launch& launch) {
  const Address address = launch.settings.endpoint().local;
  if (isPortInUse(address)) {
    return because(Reason::AddressInUse, "the server exited with status {}: {} is already in use",
                   status, address.text());
  }
  return because(Reason::StartFailed, "Valkey {} exited with status {}; its log says why",
                 launch.binary.version.text(), status);
}

}  // namespace

Supervisor::Supervisor(Loop& loop, RunDir runDir, ServerCommand command, SupervisorOptions options)
    : loop_(loop),
      runDir_(std::move(runDir)),
      source_(std::move(command)),
      options_(options),
      agent_(loop, [this](const AgentMessage& request) { onRequest(request); }),
      watch_(loop),
      retry_(loop),
      kill_(loop) {
  signals_.emplace_back(loop, SIGCHLD, [this] { onChildSignal(); });
  for (const int number : {SIGTERM, SIGINT}) {
    signals_.emplace_back(loop, number, [this] { onStopSignal(); });
  }
  for (const int number : kForwardedSignals) {
    signals_.emplace_back(loop, number, [this, number] {
      if (server_) server_->signal(number);
    });
  }
}

Result<int> Supervisor::run() {
  if (const auto listening = agent_.listen(runDir_.path(), options_.anyUser); !listening)
    return listening.error();
  watch_.every(kWatchInterval, [this] { watchInputs(); });
  start();
  while (!outcome_) loop_.run();
  return *outcome_;
}

void Supervisor::start() {
  retry_.cancel();
  guard_.reset();
  refresh();
  if (const auto obstacle = obstacleTo(desired_, nullptr)) return failStart(*obstacle);
  current_ = *desired_;
  incarnation_ = randomId();
  if (!current_.settings.enabled("cluster-enabled") || options_.noStartGuard) return spawn(false);

  const auto onDone = [this](const Status& verdict) {
    const Remains remains = guard_->remains();
    guard_.reset();
    if (!verdict) return failStart(verdict.error());
    spawn(ownedSlots(remains) && remains.data.kind == DataOnDisk::Kind::None);
  };
  guard_ = std::make_unique<StartGuard>(agent_, runDir_, current_, [this] { publish(); }, onDone);
  enter(Phase::Guarding);
}

void Supervisor::spawn(bool startsEmpty) {
  const config::Settings before(runDir_.lastAccepted().value_or(config::Directives()));
  const bool aofWasOff = runDir_.lastAccepted() && !before.enabled("appendonly");
  if (const auto seeded = seedAppendOnlyFile(current_.settings, aofWasOff, wallNow()); !seeded)
    return failStart(seeded.error());
  const auto path = runDir_.install(current_);
  auto process = path ? ServerProcess::start(current_.binary, *path) : path.error();
  if (!process) return failStart(process.error());
  server_ = std::move(*process);
  startedEmpty_ = startsEmpty;
  stopRequestedAt_ = WallTime::max();
  log::info("started Valkey {} at revision {} as process {}", current_.binary.version.text(),
            current_.revision, server_->pid());
  enter(Phase::Running);
}

void Supervisor::failStart(const Cause& cause) {
  if (!onTrial_) return finish(cause);
  failure_ = cause;
  retryDelay_ = std::clamp<Duration>(2 * retryDelay_, 1s, kLongestStartRetry);
  log::error("{}; trying again in {}", cause.text(), formatDuration(retryDelay_));
  retry_.after(retryDelay_, [this] { start(); });
  enter(Phase::Failed);
}

void Supervisor::watchInputs() {
  const bool changed = source_.changed();
  if ((phase_ == Phase::Failed || phase_ == Phase::Guarding) && changed) return start();
  if (phase_ != Phase::Running) return;
  if (current_.settings.enabled("cluster-enabled")) runDir_.trackNodeList(current_.settings);
  if (changed || (!desired_ && monotonicNow() - renderedAt_ > kRenderRetry)) {
    refresh();
    if (const auto obstacle = obstacleTo(desired_, &current_)) {
      log::error("the server keeps running as it is: {}", obstacle->text());
    }
    publish();
  } else if (published_.revisions.behind() && workload() != published_) {
    publish();  // A data file has appeared or gone.
  }
}

void Supervisor::refresh() {
  desired_ = source_.prepare(runDir_.lastAccepted());
  renderedAt_ = monotonicNow();
  if (!desired_) return;
  for (const auto& finding : desired_->findings()) log::warning("{}", finding);
}

void Supervisor::onRequest(const AgentMessage& request) {
  if (phase_ != Phase::Running || request.incarnation != incarnation_) return;
  if (request.verb == AgentMessage::Verb::Serving && onTrial_) {
    onTrial_ = false;
    failure_.reset();
    publish();
  } else if (request.verb == AgentMessage::Verb::Restart) {
    // The files may have changed again since the permit was asked for.
    refresh();
    if (obstacleTo(desired_, &current_) || desired_->revision != request.revision) return publish();
    log::info("restarting the server in place, from revision {} to {}", current_.revision,
              desired_->revision);
    onTrial_ = true;
    retryDelay_ = {};
    stopServer(Phase::Restarting);
  }
}

void Supervisor::onStopSignal() {
  if (phase_ == Phase::Guarding || phase_ == Phase::Failed) return finish(0);
  if (phase_ == Phase::Restarting) return stopServer(Phase::Stopping);
  if (phase_ != Phase::Running) return;
  agent_.ask({.deadline = options_.handoffTimeout, .onReply = [this](const auto& reply) {
                log::info("stopping the server ({})",
                          reply ? reply->cause.text() : "no agent confirmed a handoff");
                stopServer(Phase::Stopping);
              }});
  enter(Phase::HandingOff);
}

void Supervisor::stopServer(Phase phase) {
  stopRequestedAt_ = std::min(stopRequestedAt_, wallNow());
  const auto terminate = [this] {
    server_->signal(SIGTERM);
    server_->signal(SIGCONT);
  };
  terminate();
  retry_.every(kStopSignalRetry, terminate);
  // A restart in place never kills: nothing is gained that is worth the unsaved data.
  if (phase == Phase::Stopping) {
    kill_.after(options_.stopTimeout, [this] {
      log::error("killing the server: it did not stop in {}", formatDuration(options_.stopTimeout));
      server_->signal(SIGKILL);
    });
  }
  enter(phase);
}

void Supervisor::onChildSignal() {
  if (const auto status = server_ ? server_->exitStatus() : std::nullopt) onServerExit(*status);
  reapOrphans(server_ ? server_->pid() : guard_ ? guard_->checkWitness() : 0);
}

void Supervisor::onServerExit(int status) {
  server_.reset();
  retry_.cancel();
  kill_.cancel();
  const auto& settings = current_.settings;
  const bool clustered = settings.enabled("cluster-enabled");
  if (clustered) runDir_.trackNodeList(settings);
  if (status == 0 && (phase_ == Phase::Stopping || phase_ == Phase::Restarting)) {
    const auto files = DataFiles::inspect(settings);
    const bool saved = files.modified + kStampSlack >= stopRequestedAt_;
    if (settings.savesOnStop() && (saved || files.kind == DataOnDisk::Kind::Aof)) {
      runDir_.seal(settings);
    }
  }

  if (phase_ == Phase::Stopping) return finish(status);
  if (phase_ == Phase::Restarting) return start();
  if (phase_ == Phase::Running && onTrial_ && status != 0) {
    return failStart(explainExit(status, current_));
  }
  if (status != 0) log::error("{}", explainExit(status, current_).message);
  if (!clustered) return finish(status);
  agent_.ask({.deadline = kPromotionTimeout,
              .onReply = [this, status](const auto& /*reply*/) { finish(status); }});
  enter(Phase::Promoting);
}

void Supervisor::finish(Result<int> outcome) {
  outcome_ = std::move(outcome);
  phase_ = Phase::Unknown;  // In which no event does anything.
  guard_.reset();
  retry_.cancel();
  loop_.stop();
}

void Supervisor::enter(Phase phase) {
  phase_ = phase;
  publish();
}

Workload Supervisor::workload() const {
  Workload workload{.revisions = {current_.revision, desired_ ? desired_->revision : "unusable"},
                    .version = current_.binary.version,
                    .dataFolder = std::filesystem::path(current_.settings.rdbPath()).parent_path()};
  if (!desired_) {
    workload.blocker = desired_.error();
    return workload;
  }
  workload.desiredVersion = desired_->binary.version;
  workload.durable = current_.settings.dataOutlivesRestartInto(desired_->settings);
  workload.configFault = desired_->fault();
  if (workload.revisions.behind()) {
    workload.blocker = obstacleTo(desired_, server_ ? &current_ : nullptr);
  }
  return workload;
}

void Supervisor::publish() {
  published_ = workload();
  LauncherState state{.phase = phase_,
                      .witness = guard_ ? guard_->witness() : std::nullopt,
                      .failure = failure_,
                      .incarnation = incarnation_,
                      .pid = server_ ? server_->pid() : 0,
                      .endpoint = current_.settings.endpoint(),
                      .redactedConfig = redactedFileText(current_.rendering.kept()),
                      .startedEmpty = startedEmpty_,
                      .workload = published_,
                      .config = (desired_ ? *desired_ : current_).report(&current_)};
  if (!desired_) state.config.fault = desired_.error();
  if (guard_) state.remains = guard_->remains();
  if (phase_ == Phase::Promoting) state.remains = runDir_.remains(current_.settings);
  agent_.publish(std::move(state));
}

}  // namespace baton
