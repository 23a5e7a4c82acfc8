#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/result.h"

struct redisReader;

namespace baton {

using Command = std::vector<std::string>;

struct Reply {
  enum class Kind : std::uint8_t { Nil, Text, Error, Integer, Array };

  Kind kind = Kind::Nil;
  std::string text;
  std::int64_t integer = 0;
  std::vector<Reply> elements;

  [[nodiscard]] bool isError() const { return kind == Kind::Error; }
};

// What an error reply to the command `name` means. It leaves out whatever the server echoes.
Cause refusalOf(std::string_view name, const Reply& reply);

std::string encodeCommand(const Command& command);

// hiredis's reader, with bounds on what a peer can make it allocate.
class ReplyReader {
 public:
  static constexpr std::size_t kMaxReplyBytes = 64 << 20;

  ReplyReader();

  // The replies that these bytes complete. After a BadReply the reader is of no further use.
  Result<std::vector<Reply>> feed(std::string_view bytes);

 private:
  std::unique_ptr<redisReader, void (*)(redisReader*)> reader_;
  std::size_t unanswered_ = 0;
};

}  // namespace baton
