#pragma once

#include <string>

#include "coordinator/core/status.h"
#include "coordinator/service/tally.h"

namespace baton {

std::string coordinatorMetrics(const ClusterList& list, const std::map<std::string, Tally>& tallies,
                               bool leads, WallTime now);

}  // namespace baton
