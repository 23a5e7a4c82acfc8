#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace baton {

// A Valkey release. 0.0.0 stands for unknown.
struct Version {
  int major = 0;
  int minor = 0;
  int patch = 0;

  // "9.1.0"; a suffix such as "-rc1" is dropped.
  static std::optional<Version> parse(std::string_view text);
  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool known() const { return major != 0; }

  auto operator<=>(const Version&) const = default;
};

// The newest RDB format that a release reads, if it is a release that Baton knows.
std::optional<int> newestRdbFormat(Version version);

// False only where a full sync is known to fail.
bool canSyncFrom(Version replica, Version primary);

}  // namespace baton
