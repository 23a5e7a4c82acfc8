#include "common/valkey/version.h"

#include "common/base/format.h"
#include "common/base/text.h"

namespace baton {

std::optional<Version> Version::parse(std::string_view text) {
  const auto parts = split(cut(text, '-').first, '.');
  if (parts.size() != 3) return std::nullopt;
  const auto first = parseNumber<int>(parts[0]);
  const auto second = parseNumber<int>(parts[1]);
  const auto third = parseNumber<int>(parts[2]);
  if (!first || !second || !third) return std::nullopt;
  return Version{*first, *second, *third};
}

std::string Version::text() const {
  return sprint("{}.{}.{}", major, minor, patch);
}

std::optional<int> newestRdbFormat(Version version) {
  if (version < Version{7, 2} || version >= Version{9, 2}) return std::nullopt;
  return version.major < 9 ? 11 : 80;
}

bool canSyncFrom(Version replica, Version primary) {
  // From 9.1 on, a primary writes the format that its replica reads.
  if (primary >= Version{9, 1}) return true;
  const auto reads = newestRdbFormat(replica);
  const auto sends = newestRdbFormat(primary);
  return !reads || !sends || *reads >= *sends;
}

}  // namespace baton
