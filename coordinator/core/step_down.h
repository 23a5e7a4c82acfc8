#pragma once

#include <optional>
#include <string>

#include "coordinator/core/census.h"
#include "coordinator/core/plan.h"

// Handoffs that no restart follows: on request, or ahead of a drain.
namespace baton {

std::optional<Cause> whyNoStepDown(const std::string& name, const Census& census,
                                   bool anySuccessor = false);

// The outcome of the node's last handoff, while that is too recent for Baton to begin another.
std::optional<Cause> recentHandoff(const std::string& name, const Census& census);

void beginStepDown(const Node& node, const Cause& why, bool anySuccessor, const Census& census,
                   Plan& plan);

// Ends the one that is under way, or begins one for a primary whose host is leaving.
void planStepDown(const Census& census, Plan& plan);

}  // namespace baton
