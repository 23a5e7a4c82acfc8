#include "common/http/server.h"

#include <httplib.h>
#include <openssl/pem.h>

#include <atomic>
#include <thread>

#include "common/base/files.h"
#include "common/base/text.h"
#include "common/http/thread_pool.h"

namespace baton::http {
namespace {

constexpr std::size_t kMaxPathBytes = 1024;

// TaskQueue::enqueue returns void in old releases of the library and bool in new ones.
using Enqueued = decltype(std::declval<httplib::TaskQueue>().enqueue({}));

class PoolQueue final : public httplib::TaskQueue {
 public:
  explicit PoolQueue(std::size_t limit) : pool_(limit) {}

  Enqueued enqueue(std::function<void()> job) override {
    pool_.submit(std::move(job));
    return static_cast<Enqueued>(true);
  }
  void shutdown() override { pool_.drain(); }

 private:
  ThreadPool pool_;
};

std::optional<std::map<std::string, std::string>> match(std::string_view pattern,
                                                        std::string_view path) {
  const auto wanted = split(pattern, '/');
  const auto given = split(path, '/');
  if (wanted.size() != given.size()) return std::nullopt;
  std::map<std::string, std::string> parameters;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i].starts_with('{')) {
      parameters.emplace(wanted[i].substr(1, wanted[i].size() - 2), given[i]);
    } else if (wanted[i] != given[i]) {
      return std::nullopt;
    }
  }
  return parameters;
}

// Finds the route and fills in the request's parameters.
Result<const Route*> resolve(const std::vector<Route>& routes, Request& request) {
  if (request.path.size() > kMaxPathBytes) {
    return because(Reason::TooLarge, "the path is longer than {} bytes", kMaxPathBytes);
  }
  std::vector<std::string> allowed;
  for (const auto& route : routes) {
    auto parameters = match(route.pattern, request.path);
    if (!parameters) continue;
    if (route.method == request.method) {
      request.parameters = std::move(*parameters);
      return &route;
    }
    allowed.push_back(route.method);
  }
  if (allowed.empty()) return because(Reason::NotFound, "there is no route {}", request.path);
  return because(Reason::MethodNotAllowed, "{} takes only {}", request.path, join(allowed, ", "));
}

Request translate(const httplib::Request& from) {
  Request request{.method = from.method == "HEAD" ? "GET" : from.method,
                  .path = from.path,
                  .contentType = from.get_header_value("Content-Type"),
                  .remoteHost = from.remote_addr};
  const std::string authorization = from.get_header_value("Authorization");
  if (const auto [scheme, token] = cut(authorization, ' '); lowercase(scheme) == "bearer") {
    request.bearerToken = token;
  }
  if (request.remoteHost.starts_with("::ffff:")) request.remoteHost.erase(0, 7);
  return request;
}

// Counts bytes itself, because the library's limit misses chunked and compressed bodies.
Result<std::string> readBody(const httplib::Request& from, const httplib::ContentReader& reader) {
  if (from.is_multipart_form_data()) return because(Reason::BadRequest, "the body must be JSON");
  std::string body;
  if (!from.has_header("Content-Length") && !from.has_header("Transfer-Encoding")) return body;
  bool tooLarge = false;
  std::size_t discarded = 0;
  const bool whole = reader([&](const char* data, std::size_t length) {
    tooLarge = tooLarge || body.size() + length > kMaxBodyBytes;
    if (!tooLarge) body.append(data, length);
    // Reading on for a while lets a client that is still sending get to see the answer.
    discarded += tooLarge ? length : 0;
    return discarded < 64 * kMaxBodyBytes;
  });
  if (tooLarge) return because(Reason::TooLarge, "the body is larger than {} bytes", kMaxBodyBytes);
  if (!whole) return because(Reason::BadRequest, "the body is cut short or badly encoded");
  return body;
}

void deliver(const Response& response, httplib::Response& to) {
  to.status = response.status;
  to.set_content(response.body, response.contentType);
}

void answer(const std::vector<Route>& routes, const httplib::Request& from,
            Result<std::string> body, httplib::Response& to) {
  Request request = translate(from);
  const auto route = resolve(routes, request);
  if (!route) {
    deliver(errorResponse(route.error()), to);
  } else if (!body) {
    deliver(errorResponse(body.error()), to);
  } else if (request.method != "GET" && from.has_header("Origin")) {
    // A web page that the user visits can reach a port on loopback.
    deliver(errorResponse({Reason::Unauthorized, "requests from web pages are refused"}), to);
  } else {
    request.body = std::move(*body);
    deliver((*route)->handler(request), to);
  }
}

void install(httplib::Server& server, const std::vector<Route>& routes) {
  using Outcome = httplib::Server::HandlerResponse;
  // Only requests with a body to read go on to the library's own routing.
  server.set_pre_routing_handler([&routes](const auto& from, auto& to) {
    const bool hasBody = from.method == "POST" || from.method == "PUT" || from.method == "PATCH";
    if (hasBody && from.path.size() <= kMaxPathBytes) return Outcome::Unhandled;
    answer(routes, from, std::string(), to);
    return Outcome::Handled;
  });
  const httplib::Server::HandlerWithContentReader withBody = [&routes](const auto& from, auto& to,
                                                                       const auto& reader) {
    answer(routes, from, readBody(from, reader), to);
  };
  server.Post("[^]*", withBody).Put("[^]*", withBody).Patch("[^]*", withBody);
  server.set_error_handler(httplib::Server::HandlerWithResponse([](const auto& /*from*/, auto& to) {
    if (!to.body.empty()) return Outcome::Unhandled;
    const Reason reason = to.status >= 500 ? Reason::Unavailable : Reason::BadRequest;
    deliver(jsonResponse(Cause{reason, "the HTTP request could not be processed"}, to.status), to);
    return Outcome::Handled;
  }));
}

int presentCertificate(SSL* connection, void* source) {
  const KeyPair pair = (*static_cast<std::function<KeyPair()>*>(source))();
  const std::string pem = pair.certificate + pair.key;
  const std::unique_ptr<BIO, void (*)(BIO*)> text(
      BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free_all);
  const std::unique_ptr<X509, void (*)(X509*)> certificate(
      PEM_read_bio_X509(text.get(), nullptr, nullptr, nullptr), X509_free);
  const std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)> key(
      PEM_read_bio_PrivateKey(text.get(), nullptr, nullptr, nullptr), EVP_PKEY_free);
  return certificate && key
             ? SSL_use_cert_and_key(connection, certificate.get(), key.get(), nullptr, 1)
             : 0;
}

std::unique_ptr<httplib::Server> makeServer(ServerOptions& options) {
  if (options.keyPair) {
    return std::make_unique<httplib::SSLServer>([&](SSL_CTX& context) {
      SSL_CTX_set_min_proto_version(&context, TLS1_2_VERSION);
      SSL_CTX_set_cert_cb(&context, presentCertificate, &options.keyPair);
      return true;
    });
  }
  if (options.certificateFile.empty()) return std::make_unique<httplib::Server>();
  return std::make_unique<httplib::SSLServer>(options.certificateFile.c_str(),
                                              options.keyFile.c_str());
}

bool bindTo(httplib::Server& server, const Address& address) {
  if (!address.host.empty()) return server.bind_to_port(address.host, address.port);
  return server.bind_to_port("::", address.port) || server.bind_to_port("0.0.0.0", address.port);
}

}  // namespace

struct Server::State {
  ServerOptions options;
  std::vector<Route> routes;
  std::unique_ptr<httplib::Server> server;
  std::atomic<bool> finished = false;
  std::jthread acceptor;
};

Server::Server() : state_(std::make_unique<State>()) {}

Server::~Server() {
  if (state_->acceptor.joinable()) state_->server->stop();
}

Result<std::unique_ptr<Server>> Server::start(const ServerOptions& options,
                                              std::vector<Route> routes) {
  auto self = std::make_unique<Server>();
  State& state = *self->state_;
  state.routes = std::move(routes);
  state.options = options;
  state.server = makeServer(state.options);
  httplib::Server& server = *state.server;
  if (!server.is_valid()) {
    return because(Reason::TlsFailed, "cannot load the certificate {} with the key {}",
                   options.certificateFile, options.keyFile);
  }
  install(server, state.routes);
  server.new_task_queue = [limit = options.maxConnections] {
    return std::make_unique<PoolQueue>(limit).release();
  };
  server.set_tcp_nodelay(true);
  server.set_keep_alive_max_count(options.keepAlive ? 100'000 : 1);
  server.set_keep_alive_timeout(2);

  // The library's default is SO_REUSEPORT, under which a port in use is silently shared.
  const auto listening = std::make_shared<int>(-1);
  server.set_socket_options([listening](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    *listening = socket;
  });

  errno = EADDRNOTAVAIL;
  if (!bindTo(server, options.address)) {
    const Reason reason = errno == EADDRINUSE ? Reason::AddressInUse : Reason::Unavailable;
    return because(reason, "cannot listen on {}: {}", options.address.text(), lastSystemError());
  }
  listen(*listening, SOMAXCONN);  // The library's backlog is 5.

  state.acceptor = std::jthread([&state] {
    state.server->listen_after_bind();
    state.finished = true;
  });
  // stop() is ignored until the accept loop runs.
  while (!server.is_running() && !state.finished) std::this_thread::yield();
  return self;
}

}  // namespace baton::http
