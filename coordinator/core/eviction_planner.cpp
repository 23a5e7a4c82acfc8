#include "coordinator/core/eviction_planner.h"

#include <algorithm>

#include "coordinator/core/broken_pods.h"
#include "coordinator/core/convergence.h"
#include "coordinator/core/standing.h"

namespace baton {
namespace {

// A disruption budget or another webhook may yet refuse what Baton has allowed. kubectl drain asks
// again every 5 s.
constexpr Duration kLapse = 12s;

class EvictionPlanner {
 public:
  EvictionPlanner(const Census& census, Plan& plan)
      : census_(census),
        situation_(census.situation()),
        standing_(census),
        plan_(plan),
        ledger_(plan.ledger) {}

  void run() {
    for (const Eviction& eviction : std::vector(ledger_.evictions)) {
      const auto outcome = outcomeOf(eviction);
      if (!outcome) continue;
      ledger_.record({Episode::Kind::Eviction, eviction.node, situation_.wallNow,
                      situation_.timeHeld(eviction.node, eviction.allowedAt), *outcome});
      plan_.decisions.push_back({eviction.node, outcome->about("eviction ended")});
      std::erase(ledger_.evictions, eviction);
    }
    for (const auto& request : situation_.evictionRequests) answer(request);
  }

 private:
  [[nodiscard]] const Node* find(const std::string& name) const {
    const auto found = situation_.nodes.find(name);
    return found != situation_.nodes.end() && found->second.pod ? &found->second : nullptr;
  }

  [[nodiscard]] std::optional<Cause> outcomeOf(const Eviction& eviction) const {
    const Node* node = find(eviction.node);
    if (node == nullptr || node->pod->retired())
      return because(Reason::Converged, "the node is gone for good");
    if (node->pod->uid != eviction.pod) {
      if (whyUnfit(node->name) && !standing_.isInNoCluster(*node)) return std::nullopt;
      return because(Reason::Converged, "the node is back in sync");
    }
    const Duration waited = situation_.wallNow - std::max(eviction.allowedAt, eviction.renewedAt);
    if (node->pod->terminating || waited <= kLapse) return std::nullopt;
    return because(Reason::Expired, "the pod never went");
  }

  // Why a shard cannot count on this member.
  [[nodiscard]] std::optional<Cause> whyUnfit(const std::string& name) const {
    const Node* node = census_.reporting(name);
    if (node == nullptr) return whySilent(name, census_);
    if (node->state.trouble) return node->state.trouble;
    if (census_.serving(name) == nullptr)
      return because(Reason::ReportMissing, "its view is on its way");
    if (node->facts().slots.empty() && !node->facts().linkUp)
      return because(Reason::Rejoining, "it has not taken its place yet");
    if (node->pod && !node->pod->ready)
      return because(Reason::Starting, "its pod is not Ready yet");
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Cause> whyBusy(const std::string& name, const Node& asker) const {
    if (ledger_.permitOf(name) != nullptr)
      return because(Reason::AwaitingWorkloadRevision, "{} holds a permit in this shard", name);
    if (name == asker.name) return std::nullopt;
    if (ledger_.evictionOf(name) != nullptr)
      return because(Reason::Evicting, "{} of this shard has been evicted, and is not back yet",
                     name);
    if (ledger_.stepDown && ledger_.stepDown->node == name)
      return because(Reason::AwaitingTurn, "{} is handing off", name);
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Cause> whyShardNeeds(const Node& node) const {
    const auto members = census_.membersOf(census_.member(node.name).slots);
    for (const auto& name : members) {
      if (auto busy = whyBusy(name, node)) return busy;
    }
    for (const auto& name : members) {
      if (const auto unfit = whyUnfit(name))
        return because(Reason::ShardNotWhole, "{}: {}", name, unfit->message);
    }
    if (node.facts().slots.empty() || !standing_.fitReplicasOf(node).empty()) return std::nullopt;
    if ((node.state.workload.durable && keepsDataFolder(node)) || situation_.settings.allowDataLoss)
      return std::nullopt;
    return because(Reason::NoReplica,
                   "it has its shard's only copy, and no volume that keeps it; add a replica, or "
                   "set allowDataLoss");
  }

  // One that holds a permit goes only after a handoff, and so its vote stays.
  [[nodiscard]] bool keepsItsVote(const Node& primary) const {
    return !primary.state.trouble && ledger_.evictionOf(primary.name) == nullptr &&
           !(ledger_.permitOf(primary.name) != nullptr && standing_.hasNoReplica(primary));
  }

  [[nodiscard]] std::optional<Cause> whyVotesNeed(const Node& node) const {
    const bool isPrimary = !node.facts().slots.empty();
    const auto successors = standing_.fitReplicasOf(node);
    int staying = 0;
    for (const Node* other : census_.serving()) {
      if (other == &node || other->facts().slots.empty()) continue;
      staying += !isPrimary || keepsItsVote(*other) ? 1 : 0;
      const auto known = [&](const Node* replica) {
        const Peer* seen = other->view->find(replica->facts().id);
        return seen != nullptr && seen->primaryId == node.facts().id;
      };
      if (other->state.trouble || successors.empty() ||
          std::any_of(successors.begin(), successors.end(), known))
        continue;
      return because(Reason::NotConverged, "{} does not know this node's replica yet", other->name);
    }
    // With one or two shards no primary can be spared, so there it is enough that no other goes.
    const auto primaries = std::ssize(node.view->voters());
    if (staying >= node.view->quorum() || (isPrimary && staying == primaries - 1))
      return std::nullopt;
    return because(Reason::NoQuorum, "only {} of {} primaries would be sure to stay", staying,
                   primaries);
  }

  // It is out of order already, and its shard has a primary that stays.
  [[nodiscard]] bool isDeadWeight(const Node& node) const {
    const auto owners = census_.ownersOf(census_.member(node.name).slots);
    return whyUnfit(node.name) && owners.size() == 1 && owners.front() != &node &&
           !whyUnfit(owners.front()->name) &&
           (!node.pod->ready || !whyBusy(owners.front()->name, node));
  }

  [[nodiscard]] bool isNothingToTheCluster(const Node& node) const {
    const bool unseen =
        !node.pod->hasAgent && !situation_.isFresh(node) && census_.member(node.name).slots.empty();
    const bool drained = census_.serving(node.name) != nullptr &&
                         census_.member(node.name).slots.empty() && node.facts().slots.empty() &&
                         !node.facts().linkUp;
    return node.pod->terminating || unseen || drained || standing_.isInNoCluster(node);
  }

  void answer(const EvictionRequest& request) {
    const Node* node = find(request.node);
    Status& verdict = plan_.verdicts[request.id];
    if (node == nullptr || node->pod->uid != request.pod) {
      verdict = because(Reason::ReportMissing, "the pod has only just been made");
    } else if (isNothingToTheCluster(*node) || isDeadWeight(*node)) {
      return;
    } else if (isBroken(*node, situation_)) {
      if (!mayHoldOnlyData(*node, census_) || situation_.settings.allowDataLoss) return;
      verdict = because(Reason::NodeHoldsData,
                        "it does not run, but may hold its shard's only data; put it right, or set "
                        "allowDataLoss");
    } else if (const auto unfit = whyUnfit(node->name)) {
      verdict = because(Reason::ShardNotWhole, "{}: {}", node->name, unfit->message);
    } else if (const auto needed = whyShardNeeds(*node)) {
      verdict = *needed;
    } else if (const auto votes = whyVotesNeed(*node)) {
      verdict = *votes;
    } else if (!situation_.rollCallAnswered) {
      plan_.wantsRollCall = true;
      plan_.verdicts.erase(request.id);
    } else if (!request.dryRun) {
      allow(*node);
    }
  }

  void allow(const Node& node) {
    for (auto& eviction : ledger_.evictions) {
      if (eviction.node != node.name) continue;
      eviction.pod = node.pod->uid;
      eviction.renewedAt = situation_.wallNow;
      return;
    }
    ledger_.evictions.push_back({node.name, node.pod->uid, situation_.wallNow, situation_.wallNow});
    plan_.decisions.push_back(
        {node.name, because(Reason::Evicting, "eviction allowed to a {}",
                            standing_.isPrimary(node) ? "primary" : "replica")});
  }

  const Census& census_;
  const Situation& situation_;
  Standing standing_;
  Plan& plan_;
  Ledger& ledger_;
};

}  // namespace

void planEvictions(const Census& census, Plan& plan) {
  EvictionPlanner(census, plan).run();
}

}  // namespace baton
