#pragma once

#include <map>
#include <memory>

#include "common/http/routing.h"
#include "common/http/server_tls.h"
#include "common/http/thread_pool.h"
#include "common/loop/stream.h"
#include "common/loop/tcp_listener.h"

namespace baton::http {

// Serves thousands of long polls on a loop. cpp-httplib's server spends a thread on each, and in
// Debian 12 cannot serve a descriptor above 1023. Every error that it makes itself is a JSON cause.
class LoopServer {
 public:
  static constexpr std::size_t kMaxConnections = 16'000;

  // With no host, it listens on every address of both families.
  static Result<std::unique_ptr<LoopServer>> start(Loop& loop, const Address& address,
                                                   ServerTls tls, std::vector<Route> routes);

  LoopServer(Loop& loop, ServerTls tls, std::vector<Route> routes);
  ~LoopServer();

  // Takes no more requests, and calls `done` once those that it has are answered.
  void close(Task done);

 private:
  struct Client;

  void accept(Descriptor socket, const std::string& host);
  void receive(Client& client, std::string_view bytes);
  void dispatch(Client& client);
  void reply(std::int64_t id, const Response& response);
  void drop(std::int64_t id);
  void sweep();

  Loop& loop_;
  ServerTls tls_;
  std::shared_ptr<ssl_ctx_st> context_;
  std::vector<Route> routes_;
  std::unique_ptr<TcpListener> listener_;
  std::map<std::int64_t, std::unique_ptr<Client>> clients_;
  std::int64_t lastId_ = 0;
  std::size_t buffered_ = 0;  // Bytes of requests that are not complete yet.
  int unanswered_ = 0;
  Task onClosed_;
  Timer sweep_;
  Lifetime lifetime_;
  ThreadPool pool_;
};

}  // namespace baton::http
