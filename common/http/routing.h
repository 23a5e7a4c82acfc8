#pragma once

#include <functional>
#include <vector>

#include "common/http/message.h"

namespace baton::http {

inline constexpr std::size_t kMaxBodyBytes = 1 << 20;
inline constexpr std::size_t kMaxPathBytes = 1024;

using Deliver = std::function<void(Response)>;

struct Route {
  std::string method;
  std::string pattern;  // "/v1/clusters/{cluster}"
  // Runs on a thread of the server's, and may block.
  std::function<Response(const Request&)> handler;
  // Or, in a LoopServer, this runs on the loop and delivers there, at once or later.
  std::function<void(const Request&, const Deliver&)> longPoll;
};

inline Cause bodyTooLarge() {
  return because(Reason::TooLarge, "the body is larger than {} bytes", kMaxBodyBytes);
}

// Empty unless the Authorization header has one.
std::string bearerTokenIn(std::string_view authorization);

// Finds the route and fills in the request's parameters, or says why the request is refused.
// `body` is whether that could be read.
Result<const Route*> resolve(const std::vector<Route>& routes, Request& request, const Status& body,
                             bool hasOrigin);

}  // namespace baton::http
