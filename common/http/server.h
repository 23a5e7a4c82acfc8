#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "common/base/address.h"
#include "common/http/message.h"

namespace baton::http {

inline constexpr std::size_t kMaxBodyBytes = 1 << 20;

struct Route {
  std::string method;
  std::string pattern;  // "/v1/clusters/{cluster}"
  // Runs on a connection's own thread, and may block.
  std::function<Response(const Request&)> handler;
};

// In PEM.
struct KeyPair {
  std::string certificate;
  std::string key;
};

struct ServerOptions {
  Address address;              // With no host, every address of both families.
  std::string certificateFile;  // With the key, turns on TLS.
  std::string keyFile;
  std::function<KeyPair()> keyPair;  // Or this does. It is asked at each handshake, on its thread.
  std::size_t maxConnections = 32;   // Each takes a thread; more wait their turn.
  bool keepAlive = false;
};

// Serves the routes from start() until it is destroyed, which waits for running handlers. Every
// error that it makes itself is a JSON cause.
class Server {
 public:
  static Result<std::unique_ptr<Server>> start(const ServerOptions& options,
                                               std::vector<Route> routes);
  Server();
  ~Server();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace baton::http
