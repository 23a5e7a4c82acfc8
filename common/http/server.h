#pragma once

#include <memory>

#include "common/base/address.h"
#include "common/http/routing.h"

namespace baton::http {

// Serves short requests on threads of its own, whatever the program's loop is doing, from start()
// until it is destroyed. Every error that it makes itself is a JSON cause.
class Server {
 public:
  // With no host, it listens on every address of both families.
  static Result<std::unique_ptr<Server>> start(const Address& address, std::vector<Route> routes);

  Server();
  ~Server();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace baton::http
