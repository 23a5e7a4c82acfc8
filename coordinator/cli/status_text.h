#pragma once

#include <string>

#include "coordinator/core/status.h"

namespace baton {

// A cluster's status for a terminal.
std::string statusText(const ClusterStatus& cluster);

}  // namespace baton
