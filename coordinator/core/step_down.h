#pragma once

#include <optional>
#include <string>

#include "coordinator/core/census.h"
#include "coordinator/core/plan.h"

// Handoffs that no restart follows: on request, or ahead of a drain.
namespace baton {

std::optional<Cause> whyNoStepDown(const std::string& name, const Census& census);

// Ends the one that is under way, or begins one for a primary whose host is leaving.
void planStepDown(const Census& census, Plan& plan);

}  // namespace baton
