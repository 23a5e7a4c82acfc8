#pragma once

#include "coordinator/core/census.h"
#include "coordinator/core/plan.h"

namespace baton {

// Ends the permits that have their proof, grants the next ones, and says why the rest wait.
void planRoll(const Census& census, Plan& plan);

}  // namespace baton
