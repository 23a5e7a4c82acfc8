#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "common/base/address.h"
#include "common/base/files.h"
#include "common/base/result.h"
#include "common/loop/loop.h"

struct uv_connect_s;
struct uv_stream_s;
struct sockaddr;

namespace baton {

// A TCP or unix-socket connection. No event fires from inside a call to it, or after `closed`.
class Stream {
 public:
  struct Events {
    Task connected;  // Optional, and only for a stream that dials.
    std::function<void(std::string_view)> data;
    // ConnectionRefused or Unreachable before it connected, ConnectionLost afterwards.
    std::function<void(const Cause&)> closed;
  };

  // Dials. A host that is not a literal address is resolved first.
  Stream(Loop& loop, const Address& address, Events events);
  // Accepts the connection that is waiting on a unix socket.
  Stream(Loop& loop, uv_stream_s* listener, Events events);
  // Takes over a connected TCP socket.
  Stream(Loop& loop, Descriptor socket, Events events);
  ~Stream();

  // What is written before the connection is up is sent once it is.
  void write(std::string bytes);
  // The peer sees the end once it has read all that was written.
  void finishWriting();
  // Bytes that were written, and that the kernel has not taken yet.
  [[nodiscard]] std::size_t backlog() const;

  [[nodiscard]] bool connected() const { return connected_; }

 private:
  Stream(Loop& loop, bool unixSocket, Events events);

  void resolve(const Address& address);
  void connect(const sockaddr* address);
  static void dialled(uv_connect_s* request, int status);
  void startReading();
  void fail(int status);

  Events events_;
  std::unique_ptr<Handle> handle_;
  Timer failure_;
  std::string unsent_;
  bool connected_ = false;
  Lifetime lifetime_;
};

class UnixListener {
 public:
  // Replaces a socket file that is already there; the caller holds the folder's lock.
  static Result<std::unique_ptr<UnixListener>> open(Loop& loop, const std::string& path,
                                                    unsigned mode,
                                                    std::function<void(uv_stream_s*)> onConnection);
  ~UnixListener();

 private:
  std::function<void(uv_stream_s*)> onConnection_;
  std::unique_ptr<Handle> handle_;
};

}  // namespace baton
