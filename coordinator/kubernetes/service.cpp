#include "coordinator/kubernetes/service.h"

#include "common/base/random.h"
#include "coordinator/service/routes.h"

namespace baton::kubernetes {
namespace {

constexpr Duration kTick = 100ms;
constexpr Duration kGathering = 5ms;  // Events come in bursts.
constexpr Duration kResynchronise = 1s;

}  // namespace

Service::Service(Loop& loop, const http::ClientOptions& server, ServiceOptions options,
                 Timing timing)
    : loop_(loop),
      server_(server),
      options_(std::move(options)),
      timing_(timing),
      tokens_(server),
      certificates_(server, options_.space, options_.name, options_.certificateLifetime),
      lease_(server, options_.space, options_.name, options_.podName + '_' + randomId()),
      tick_(loop),
      soon_(loop),
      cache_(loop, server, options_.pageSize, [this] {
        if (!std::exchange(changed_, true)) soon_.after(kGathering, [this] { turn(); });
      }) {
  options_.injection.coordinatorUrl =
      sprint("https://{}.{}.svc:7380", options_.name, options_.space);
  tick_.every(kTick, [this] { turn(); });
}

void Service::turn() {
  const int term = cache_.complete() && !closed_ ? lease_.term() : 0;
  if (std::exchange(term_, term) != term) {
    if (leader_) log::info("no longer the leader");
    leader_.reset();
    if (term != 0) {
      log::info("leading");
      leader_ = std::make_unique<Leader>(loop_, server_, cache_.inventory(), timing_);
      changed_ = true;
    }
  }
  const bool due =
      std::exchange(changed_, false) || monotonicNow() - synchronisedAt_ >= kResynchronise;
  if (!leader_ || !due) return;
  synchronisedAt_ = monotonicNow();
  leader_->synchronise(certificates_.authority());
}

void Service::close() {
  closed_ = true;
  turn();
}

http::Response Service::admit(const http::Request& request) const {
  InjectionOptions options = options_.injection;
  options.authority = certificates_.authority();
  const auto review = reviewAdmission(request.body, options);
  return review ? http::Response{200, "application/json", review->text()}
                : http::errorResponse(review.error());
}

http::Response Service::report(const http::Request& request) {
  if (lease_.term() == 0) return http::errorResponse(notLeader());
  const auto caller = tokens_.review(request.bearerToken);
  const auto parsed = caller ? json::decode<Report>(request.body) : caller.error();
  if (!parsed) return http::errorResponse(parsed.error());
  return onLoop(loop_, [=, this](const Deliver& deliver) {
    if (!leader_) return deliver(http::errorResponse(notLeader()));
    leader_->submit(*parsed, *caller,
                    [deliver](const auto& reply) { deliver(http::respond(reply)); });
  });
}

std::vector<http::Route> Service::routes() {
  auto routes =
      readingRoutes(loop_, [this] { return leader_ ? &leader_->coordinator() : nullptr; });
  for (auto& route : routes) {
    if (route.pattern != "/readyz") continue;
    // A replica that is ready before the API server trusts it would let pods through uninjected.
    route.handler = [this, ready = route.handler](const auto& request) {
      return certificates_.trusted()
                 ? ready(request)
                 : http::errorResponse({Reason::Starting, "the webhook has no authority yet"});
    };
  }
  routes.push_back({"POST", "/v1/inject", [this](const auto& request) { return admit(request); }});
  routes.push_back(
      {"POST", std::string(kReportsPath), [this](const auto& request) { return report(request); }});
  return routes;
}

}  // namespace baton::kubernetes
