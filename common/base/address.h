#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace baton {

// A TCP endpoint, or a unix socket when the host is an absolute path. The host may be unknown.
struct Address {
  std::string host;
  std::uint16_t port = 0;

  // "HOST:PORT" or "[IPV6]:PORT". Without brackets the last colon counts, as in CLUSTER NODES.
  static std::optional<Address> parse(std::string_view text);
  [[nodiscard]] std::string text() const;

  [[nodiscard]] bool isUnix() const { return host.starts_with('/'); }
  [[nodiscard]] bool isLoopback() const;

  auto operator<=>(const Address&) const = default;
};

}  // namespace baton
