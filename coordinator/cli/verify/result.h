#pragma once

#include <cstdint>
#include <optional>

#include "common/base/result.h"
#include "common/base/time.h"

namespace baton {

struct VerifyResult {
  std::int64_t acknowledged = 0;
  std::int64_t failed = 0;
  std::int64_t lost = 0;       // Acknowledged, and missing or different afterwards.
  std::int64_t unchecked = 0;  // Acknowledged, and unreadable afterwards.
  Duration longestGap{};       // Between two acknowledgements of one shard.
  Duration duration{};
  std::optional<Cause> firstFailure;

  [[nodiscard]] bool clean() const {
    return acknowledged > 0 && failed == 0 && lost == 0 && unchecked == 0;
  }

  static void fields(auto& self, auto& field) {
    field.required("acknowledged", self.acknowledged);
    field.required("failed", self.failed);
    field.required("lost", self.lost);
    field.required("unchecked", self.unchecked);
    field.required("longestGapMs", self.longestGap);
    field.required("durationMs", self.duration);
    field("firstFailure", self.firstFailure);
  }
};

}  // namespace baton
