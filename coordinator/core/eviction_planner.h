#pragma once

#include "coordinator/core/census.h"
#include "coordinator/core/plan.h"

namespace baton {

// Ends the evictions that are over or never happened, and answers those that are asked for.
void planEvictions(const Census& census, Plan& plan);

}  // namespace baton
