#pragma once

#include <string>

#include "coordinator/core/status.h"

namespace baton {

std::string coordinatorMetrics(const ClusterList& list, WallTime now);

}  // namespace baton
