#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace baton {

// Cuts a byte stream into lines.
class LineBuffer {
 public:
  void feed(std::string_view bytes) { buffer_ += bytes; }

  // The next whole line, without its newline.
  std::optional<std::string> next() {
    const auto end = buffer_.find('\n', searched_);
    searched_ = end == std::string::npos ? buffer_.size() : 0;
    if (end == std::string::npos) return std::nullopt;
    std::string line = buffer_.substr(0, end);
    buffer_.erase(0, end + 1);
    return line;
  }

  [[nodiscard]] std::size_t size() const { return buffer_.size(); }

 private:
  std::string buffer_;
  std::size_t searched_ = 0;
};

}  // namespace baton
