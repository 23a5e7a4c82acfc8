#include "coordinator/core/roll_planner.h"

#include <algorithm>

#include "common/base/text.h"
#include "coordinator/core/agentless.h"
#include "coordinator/core/broken_pods.h"
#include "coordinator/core/convergence.h"
#include "coordinator/core/standing.h"

namespace baton {
namespace {

// Causes that no amount of waiting removes.
bool isDefinite(Reason reason) {
  constexpr std::array kDefinite{
      Reason::StartFailed,    Reason::AddressInUse,     Reason::NotValkey,
      Reason::ConfigRejected, Reason::ConfigRefused,    Reason::BinaryTooOld,
      Reason::NoPermission,   Reason::AuthFailed,       Reason::NodeHoldsData,
      Reason::Unschedulable,  Reason::ImageUnavailable, Reason::CrashLooping};
  return isAmong(reason, kDefinite);
}

class RollPlanner {
 public:
  RollPlanner(const Census& census, Plan& plan)
      : census_(census),
        situation_(census.situation()),
        standing_(census),
        plan_(plan),
        permits_(plan.ledger.permits) {
    for (const auto& [name, node] : situation_.nodes) {
      if (standing_.demand(node) && (standing_.isBrokenReplica(node) || standing_.isOutsider(node)))
        broken_.insert(name);
    }
  }

  void run() {
    endProvenPermits();
    std::vector<const Node*> queue;
    for (const auto& [name, node] : situation_.nodes) {
      if (!standing_.demand(node) || (node.pod && node.pod->terminating)) continue;
      if (isBroken(node, situation_)) {
        replaceBroken(node);
      } else if (plan_.ledger.permitOf(name) != nullptr) {
        continue;
      } else if (census_.member(name).excusedFrom) {
        plan_.waits[name] = {Reason::Overridden,
                             "its permit was released, so the roll goes on without it"};
      } else if (standing_.isInNoCluster(node)) {
        letGo(node);
      } else if (situation_.isFresh(node) || census_.belongs(name) || node.pod) {
        queue.push_back(&node);
      }
    }
    const auto rank = [&](const Node* n) {
      return std::pair(standing_.isPrimary(*n), !broken_.contains(n->name));
    };
    std::stable_sort(queue.begin(), queue.end(),
                     [&](auto* a, auto* b) { return rank(a) < rank(b); });
    findStall(queue);
    for (const Node* node : queue) consider(*node, queue);
    for (const auto& permit : permits_) announce(permit);
  }

 private:
  // With those whose permits were taken away.
  [[nodiscard]] Names holders() const {
    Names names;
    for (const auto& [name, member] : plan_.ledger.members) {
      if (member.excusedFrom) names.insert(name);
    }
    for (const auto& permit : permits_) names.insert(permit.node);
    return names;
  }

  [[nodiscard]] Names holdersAndBroken() const {
    Names names = holders();
    names.insert(broken_.begin(), broken_.end());
    return names;
  }

  // What is missing from the proof that ends a permit.
  [[nodiscard]] std::optional<Cause> whyHeld(const Permit& permit) const {
    const Node* node = census_.reporting(permit.node);
    if (census_.isRetired(permit.node)) return whyNotConverged(census_, holdersAndBroken());
    if (node == nullptr) return whySilent(permit.node, census_);
    if (auto blocker = standing_.blockerOf(*node)) return blocker;
    if (node->state.trouble) return node->state.trouble;
    if (standing_.demand(*node)) {
      if (auto impediment = whyNotNow()) return impediment;
      const bool redirects = situation_.settings.quietSeconds > 0 && node->hadReplicas;
      return node->state.handoffFault.value_or(
          because(Reason::Restarting, "it is about to restart{}",
                  redirects ? ", once no client needs redirecting" : ""));
    }
    if (node->state.workload.configFault) return node->state.workload.configFault;
    // Until then Services and disruption budgets still count it as down.
    if (node->pod && !node->pod->ready)
      return because(Reason::Starting, "its pod is not Ready yet");
    Names excused = holdersAndBroken();
    excused.erase(permit.node);
    return whyNotConverged(census_, excused);
  }

  // A permit outlives the moment at which it was safe, so its use is checked again.
  [[nodiscard]] std::optional<Cause> whyNotNow() const {
    if (situation_.settings.paused) return because(Reason::Paused, "the cluster is paused");
    if (auto eviction = evictionUnderWay()) return eviction;
    return whyNotAllFit(census_, holdersAndBroken());
  }

  // A pod that is still there may go at any moment. Once it has, it counts as any node that is
  // down.
  [[nodiscard]] std::optional<Cause> evictionUnderWay() const {
    for (const auto& eviction : plan_.ledger.evictions) {
      const auto node = situation_.nodes.find(eviction.node);
      if (node == situation_.nodes.end() || !node->second.pod ||
          node->second.pod->uid != eviction.pod)
        continue;
      // One that something else keeps refusing must not hold rolls for ever. Each new attempt is
      // judged anew.
      const bool refused = eviction.renewedAt - eviction.allowedAt > Eviction::kLapse;
      if (refused && situation_.wallNow - eviction.renewedAt > 2s) continue;
      return because(Reason::Evicting, "{} is being evicted", eviction.node);
    }
    return std::nullopt;
  }

  // A pod that is rolled back needs no new permit, and so ends on another revision than its
  // permit's.
  [[nodiscard]] std::string revisionAfter(const Permit& permit) const {
    const Node& node = situation_.nodes.at(permit.node);
    return node.pod && permit.revision != node.state.workload.revisions.running
               ? node.pod->revisions.running
               : permit.revision;
  }

  void endProvenPermits() {
    for (auto& permit : permits_) retarget(permit);
    Names proven;
    for (const auto& permit : permits_) {
      if (auto cause = whyHeld(permit)) {
        plan_.holds[permit.node] = std::move(*cause);
      } else if (confirmed()) {
        proven.insert(permit.node);
        const Cause outcome =
            census_.isRetired(permit.node)
                ? Cause{Reason::Converged, "the node is gone for good"}
                : because(Reason::Converged, "back in sync on revision {}", revisionAfter(permit));
        decide(permit.node, outcome.about("permit ended"));
        plan_.ledger.record({Episode::Kind::Permit, permit.node, situation_.wallNow,
                             situation_.timeHeld(permit.node, permit.grantedAt), outcome});
      } else {
        plan_.holds[permit.node] = {Reason::NotConverged, "checking that every node agrees"};
      }
    }
    std::erase_if(permits_, [&](const Permit& permit) { return proven.contains(permit.node); });
  }

  // A fix or a rollback goes to the holder first.
  void retarget(Permit& permit) {
    const Node* node = census_.reporting(permit.node);
    if (node == nullptr || node->state.incarnation.empty() || standing_.blockerOf(*node)) return;
    const Revisions& process = node->state.workload.revisions;
    const std::string current = node->pod ? permit.revision : process.desired;
    const std::string revision = standing_.demand(*node).value_or(Demand{current}).revision;
    if (std::exchange(permit.revision, revision) == revision) return;
    permit.grantedAt = situation_.wallNow;
    decide(permit.node, because(Reason::Restarting, "permit moved to revision {}", revision));
  }

  void findStall(const std::vector<const Node*>& queue) {
    for (const auto& permit : permits_) {
      const Cause& cause = plan_.holds.at(permit.node);
      const bool overdue = situation_.wallNow - permit.grantedAt > situation_.timing.stallAfter;
      if (isDefinite(cause.reason) || (overdue && cause.reason != Reason::Paused)) {
        plan_.stall = cause.about(permit.node + " holds the permit");
        return;
      }
    }
    for (const Node* node : queue) {
      if (const auto blocker = standing_.blockerOf(*node)) {
        plan_.stall = blocker->about(node->name + " cannot take its new revision");
        return;
      }
    }
  }

  [[nodiscard]] std::optional<Cause> whyNoRoom(const Node& node) const {
    for (const auto& permit : permits_) {
      const auto holder = situation_.nodes.find(permit.node);
      const bool mayHandOff =
          holder == situation_.nodes.end() || standing_.isPrimary(holder->second);
      if (std::ssize(permits_) >= situation_.settings.maxConcurrent || plan_.stall ||
          census_.member(permit.node).slots.overlaps(census_.member(node.name).slots) ||
          (mayHandOff && standing_.isPrimary(node))) {
        return because(Reason::AwaitingWorkloadRevision, "{} holds the permit", permit.node);
      }
    }
    if (const auto& other = plan_.ledger.stepDown)
      return because(Reason::AwaitingWorkloadRevision, "{} is handing off", other->node);
    return plan_.stall ? plan_.stall : evictionUnderWay();
  }

  [[nodiscard]] std::optional<Cause> whyTooSoon() const {
    // Otherwise the next node could be granted the very revision that has just been taken back.
    if (situation_.amendedAt && situation_.now - *situation_.amendedAt < situation_.timing.settle)
      return because(Reason::AwaitingWorkloadRevision,
                     "waiting a moment for every node to see the latest change");
    // By the stored history, so that the pace outlives this coordinator.
    const std::chrono::seconds pace(situation_.settings.paceSeconds);
    if (pace == 0s) return std::nullopt;
    const auto& history = plan_.ledger.history;
    const auto last = std::find_if(history.rbegin(), history.rend(), [](const Episode& each) {
      return each.kind == Episode::Kind::Permit;
    });
    if (last == history.rend() || std::chrono::abs(situation_.wallNow - last->endedAt) > pace)
      return std::nullopt;
    return because(Reason::AwaitingWorkloadRevision,
                   "the roll keeps a pace of {} s after {}, until {}", pace.count(), last->node,
                   formatTime(last->endedAt + pace + 1s));
  }

  [[nodiscard]] std::optional<Cause> whyReplicasGoFirst(
      const std::vector<const Node*>& queue) const {
    for (const Node* other : queue) {
      if (plan_.ledger.permitOf(other->name) != nullptr) continue;
      if (!standing_.isPrimary(*other))
        return because(Reason::ReplicasFirst, "{} goes first", other->name);
      if (situation_.now - other->behindSince < situation_.timing.settle &&
          anyReplicaMayAsk(*other)) {
        return because(Reason::ReplicasFirst, "waiting a moment for replicas that may yet ask");
      }
    }
    return std::nullopt;
  }

  std::optional<Cause> whyPrimaryWaits(const Node& node, const std::vector<const Node*>& queue) {
    const auto [entry, isNew] = replicasFirst_.try_emplace(permits_.size());
    if (isNew) entry->second = whyReplicasGoFirst(queue);
    if (entry->second) return entry->second;
    if (node.state.facts && !standing_.hasNoReplica(node) &&
        standing_.fitReplicasOf(node).empty()) {
      return because(Reason::NoSuccessor, "none of its replicas is in sync");
    }
    return standing_.whyDataWouldGo(node);
  }

  // One that has rolled since the primary asked, or into its new version, has seen the change.
  [[nodiscard]] bool anyReplicaMayAsk(const Node& primary) const {
    const Workload& next = primary.state.workload;
    return std::any_of(census_.serving().begin(), census_.serving().end(), [&](const Node* node) {
      const bool upgraded = next.desiredVersion != next.version &&
                            node->state.workload.version == next.desiredVersion;
      return node->facts().role == Role::Replica && node->behindSince <= primary.behindSince &&
             !upgraded;
    });
  }

  // It changes only with the permits, and so is worked out once for the whole queue.
  const std::optional<Cause>& divergenceFor(const Node& node) {
    const bool broken = broken_.contains(node.name);
    const auto [entry, isNew] = divergences_.try_emplace({broken, permits_.size()});
    if (isNew) entry->second = whyNotConverged(census_, broken ? holdersAndBroken() : holders());
    return entry->second;
  }

  [[nodiscard]] std::optional<Cause> whyWaits(const Node& node,
                                              const std::vector<const Node*>& queue) {
    if (situation_.settings.paused) return because(Reason::Paused, "the cluster is paused");
    if (auto blocker = standing_.blockerOf(node)) return blocker;
    if (auto full = whyNoRoom(node)) return full;
    if (census_.serving(node.name) == nullptr && !standing_.isOutsider(node)) {
      if (!situation_.isFresh(node)) return whySilent(node.name, census_);
      return node.state.trouble.value_or(Cause{Reason::ReportMissing, "its view is on its way"});
    }
    if (const auto& cause = divergenceFor(node)) return cause;
    if (auto pacing = whyTooSoon()) return pacing;
    // The roll call that an earlier node waits for may change everything.
    if (unconfirmed_ && standing_.isPrimary(node)) return unconfirmed_;
    return standing_.isPrimary(node) ? whyPrimaryWaits(node, queue) : std::nullopt;
  }

  void consider(const Node& node, const std::vector<const Node*>& queue) {
    if (auto cause = whyWaits(node, queue)) {
      plan_.waits[node.name] = std::move(*cause);
    } else if (!confirmed()) {
      const Cause checking{Reason::AwaitingWorkloadRevision, "checking that every node agrees"};
      plan_.waits[node.name] = checking;
      if (standing_.isPrimary(node)) unconfirmed_ = checking;
    } else {
      const std::string revision = standing_.demand(node).value_or(Demand{}).revision;
      plan_.ledger.members.try_emplace(node.name);  // An outsider may be none yet.
      permits_.push_back({node.name, revision, situation_.wallNow});
      plan_.holds[node.name] = {Reason::Restarting, "it is about to restart"};
      decide(node.name, because(Reason::Restarting, "permit granted to a {} for revision {}",
                                standing_.isPrimary(node) ? "primary" : "replica", revision));
    }
  }

  // Such a node disturbs no other, so it needs no permit.
  void letGo(const Node& node) {
    if (situation_.settings.paused) {
      plan_.waits[node.name] = {Reason::Paused, "the cluster is paused"};
    } else if (const auto blocker = standing_.blockerOf(node)) {
      plan_.waits[node.name] = *blocker;
      plan_.stall = blocker->about(node.name + " cannot take its new revision");
    } else if (const auto harm = standing_.whyReplicasWouldLose(node, false)) {
      plan_.waits[node.name] = *harm;
    } else {
      clear(node);
    }
  }

  // It serves nothing, so replacing it disturbs nothing, and it needs no permit.
  void replaceBroken(const Node& node) {
    if (situation_.settings.paused) {
      plan_.waits[node.name] = {Reason::Paused, "the cluster is paused"};
    } else if (mayHoldOnlyData(node, census_) && !situation_.settings.allowDataLoss) {
      plan_.waits[node.name] = {Reason::NodeHoldsData,
                                "its pod does not run, but may hold its shard's only data; put it "
                                "right, or set allowDataLoss"};
    } else {
      plan_.replacements.insert(node.name);
    }
  }

  void announce(const Permit& permit) {
    const auto found = situation_.nodes.find(permit.node);
    if (found == situation_.nodes.end()) return;
    const Node& node = found->second;
    if ((situation_.isFresh(node) || standing_.isOutsider(node)) && !standing_.blockerOf(node) &&
        !whyNotNow())
      clear(node);
  }

  void clear(const Node& node) {
    const auto wanted = standing_.demand(node);
    if (!wanted) return;
    const bool withoutSuccessor =
        standing_.hasNoReplica(node) && standing_.mayGoWithoutSuccessor(node);
    if (node.pod && !node.pod->hasAgent)
      return releaseAgentless(node, withoutSuccessor, census_, plan_);
    if (wanted->method == RestartMethod::Replace && node.state.released)
      plan_.replacements.insert(node.name);
    const auto owners = census_.ownersOf(census_.member(node.name).slots);
    plan_.clearances[node.name] = {.incarnation = node.state.incarnation,
                                   .revision = wanted->revision,
                                   .method = wanted->method,
                                   .withoutSuccessor = withoutSuccessor,
                                   .expendable = owners.size() == 1 && owners.front() != &node};
  }

  // A report can be fresh and still be older than the event that matters.
  bool confirmed() {
    plan_.wantsRollCall = plan_.wantsRollCall || !situation_.rollCallAnswered;
    return situation_.rollCallAnswered;
  }

  void decide(const std::string& node, Cause why) {
    plan_.decisions.push_back({node, std::move(why)});
  }

  const Census& census_;
  const Situation& situation_;
  Standing standing_;
  Plan& plan_;
  std::vector<Permit>& permits_;
  Names broken_;
  std::map<std::pair<bool, std::size_t>, std::optional<Cause>> divergences_;
  std::map<std::size_t, std::optional<Cause>> replicasFirst_;  // By the number of permits.
  std::optional<Cause> unconfirmed_;
};

}  // namespace

void planRoll(const Census& census, Plan& plan) {
  RollPlanner(census, plan).run();
}

}  // namespace baton
