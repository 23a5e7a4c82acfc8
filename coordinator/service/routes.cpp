#include "coordinator/service/routes.h"

#include <openssl/crypto.h>

#include <future>

#include "common/base/files.h"
#include "common/base/text.h"
#include "coordinator/service/metrics.h"

namespace baton {
namespace {

using http::Request;
using http::Response;
using Deliver = std::function<void(Response)>;

constexpr Duration kLoopPatience = 10s;

// Runs `work` on the loop, and blocks until it has delivered a response, then or later.
Response onLoop(Loop& loop, std::function<void(Deliver)> work) {
  const auto promise = std::make_shared<std::promise<Response>>();
  auto future = promise->get_future();
  loop.post([promise, work = std::move(work)] {
    work([promise](Response response) { promise->set_value(std::move(response)); });
  });
  if (future.wait_for(kLoopPatience) == std::future_status::ready) return future.get();
  return http::errorResponse({Reason::Unresponsive, "the coordinator is not keeping up"});
}

Status authorise(const Request& request, const std::string& tokenFile) {
  if (tokenFile.empty()) return {};
  const auto token = readSecretFile(tokenFile);
  if (!token) return token.error();
  const std::string& given = request.bearerToken;
  if (given.size() == token->size() &&
      CRYPTO_memcmp(given.data(), token->data(), given.size()) == 0) {
    return {};
  }
  return because(Reason::Unauthorized, "the bearer token is missing or wrong");
}

// Unlike an agent's report, what a person sends may have no unknown key: it would be a typo.
Result<json::Value> objectWith(const std::string& body, const std::vector<std::string>& keys) {
  auto object = json::parse(body.empty() ? "{}" : body);
  if (!object) return object;
  if (!object->isObject()) return because(Reason::BadRequest, "the body must be a JSON object");
  for (const auto& [key, value] : object->members()) {
    if (isAmong(key, keys)) continue;
    return because(Reason::BadRequest, "unknown key '{}'; the keys are {}", key.substr(0, 64),
                   join(keys, ", "));
  }
  return object;
}

Status patchSettings(Cluster& cluster, const std::string& body) {
  const auto patch =
      objectWith(body, {"paused", "maxConcurrent", "allowDataLoss", "allowTakeover", "bootstrap"});
  const auto settings = patch ? json::decode(*patch, cluster.settings()) : patch.error();
  return settings ? cluster.configure(*settings) : settings.error();
}

Status restart(Cluster& cluster, const std::string& body) {
  const auto request = objectWith(body, {"node"});
  if (!request) return request.error();
  const json::Value node = (*request)["node"];
  if (!node.isNull() && node.text().empty()) {
    return because(Reason::BadRequest, "node must be a node's name");
  }
  return cluster.requestRestart(node.text());
}

}  // namespace

std::vector<http::Route> coordinatorRoutes(Loop& loop, Coordinator& coordinator,
                                           const std::string& tokenFile) {
  const auto show = [&loop](std::function<Response()> make) {
    return [&loop, make](const Request& /*request*/) {
      return onLoop(loop, [make](const Deliver& deliver) { deliver(make()); });
    };
  };
  const auto change = [&](Status (*apply)(Cluster&, const std::string&)) {
    return [&, apply](const Request& request) {
      return onLoop(loop, [&, apply, request](const Deliver& deliver) {
        deliver(http::respond(
            coordinator.apply(request.parameters.at("cluster"),
                              [&](Cluster& cluster) { return apply(cluster, request.body); })));
      });
    };
  };
  const auto report = [&](const Request& request) {
    const auto parsed = json::decode<Report>(request.body);
    if (!parsed) return http::errorResponse(parsed.error());
    return onLoop(loop, [&, parsed, host = request.remoteHost](const Deliver& deliver) {
      coordinator.submit(*parsed, host,
                         [deliver](const auto& reply) { deliver(http::respond(reply)); });
    });
  };
  const auto ok = [] { return http::jsonResponse(Cause{Reason::Ok, "serving"}); };

  std::vector<http::Route> routes{
      {"GET", "/livez", show(ok)},
      {"GET", "/readyz", show(ok)},
      {"GET", "/metrics", show([&] {
         return http::metricsResponse(coordinatorMetrics(coordinator.list(), wallNow()));
       })},
      {"GET", "/v1/clusters", show([&] { return http::jsonResponse(coordinator.list()); })},
      {"GET", "/v1/clusters/{cluster}",
       change([](Cluster& /*cluster*/, const std::string& /*body*/) { return Status(); })},
      {"PATCH", "/v1/clusters/{cluster}/settings", change(patchSettings)},
      {"POST", "/v1/clusters/{cluster}/restart", change(restart)},
      {"POST", std::string(kReportsPath), report},
  };
  for (auto& route : routes) {
    if (!route.pattern.starts_with("/v1/")) continue;
    route.handler = [tokenFile, handler = route.handler](const Request& request) {
      const auto allowed = authorise(request, tokenFile);
      return allowed ? handler(request) : http::errorResponse(allowed.error());
    };
  }
  return routes;
}

}  // namespace baton
