#pragma once

#include "coordinator/core/census.h"
#include "coordinator/core/plan.h"

namespace baton {

// Brings the ledger's members up to date with the reports: who is who, and in which shard.
void updateRoster(const Census& census, Plan& plan);

}  // namespace baton
