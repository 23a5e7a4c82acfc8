#include "agent/io/local_server.h"

namespace baton {
namespace {

constexpr Duration kRestingInterval = 500ms;
constexpr Duration kBusyInterval = 20ms;
constexpr Duration kStartupPeriod = 5s;
constexpr Duration kEagerInterval = 5ms;
constexpr Duration kEagerPeriod = 300ms;  // In which a small server is usually back in sync.

}  // namespace

LocalServer::LocalServer(Loop& loop, LauncherLink& launcher, LoginFlags login,
                         const std::string& runDir, Task onObserved)
    : launcher_(launcher),
      login_(std::move(login)),
      onObserved_(std::move(onObserved)),
      memory_(runDir),
      overrides_(memory_),
      live_(launcher, login_, memory_),
      access_(loop, login_),
      timer_(loop) {}

Result<Access> LocalServer::access() const {
  if (vitals_.latest && access_.current() != nullptr) return access_.login();
  return login_.over(launcher_.state()->endpoint.access);
}

void LocalServer::follow() {
  const LauncherState& state = *launcher_.state();
  vitals_.phase = launcher_.connected() ? std::optional(state.phase) : std::nullopt;
  vitals_.startDelay = state.failure;
  vitals_.unrendered = state.config.fault && state.config.fault->reason == Reason::RenderingOff;
  if (state.incarnation != incarnation_ || (state.pid != 0 && state.pid != pid_)) {
    // Nothing that was seen of the last run, or is still on its way, holds for this one.
    incarnation_ = state.incarnation;
    pid_ = state.pid;
    access_.drop();
    observing_ = false;
    vitals_.latest = Cause{Reason::Starting, "the server has not answered yet"};
    vitals_.started = false;
    vitals_.synced = false;
    vitals_.lastAnswer = startedAt_ = monotonicNow();
  }
  observeSoon();
}

void LocalServer::setNote(const Note& note) {
  if (std::exchange(note_, note) != note && access_.current() != nullptr)
    access_.current()->post(note_, [] {});
}

void LocalServer::call(std::int64_t rollCall) {
  if (std::exchange(wantedCall_, rollCall) != rollCall) observeSoon();
}

void LocalServer::observeSoon() {
  again_ = true;
  if (!observing_ && launcher_.state()) timer_.after(0ms, [this] { observe(); });
}

void LocalServer::observe() {
  again_ = false;
  const auto chosen = access_.choose(*launcher_.state(), static_cast<bool>(vitals_.latest));
  if (!chosen) {
    absorb(chosen.error());
    return scheduleNext();
  }
  Prober& server = **chosen;
  observing_ = true;
  server.post(note_, [] {});
  server.observe(false, [this, &server, call = wantedCall_](Result<Observation> seen) {
    answeredCall_ = call;
    absorb(std::move(seen));
    if (!vitals_.latest) return scheduleNext();
    overrides_.adjust(server, wantedOverrides(*vitals_.latest, vitals_.synced), [this, &server] {
      if (vitals_.latest->loading) return scheduleNext();
      live_.tend(server, [this] { scheduleNext(); });
    });
  });
}

void LocalServer::absorb(Result<Observation> seen) {
  const bool silent = seen.failedWith(Reason::Busy) || seen.failedWith(Reason::Unresponsive) ||
                      seen.failedWith(Reason::Unreachable) ||
                      seen.failedWith(Reason::ConnectionRefused) ||
                      seen.failedWith(Reason::ConnectionLost);
  if (!silent) vitals_.lastAnswer = monotonicNow();
  if (seen) {
    launcher_.state()->addressBook.correct(seen->topology);
    remember(*seen);
    vitals_.started = vitals_.started || !seen->loading;
    vitals_.synced = memory_->synced;
    if (!seen->id().empty()) lastTopology_ = seen->topology;
  }
  // A server that is killed drops the connection before it refuses the next one.
  again_ = again_ || (seen.failedWith(Reason::ConnectionLost) && vitals_.latest);
  vitals_.latest = std::move(seen);
  onObserved_();
}

void LocalServer::remember(const Observation& seen) {
  Memory memory = memory_->runId == seen.runId ? *memory_ : Memory{.runId = seen.runId};
  if (!memory.synced && provesSync(seen)) {
    memory.synced = true;
    memory.emptied = seen.role == Role::Primary && launcher_.state()->startedEmpty;
  }
  // A node that was reset, or that gave its slots away, starts over.
  if (!seen.id().empty() && seen.role == Role::Primary && !seen.ownsSlots()) memory.synced = false;
  if (const auto stored = memory_.store(memory); !stored) log::warning("{}", stored.error().text());
}

void LocalServer::scheduleNext() {
  observing_ = false;
  const bool starting = monotonicNow() - startedAt_ < kStartupPeriod && whyUnfit(vitals_);
  // Listing a large cluster's nodes takes the server a while.
  const Duration least =
      monotonicNow() - startedAt_ < kEagerPeriod ? kEagerInterval : kBusyInterval;
  const Duration busy =
      std::clamp<Duration>(1ms * (lastTopology_.nodes.size() / 2), least, kRestingInterval);
  const Duration pause = again_ ? 0ms : busy_ || starting ? busy : kRestingInterval;
  timer_.after(pause, [this] { observe(); });
}

}  // namespace baton
