#include "coordinator/core/intervention.h"

#include "common/base/text.h"
#include "coordinator/core/census.h"
#include "coordinator/core/step_down.h"

namespace baton {
namespace {

constexpr std::size_t kLongestText = 256;

Status checkRestartable(const std::string& name, const Node* node) {
  if (node == nullptr) {
    return because(Reason::ReportMissing, "{} does not report, so it cannot be restarted", name);
  }
  const bool inPlace =
      node->pod ? node->pod->restartsInPlace : !node->state.workload.revisions.running.empty();
  if (inPlace || (node->pod && node->pod->replaceable)) return {};
  return because(Reason::RenderingOff, "nothing would start {} again", name);
}

Result<Deed> restart(const std::string& only, const Census& census, Ledger& ledger) {
  for (auto& [name, member] : ledger.members) {
    const Node* node = census.reporting(name);
    if (only.empty() ? node == nullptr && !census.belongs(name) : name != only) continue;
    if (const auto able = checkRestartable(name, node); !able) return able.error();
    member.restartOf = node->state.incarnation;
    member.excusedFrom.reset();
  }
  return Deed{because(Reason::Restarting, "{} to restart under permits",
                      only.empty() ? "every node" : only)};
}

Result<Deed> handOff(const Intervention& wish, const Census& census, Ledger& ledger) {
  if (const auto obstacle = whyNoStepDown(wish.node, census)) return obstacle->about(wish.node);
  ledger.stepDown = {wish.id, wish.node, census.situation().wallNow, wish.by};
  return Deed{because(Reason::AwaitingTurn, "{} is to hand off", wish.node)};
}

Result<Deed> releasePermit(const Intervention& wish, Ledger& ledger) {
  const Permit* permit = ledger.permitOf(wish.node);
  if (permit == nullptr && ledger.evictionOf(wish.node) == nullptr) {
    return because(Reason::NotFound, "{} holds no permit", wish.node);
  }
  ledger.members.at(wish.node).excusedFrom = permit != nullptr ? permit->revision : "";
  const auto isTheirs = [&](const auto& each) { return each.node == wish.node; };
  std::erase_if(ledger.permits, isTheirs);
  std::erase_if(ledger.evictions, isTheirs);
  return Deed{because(Reason::Overridden, "permit released without proof: {}", wish.reason)};
}

Result<Deed> allowTakeover(const Intervention& wish, const Plan& plan, Ledger& ledger) {
  if (!plan.quorumLoss) return because(Reason::NotFound, "the cluster has not lost its quorum");
  ledger.takeoverAllowed = true;
  return Deed{because(Reason::Overridden, "replicas promoted without a vote: {}", wish.reason)};
}

Result<Deed> dispatch(const Intervention& wish, const Census& census, const Plan& plan,
                      Ledger& ledger) {
  switch (wish.verb) {
    case Intervention::Verb::Restart: return restart(wish.node, census, ledger);
    case Intervention::Verb::Handoff: return handOff(wish, census, ledger);
    case Intervention::Verb::ReleasePermit: return releasePermit(wish, ledger);
    case Intervention::Verb::Takeover: return allowTakeover(wish, plan, ledger);
    case Intervention::Verb::Unknown: break;
  }
  return because(Reason::Unsupported, "this coordinator is too old for that");
}

}  // namespace

Result<Deed> intervene(const Intervention& wish, const Situation& situation, const Plan& plan,
                       Ledger& ledger) {
  using Verb = Intervention::Verb;
  const bool overrides = wish.verb == Verb::ReleasePermit || wish.verb == Verb::Takeover;
  const bool needsNode = wish.verb == Verb::Handoff || wish.verb == Verb::ReleasePermit;
  if (std::max({wish.id.size(), wish.node.size(), wish.by.size(), wish.reason.size()}) >
      kLongestText) {
    return because(Reason::TooLarge, "a name or a reason has at most {} bytes", kLongestText);
  }
  if (overrides && trim(wish.reason).empty())
    return because(Reason::BadRequest, "an override needs a reason");
  if (needsNode && wish.node.empty()) return because(Reason::BadRequest, "name a node");
  if (!wish.node.empty() && !ledger.members.contains(wish.node)) {
    return because(Reason::NotFound, "the cluster has no node {}", wish.node);
  }

  Ledger next = ledger;
  auto done = dispatch(wish, Census(situation, situation.ledger), plan, next);
  if (!done) return done;
  // A handoff is recorded when its outcome is known.
  if (wish.verb != Verb::Handoff) {
    next.record({.kind = overrides ? Episode::Kind::Override : Episode::Kind::Restart,
                 .node = wish.node,
                 .endedAt = situation.wallNow,
                 .outcome = done->what,
                 .id = wish.id,
                 .by = wish.by});
  }
  ledger = std::move(next);
  return done;
}

}  // namespace baton
