#include "coordinator/core/forecast.h"

#include <algorithm>

#include "common/base/text.h"
#include "coordinator/core/standing.h"

namespace baton {
namespace {

std::optional<Cause> obstacleFor(const Node& node, const Census& census, const Plan& plan) {
  const Standing standing(census);
  if (const auto hold = plan.holds.find(node.name); hold != plan.holds.end()) {
    return plan.stall ? std::optional(hold->second) : std::nullopt;
  }
  if (auto blocker = standing.blockerOf(node)) return blocker;
  if (auto loss = standing.whyDataWouldGo(node)) return loss;
  if (node.state.workload.configFault) return node.state.workload.configFault;
  for (const auto& advice : node.state.advice) {
    const bool stopsHandoffs =
        contains(advice.message, "+cluster|failover") || contains(advice.message, "+client|list");
    if (advice.reason == Reason::NoPermission && stopsHandoffs) return advice;
  }
  if (const auto wait = plan.waits.find(node.name); wait != plan.waits.end()) {
    return isRoutine(wait->second.reason) ? std::nullopt : std::optional(wait->second);
  }
  if (census.situation().settings.paused) return because(Reason::Paused, "the cluster is paused");
  return standing.isInNoCluster(node) ? std::nullopt : plan.divergence;
}

}  // namespace

std::vector<RollStep> forecast(const Census& census, const Plan& plan) {
  const Standing standing(census);
  std::vector<RollStep> steps;
  for (const auto& [name, node] : census.situation().nodes) {
    const bool due = plan.holds.contains(name) || plan.waits.contains(name) ||
                     plan.clearances.contains(name) || plan.replacements.contains(name);
    if (!due && census.reporting(name) == nullptr && !census.belongs(name)) continue;
    const bool replaced = node.pod && !node.pod->restartsInPlace;
    const Demand restart{.method = due        ? RestartMethod::Unknown
                                   : replaced ? RestartMethod::Replace
                                              : RestartMethod::InPlace};
    steps.push_back({name, standing.isPrimary(node) ? Role::Primary : Role::Replica,
                     standing.demand(node).value_or(restart).method, due,
                     obstacleFor(node, census, plan)});
  }
  const auto isDue = [](const RollStep& step) { return step.due; };
  if (std::any_of(steps.begin(), steps.end(), isDue)) std::erase_if(steps, std::not_fn(isDue));
  const auto rank = [&](const RollStep& step) {
    return std::pair(!plan.holds.contains(step.node), step.role == Role::Primary);
  };
  std::stable_sort(steps.begin(), steps.end(),
                   [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
  return steps;
}

}  // namespace baton
