#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/base/text.h"

namespace baton {

// A password of any bytes. It has no formatter, so it cannot slip into a message. Its text form
// is hex, for the private socket between the launcher and the agent.
struct Secret {
  std::string bytes;

  static std::optional<Secret> parse(std::string_view hex) {
    auto decoded = fromHex(hex);
    if (!decoded) return std::nullopt;
    return Secret{std::move(*decoded)};
  }
  [[nodiscard]] std::string text() const { return toHex(bytes); }

  bool operator==(const Secret&) const = default;
};

}  // namespace baton
