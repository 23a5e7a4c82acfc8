#include "coordinator/core/plan.h"

#include "coordinator/core/agentless.h"
#include "coordinator/core/bootstrap.h"
#include "coordinator/core/convergence.h"
#include "coordinator/core/eviction_planner.h"
#include "coordinator/core/membership_planner.h"
#include "coordinator/core/roll_planner.h"
#include "coordinator/core/roster.h"
#include "coordinator/core/step_down.h"

namespace baton {

Plan makePlan(const Situation& situation) {
  Plan plan{.ledger = situation.ledger};
  const Census census(situation, plan.ledger);
  updateRoster(census, plan);
  planBootstrap(census, plan);
  planAdoption(census, plan);
  planMembership(census, plan);
  planEvictions(census, plan);
  planStepDown(census, plan);
  planRoll(census, plan);
  plan.divergence = whyNotConverged(census, {});
  return plan;
}

}  // namespace baton
