#include "common/http/request_reader.h"

#include "common/base/text.h"

namespace baton::http {
namespace {

RequestReader& readerOf(http_parser* parser) {
  return *static_cast<RequestReader*>(parser->data);
}

std::string decodePath(std::string_view target) {
  const std::string_view path = cut(target, '?').first;
  std::string decoded;
  for (std::size_t i = 0; i < path.size(); ++i) {
    const auto byte = path[i] == '%' && i + 2 < path.size()
                          ? fromHex(lowercase(path.substr(i + 1, 2)))
                          : std::nullopt;
    decoded += byte ? byte->front() : path[i];
    i += byte ? 2U : 0U;
  }
  return decoded;
}

}  // namespace

RequestReader::RequestReader() {
  http_parser_init(&parser_, HTTP_REQUEST);
}

const http_parser_settings& RequestReader::settings() {
  static const http_parser_settings kSettings{
      .on_url =
          [](http_parser* parser, const char* at, std::size_t length) {
            readerOf(parser).request.path.append(at, length);
            return 0;
          },
      .on_header_field =
          [](http_parser* parser, const char* at, std::size_t length) {
            readerOf(parser).endHeader();
            readerOf(parser).field_.append(at, length);
            return 0;
          },
      .on_header_value =
          [](http_parser* parser, const char* at, std::size_t length) {
            readerOf(parser).inValue_ = true;
            readerOf(parser).value_.append(at, length);
            return 0;
          },
      .on_headers_complete =
          [](http_parser* parser) {
            RequestReader& self = readerOf(parser);
            self.endHeader();
            self.headersRead_ = true;
            self.request.method = http_method_str(static_cast<http_method>(parser->method));
            self.request.path = decodePath(self.request.path);
            return 0;
          },
      .on_body =
          [](http_parser* parser, const char* at, std::size_t length) {
            RequestReader& self = readerOf(parser);
            self.tooLarge = self.request.body.size() + length > kMaxBodyBytes;
            if (!self.tooLarge) self.request.body.append(at, length);
            return self.tooLarge ? 1 : 0;
          },
      .on_message_complete =
          [](http_parser* parser) {
            readerOf(parser).complete_ = true;
            readerOf(parser).keepAlive = http_should_keep_alive(parser) != 0;
            http_parser_pause(parser, 1);
            return 0;
          }};
  return kSettings;
}

void RequestReader::endHeader() {
  if (!std::exchange(inValue_, false)) return;
  const std::string name = lowercase(field_);
  if (name == "authorization") request.bearerToken = bearerTokenIn(trim(value_));
  if (name == "content-type") request.contentType = value_;
  hasOrigin = hasOrigin || name == "origin";
  expects_ = expects_ || name == "expect";
  field_.clear();
  value_.clear();
}

bool RequestReader::feed(std::string_view bytes) {
  if (bytes.empty()) return false;  // The parser would take that for the end of the connection.
  parser_.data = this;
  const std::size_t taken = http_parser_execute(&parser_, &settings(), bytes.data(), bytes.size());
  // A client that pipelines has to send the rest again, on another connection.
  if (taken < bytes.size()) keepAlive = false;
  malformed = !complete_ && !tooLarge && HTTP_PARSER_ERRNO(&parser_) != HPE_OK;
  return complete_ || tooLarge || malformed;
}

}  // namespace baton::http
