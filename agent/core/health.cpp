#include "agent/core/health.h"

namespace baton {
namespace {

using Phase = LauncherState::Phase;

bool isSilence(Reason reason) {
  return reason == Reason::Busy || reason == Reason::Unresponsive || reason == Reason::Unreachable;
}

bool isAbsence(Reason reason) {
  return reason == Reason::ConnectionRefused || reason == Reason::ConnectionLost;
}

// Why the launcher says that no server is serving.
std::optional<Cause> launcherVerdict(const Vitals& vitals) {
  switch (vitals.phase.value_or(Phase::Unknown)) {
    case Phase::Guarding:
      return because(Reason::StartHeld, "{}",
                     vitals.startDelay ? vitals.startDelay->message : "checking the other nodes");
    case Phase::Failed: return vitals.startDelay.value_or(Cause{Reason::StartFailed, "unknown"});
    case Phase::Restarting: return because(Reason::Restarting, "the server is restarting in place");
    case Phase::Stopping: return because(Reason::Stopping, "the server is stopping");
    case Phase::Promoting: return because(Reason::ServerDown, "the server's process has ended");
    default: return std::nullopt;
  }
}

// It has loaded what an earlier run synced, and there is no primary to sync from. A StatefulSet
// that starts its pods in order would otherwise never get from this one to that primary.
bool outlivesItsPrimary(const Observation& replica) {
  const Peer* self = replica.topology.self();
  const Peer* primary = self != nullptr ? replica.topology.find(self->primaryId) : nullptr;
  return primary != nullptr && primary->failing && (replica.keys > 0 || replica.offset > 0);
}

Cause explainNoAnswer(const Vitals& vitals) {
  const Cause& error = vitals.latest.error();
  if (!isAbsence(error.reason)) return error;
  if (!vitals.phase || vitals.started) return {Reason::ServerDown, error.message};
  return vitals.startDelay.value_or(Cause{Reason::Starting, "the server does not listen yet"});
}

}  // namespace

std::optional<Cause> whyNotLive(const Vitals& vitals, Instant now, Duration unresponsiveAfter) {
  if (auto verdict = launcherVerdict(vitals)) {
    // The launcher is at work, and a kill would only undo it.
    const bool dead = vitals.phase == Phase::Failed || vitals.phase == Phase::Promoting;
    return dead ? verdict : std::nullopt;
  }
  if (vitals.latest) return std::nullopt;
  // The death of such a server ends its container, so a closed port can only be a slow start.
  if (vitals.unrendered && isAbsence(vitals.latest.error().reason)) return std::nullopt;
  Cause cause = explainNoAnswer(vitals);
  if (cause.reason == Reason::ServerDown || cause.reason == Reason::NoLauncher) return cause;
  const Reason reason = vitals.latest.error().reason;
  const bool answers = !isSilence(reason) && !isAbsence(reason) && reason != Reason::Starting;
  if (answers || now - vitals.lastAnswer <= unresponsiveAfter) return std::nullopt;
  return because(cause.reason, "{}, for more than {}", cause.message,
                 formatDuration(unresponsiveAfter));
}

std::optional<Cause> whyNotReady(const Vitals& vitals) {
  if (auto verdict = launcherVerdict(vitals)) return verdict;
  if (!vitals.latest) return explainNoAnswer(vitals);
  if (vitals.latest->loading) return because(Reason::Loading, "the server is loading its data");
  if (vitals.latest->role == Role::Replica && !vitals.synced &&
      !outlivesItsPrimary(*vitals.latest)) {
    return because(Reason::AwaitingFirstSync, "the replica has not finished its first sync");
  }
  return std::nullopt;
}

std::optional<Cause> whyNotStarted(const Vitals& vitals) {
  return vitals.started ? std::nullopt : whyNotReady(vitals);
}

std::optional<Cause> whyUnfit(const Vitals& vitals) {
  if (auto notReady = whyNotReady(vitals)) return notReady;
  if (!vitals.phase) return because(Reason::NoLauncher, "the launcher's socket is closed");
  if (vitals.phase == Phase::HandingOff) return because(Reason::Stopping, "the node is stopping");
  if (vitals.latest->refusal) return vitals.latest->refusal;
  if (vitals.latest->role == Role::Replica && !vitals.latest->linkUp) {
    return because(Reason::ReplicationDown, "the replica's link to its primary is down");
  }
  return std::nullopt;
}

bool provesSync(const Observation& seen) {
  if (seen.loading) return false;
  if (seen.role == Role::Replica) return seen.linkUp || seen.linkDownFor.has_value();
  return seen.ownsSlots() && seen.pastStartup();
}

NodeFacts factsOf(const Observation& seen, bool synced) {
  NodeFacts facts;
  if (const Peer* self = seen.topology.self()) {
    facts.id = self->id;
    facts.busPort = self->busPort;
    facts.primaryId = self->primaryId;
    facts.slots = self->slots;
  }
  facts.role = seen.role;
  facts.alone = seen.alone();
  facts.synced = synced;
  facts.linkUp = seen.linkUp;
  facts.syncing = seen.syncing;
  facts.warmingUp = seen.warmingUp();
  facts.replicas = seen.replicas;
  facts.epoch = seen.epoch;
  facts.keys = seen.keys;
  facts.offset = seen.offset;
  return facts;
}

}  // namespace baton
