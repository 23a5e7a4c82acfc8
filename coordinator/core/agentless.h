#pragma once

#include "coordinator/core/census.h"
#include "coordinator/core/plan.h"

// Pods that have no agent: those that ran before Baton came, or were made while its webhook was
// down. The other nodes' views stand in for their reports until they have been replaced.
namespace baton {

// Gives each such node the state that the cluster sees at its pod's address, if it sees one.
void inferAgentless(Situation& situation);

// Gets a first blank node with an agent into a cluster that has none yet, and into the place of
// the node that it replaces.
void planAdoption(const Census& census, Plan& plan);

// Has a permit's holder hand off through its replica's agent, and then has it replaced.
void releaseAgentless(const Node& node, bool withoutSuccessor, const Census& census, Plan& plan);

}  // namespace baton
