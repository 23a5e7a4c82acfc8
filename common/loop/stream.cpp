#include "common/loop/stream.h"

#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "common/loop/handle.h"

namespace baton {
namespace {

// A libuv request together with what must live until its callback has run.
template <class Request, class Payload = std::monostate>
struct Pending {
  Request request{};
  Payload payload;

  // `submit` returns libuv's status. If that is 0, the callback must call finish().
  static int start(Payload payload, const auto& submit) {
    auto pending = std::make_unique<Pending>(Pending{{}, std::move(payload)});
    const int status = submit(*pending);
    if (status == 0) {
      Pending* inFlight = pending.release();
      inFlight->request.data = inFlight;
    }
    return status;
  }

  static std::unique_ptr<Pending> finish(Request* request) {
    return std::unique_ptr<Pending>(static_cast<Pending*>(request->data));
  }
};

using Connecting = Pending<uv_connect_t>;
using Finishing = Pending<uv_shutdown_t>;
using Writing = Pending<uv_write_t, std::string>;
using Resolving = Pending<uv_getaddrinfo_t, std::function<void(int, const addrinfo*)>>;

void lendBuffer(uv_handle_t* /*handle*/, std::size_t /*suggested*/, uv_buf_t* buffer) {
  thread_local std::array<char, 32768> shared;
  *buffer = uv_buf_init(shared.data(), shared.size());
}

// Valkey binds a host name to its IPv4 address.
const sockaddr* preferIpv4(const addrinfo* found) {
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    if (entry->ai_family == AF_INET) return entry->ai_addr;
  }
  return found->ai_addr;
}

}  // namespace

Stream::Stream(Loop& loop, bool unixSocket, Events events)
    : events_(std::move(events)), failure_(loop) {
  handle_ = std::make_unique<Handle>(this, [&](uv_any_handle& any) {
    if (unixSocket) {
      uv_pipe_init(loop.raw(), &any.pipe, 0);
    } else {
      uv_tcp_init(loop.raw(), &any.tcp);
      uv_tcp_nodelay(&any.tcp, 1);
    }
  });
}

Stream::Stream(Loop& loop, const Address& address, Events events)
    : Stream(loop, address.isUnix(), std::move(events)) {
  sockaddr_in v4{};
  sockaddr_in6 v6{};
  if (address.isUnix()) {
    Connecting::start({}, [&](Connecting& pending) {
      uv_pipe_connect(&pending.request, &(*handle_)->pipe, address.host.c_str(), &Stream::dialled);
      return 0;
    });
  } else if (uv_ip4_addr(address.host.c_str(), address.port, &v4) == 0) {
    connect(reinterpret_cast<const sockaddr*>(&v4));
  } else if (uv_ip6_addr(address.host.c_str(), address.port, &v6) == 0) {
    connect(reinterpret_cast<const sockaddr*>(&v6));
  } else {
    resolve(address);
  }
}

Stream::Stream(Loop& loop, uv_stream_s* listener, Events events)
    : Stream(loop, true, std::move(events)) {
  if (const int status = uv_accept(listener, &(*handle_)->stream); status != 0) {
    fail(status);
  } else {
    startReading();
  }
}

Stream::Stream(Loop& loop, Descriptor socket, Events events)
    : Stream(loop, false, std::move(events)) {
  if (const int status = uv_tcp_open(&(*handle_)->tcp, socket.get()); status != 0) {
    fail(status);
  } else {
    socket.release();
    startReading();
  }
}

Stream::~Stream() = default;

void Stream::resolve(const Address& address) {
  const auto resolved = [this, alive = lifetime_.watch()](int status, const addrinfo* found) {
    if (alive.expired()) return;
    if (status == 0) {
      connect(preferIpv4(found));
    } else {
      fail(status);
    }
  };
  const int status = Resolving::start(resolved, [&](Resolving& pending) {
    addrinfo hints{};
    hints.ai_socktype = SOCK_STREAM;
    const auto done = [](uv_getaddrinfo_t* request, int result, addrinfo* found) {
      Resolving::finish(request)->payload(result, found);
      uv_freeaddrinfo(found);
    };
    return uv_getaddrinfo((*handle_)->handle.loop, &pending.request, done, address.host.c_str(),
                          std::to_string(address.port).c_str(), &hints);
  });
  if (status != 0) fail(status);
}

void Stream::connect(const sockaddr* address) {
  const int status = Connecting::start({}, [&](Connecting& pending) {
    return uv_tcp_connect(&pending.request, &(*handle_)->tcp, address, &Stream::dialled);
  });
  if (status != 0) fail(status);
}

void Stream::dialled(uv_connect_s* request, int status) {
  const auto pending = Connecting::finish(request);
  auto* self = ownerOf<Stream>(request->handle);
  if (self == nullptr) return;
  if (status != 0) {
    self->fail(status);
    return;
  }
  self->startReading();
  self->write(std::exchange(self->unsent_, {}));
  if (const Task connected = self->events_.connected) connected();
}

void Stream::startReading() {
  connected_ = true;
  const auto onRead = [](uv_stream_t* stream, ssize_t count, const uv_buf_t* buffer) {
    auto* self = ownerOf<Stream>(stream);
    if (count < 0) {
      self->fail(static_cast<int>(count));
    } else if (count > 0) {
      const auto deliver = self->events_.data;
      deliver({buffer->base, static_cast<std::size_t>(count)});
    }
  };
  uv_read_start(&(*handle_)->stream, lendBuffer, onRead);
}

void Stream::write(std::string bytes) {
  if (!connected_) {
    unsent_ += bytes;
    return;
  }
  if (bytes.empty()) return;
  // A failed write is not reported here: the reading side sees the same fault, and only after it
  // has delivered whatever the peer sent first.
  Writing::start(std::move(bytes), [&](Writing& pending) {
    const uv_buf_t buffer =
        uv_buf_init(pending.payload.data(), static_cast<unsigned>(pending.payload.size()));
    return uv_write(&pending.request, &(*handle_)->stream, &buffer, 1,
                    [](uv_write_t* request, int /*status*/) { Writing::finish(request); });
  });
}

void Stream::finishWriting() {
  Finishing::start({}, [&](Finishing& pending) {
    return uv_shutdown(&pending.request, &(*handle_)->stream,
                       [](uv_shutdown_t* request, int /*status*/) { Finishing::finish(request); });
  });
}

std::size_t Stream::backlog() const {
  return uv_stream_get_write_queue_size(&(*handle_)->stream);
}

void Stream::fail(int status) {
  uv_read_stop(&(*handle_)->stream);
  Cause cause{Reason::Unreachable, status == UV_EOF ? "connection closed" : uv_strerror(status)};
  if (connected_) {
    cause.reason = Reason::ConnectionLost;
  } else if (status == UV_ECONNREFUSED || status == UV_ENOENT) {
    cause.reason = Reason::ConnectionRefused;
  }
  failure_.after(0ms, [closed = events_.closed, cause] { closed(cause); });
}

Result<std::unique_ptr<UnixListener>> UnixListener::open(
    Loop& loop, const std::string& path, unsigned mode,
    std::function<void(uv_stream_s*)> onConnection) {
  if (constexpr auto kLimit = sizeof(sockaddr_un::sun_path); path.size() >= kLimit) {
    return because(Reason::TooLarge, "the socket path {} is longer than {} bytes", path,
                   kLimit - 1);
  }
  auto listener = std::make_unique<UnixListener>();
  listener->onConnection_ = std::move(onConnection);
  listener->handle_ = std::make_unique<Handle>(
      listener.get(), [&](uv_any_handle& any) { uv_pipe_init(loop.raw(), &any.pipe, 0); });
  unlink(path.c_str());
  int status = uv_pipe_bind(&(*listener->handle_)->pipe, path.c_str());
  if (status == 0 && chmod(path.c_str(), mode) != 0) status = uv_translate_sys_error(errno);
  if (status == 0) {
    status = uv_listen(&(*listener->handle_)->stream, 8, [](uv_stream_t* server, int result) {
      if (result == 0) ownerOf<UnixListener>(server)->onConnection_(server);
    });
  }
  if (status != 0) {
    return because(Reason::FileUnwritable, "cannot listen on {}: {}", path, uv_strerror(status));
  }
  return listener;
}

UnixListener::~UnixListener() = default;

}  // namespace baton
