#pragma once

#include <functional>
#include <string>
#include <vector>

#include "common/http/routing.h"
#include "coordinator/service/coordinator.h"

// The coordinator's HTTP interface (docs/api.md). Handlers reach it only through the loop.
namespace baton {

using http::Deliver;

// Runs `work` on the loop, and blocks until it has delivered a response, then or later.
http::Response onLoop(Loop& loop, std::function<void(Deliver)> work, Duration patience = 10s);

Cause notLeader();

// Probes, metrics and statuses. `current` runs on the loop, and is null in a replica that does not
// lead.
std::vector<http::Route> readingRoutes(Loop& loop, const std::function<Coordinator*()>& current);

// All routes of a coordinator on a host. With a token file, those under /v1/ need that token.
std::vector<http::Route> localRoutes(Loop& loop, Coordinator& coordinator,
                                     const std::string& tokenFile);

}  // namespace baton
