#pragma once

#include <string>
#include <vector>

#include "common/http/server.h"
#include "coordinator/service/coordinator.h"

namespace baton {

// The coordinator's HTTP interface (docs/api.md). The handlers reach the coordinator only through
// the loop. With a token file, every route under /v1/ needs that token.
std::vector<http::Route> coordinatorRoutes(Loop& loop, Coordinator& coordinator,
                                           const std::string& tokenFile);

}  // namespace baton
