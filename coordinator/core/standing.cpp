#include "coordinator/core/standing.h"

#include "coordinator/core/broken_pods.h"

namespace baton {
namespace {

// A replica whose link stays down this long may need its new revision to get it up.
constexpr Duration kBrokenAfter = 10s;

}  // namespace

std::optional<Demand> Standing::demand(const Node& node) const {
  return demandOf(node, census_.member(node.name));
}

bool Standing::isPrimary(const Node& node) const {
  if (isOutsider(node)) return false;
  return node.state.facts ? !node.facts().slots.empty() : node.lastRole != Role::Replica;
}

bool Standing::isInNoCluster(const Node& node) const {
  return situation_.isFresh(node) && node.state.facts && !census_.belongs(node.name);
}

bool Standing::isBrokenReplica(const Node& node) const {
  return situation_.isFresh(node) && node.state.facts && node.facts().role == Role::Replica &&
         !node.facts().linkUp && !node.facts().syncing &&
         situation_.now - node.behindSince >= kBrokenAfter;
}

bool Standing::isOutsider(const Node& node) const {
  if (!node.pod || node.pod->hasAgent || situation_.isFresh(node) || node.pod->terminating)
    return false;
  SlotSet served;
  for (const Node* other : census_.serving()) served.add(other->facts().slots);
  const SlotSet& own = census_.member(node.name).slots;
  return situation_.now - node.behindSince >= kBrokenAfter &&
         (own.empty() ? served.count() == kSlotCount : served.overlaps(own));
}

std::optional<Cause> Standing::blockerOf(const Node& node) const {
  const auto wanted = demand(node);
  if (!wanted || wanted->method != RestartMethod::InPlace) return std::nullopt;
  const Workload& workload = node.state.workload;
  if (workload.blocker || census_.canSyncFromAll(workload.desiredVersion)) return workload.blocker;
  // It comes back as the replica of its primary, or of whichever replica succeeds it.
  for (const auto& name : census_.membersOf(census_.member(node.name).slots)) {
    const Node* mate = census_.serving(name);
    if (mate == nullptr || isPrimary(*mate) == isPrimary(node)) continue;
    const Version sender = mate->state.workload.version;
    if (canSyncFrom(workload.desiredVersion, sender) || (isPrimary(node) && demand(*mate)))
      continue;
    return because(Reason::BinaryTooOld, "Valkey {} cannot read what {} would send from Valkey {}",
                   workload.desiredVersion.text(), name, sender.text());
  }
  return std::nullopt;
}

bool Standing::mayGoWithoutSuccessor(const Node& node) const {
  const bool replaced = demand(node).value_or(Demand{}).method == RestartMethod::Replace;
  return (node.state.workload.durable && (!replaced || keepsDataFolder(node))) ||
         situation_.settings.allowDataLoss;
}

std::optional<Cause> Standing::whyDataWouldGo(const Node& node) const {
  if (!hasNoReplica(node) || mayGoWithoutSuccessor(node)) return std::nullopt;
  if (node.pod && (node.pod->renderingOff || !node.pod->hasAgent)) {
    return because(
        Reason::NoReplica,
        "its shard has no replica, and with no rendered config it is not known whether its "
        "data would outlive the pod; add a replica, or set allowDataLoss");
  }
  return because(Reason::NoReplica,
                 "its shard has no replica and its data would not outlive the restart; add a "
                 "replica, turn on persistence, or set allowDataLoss");
}

std::optional<Cause> Standing::whyReplicasWouldLose(const Node& node, bool podGoes) const {
  if (!node.hadReplicas || !node.state.facts || node.facts().keys == 0) return std::nullopt;
  if (mayGoWithoutSuccessor(node) &&
      (!podGoes || keepsDataFolder(node) || situation_.settings.allowDataLoss))
    return std::nullopt;
  return because(Reason::NoSuccessor,
                 "it would come back empty and overwrite its replicas; turn on persistence, or set "
                 "allowDataLoss");
}

std::vector<const Node*> Standing::fitReplicasOf(const Node& node) const {
  std::vector<const Node*> replicas;
  for (const Node* other : census_.serving()) {
    if (other->facts().primaryId == node.facts().id && other->facts().linkUp &&
        !other->state.trouble)
      replicas.push_back(other);
  }
  return replicas;
}

bool Standing::hasNoReplica(const Node& node) const {
  if (!node.state.facts || !node.view || node.facts().slots.empty()) return false;
  auto replicas = node.view->replicasOf(node.facts().id);
  for (const auto& [name, member] : census_.ledger().members) {
    if (!census_.isRetired(name)) continue;
    std::erase_if(replicas, [&id = member.id](const Peer* replica) { return replica->id == id; });
  }
  // One that has just been elected has no follower yet.
  return replicas.empty() && census_.membersOf(node.facts().slots).size() <= 1;
}

}  // namespace baton
