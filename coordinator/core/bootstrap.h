#pragma once

#include "coordinator/core/census.h"
#include "coordinator/core/plan.h"

namespace baton {

// Once, on request, gives each of a set of empty and unjoined nodes its shard in the ledger. The
// membership planner does the rest, as it would for nodes that had lost their place.
void planBootstrap(const Census& census, Plan& plan);

// Why a cluster that has not formed is not being bootstrapped.
Cause whyNotFormed(const Census& census);

}  // namespace baton
