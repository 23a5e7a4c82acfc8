#include "coordinator/kubernetes/upkeep.h"

#include "coordinator/kubernetes/budgets.h"
#include "coordinator/kubernetes/pod_marks.h"

namespace baton::kubernetes {

void Upkeep::review(std::map<std::string, NodesByName>& clusters,
                    const std::map<std::string, const Ledger*>& ledgers,
                    const Installation& installation) {
  std::erase_if(ports_, [&](const auto& entry) { return !clusters.contains(entry.first); });
  const auto owner = json::object({{"apiVersion", "admissionregistration.k8s.io/v1"},
                                   {"kind", "MutatingWebhookConfiguration"},
                                   {"name", installation.name},
                                   {"uid", installation.uid}});
  Chores chores = sweepBudgets(inventory_, clusters);
  const auto add = [&](const Chores& more) {
    chores.insert(chores.end(), more.begin(), more.end());
  };

  for (auto& [cluster, nodes] : clusters) {
    const ClusterKey key = ClusterKey::of(cluster);
    const auto baton = inventory_.batons.find({key.space, key.name});
    if (baton == inventory_.batons.end()) continue;
    PortPlan& plan = ports_[cluster].plan;
    plan = planPorts(inventory_, key, baton->second, nodes, ports_[cluster].clientPorts);
    add(plan.chores);
    for (auto& [name, node] : nodes) {
      node.pod.announce = announcementOf(inventory_, plan, name, node);
      const auto port = plan.open.contains(name) ? std::optional(plan.open.at(name)) : std::nullopt;
      if (const auto chore = markPod(inventory_, key.space, node, installation.authority, port))
        add({*chore});
    }
    if (ledgers.contains(cluster) && !installation.uid.empty())
      add(planBudgets(inventory_, key, nodes, *ledgers.at(cluster), owner));
  }
  housekeeper_.assign(std::move(chores));
}

void Upkeep::observe(const ClusterStatus& status) {
  Ports& ports = ports_[status.name];
  ports.unannounced.reset();
  for (const auto& node : status.nodes) {
    if (node.address) ports.clientPorts[node.name] = node.address->port;
    const auto& withheld = node.workload.config.withheld;
    const auto announces = [](const std::string& name) {
      return name.starts_with("cluster-announce-client-");
    };
    if (!node.outsideAddress || std::none_of(withheld.begin(), withheld.end(), announces)) continue;
    ports.unannounced = because(Reason::NeedsNewerVersion,
                                "{} runs Valkey {}, and announcing a port to clients needs 9.0",
                                node.name, node.workload.version.text());
  }
}

Condition Upkeep::portCondition(const std::string& cluster) const {
  std::optional<Cause> cause;
  if (const auto found = ports_.find(cluster); found != ports_.end()) {
    const Ports& ports = found->second;
    cause = ports.plan.lack ? ports.plan.lack : ports.unannounced;
    for (const auto& chore : ports.plan.chores) {
      const auto failure = housekeeper_.failureOf(chore);
      if (!failure) continue;
      const bool taken =
          failure->reason == Reason::Conflict || contains(failure->message, "already allocated");
      cause = {taken ? Reason::PortTaken : failure->reason, failure->message};
    }
  }
  return Condition::of("NodePortsUnavailable", cause);
}

}  // namespace baton::kubernetes
