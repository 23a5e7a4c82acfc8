#include "common/base/address.h"

#include <arpa/inet.h>

#include "common/base/format.h"
#include "common/base/text.h"

namespace baton {

std::optional<Address> Address::parse(std::string_view text) {
  const auto colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const auto port = parseNumber<std::uint16_t>(text.substr(colon + 1));
  if (!port) return std::nullopt;
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return Address{std::string(host), *port};
}

std::string Address::text() const {
  return contains(host, ":") ? sprint("[{}]:{}", host, port) : sprint("{}:{}", host, port);
}

bool Address::isLoopback() const {
  in_addr v4{};
  if (inet_pton(AF_INET, host.c_str(), &v4) == 1) return host.starts_with("127.");
  return host == "::1" || host == "localhost";
}

}  // namespace baton
