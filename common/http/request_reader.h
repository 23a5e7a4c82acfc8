#pragma once

#include <http_parser.h>

#include "common/http/routing.h"

namespace baton::http {

// Reads one request from a connection's bytes, as they come.
class RequestReader {
 public:
  RequestReader();

  // Whether the request is complete, or beyond saving. It takes nothing after that.
  bool feed(std::string_view bytes);
  // Once for a client that holds its body back until it is told to send it.
  bool takeExpectation() { return headersRead_ && std::exchange(expects_, false); }
  [[nodiscard]] std::size_t size() const {
    return request.path.size() + request.body.size() + request.bearerToken.size() +
           request.contentType.size() + field_.size() + value_.size();
  }

  Request request;
  bool hasOrigin = false;
  bool keepAlive = false;
  bool malformed = false;
  bool tooLarge = false;

 private:
  static const http_parser_settings& settings();
  void endHeader();

  http_parser parser_{};
  std::string field_;
  std::string value_;
  bool inValue_ = false;
  bool headersRead_ = false;
  bool expects_ = false;
  bool complete_ = false;
};

}  // namespace baton::http
