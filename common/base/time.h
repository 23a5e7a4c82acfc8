#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace baton {

using namespace std::chrono_literals;

using Duration = std::chrono::milliseconds;

// Deadlines and ages use the monotonic clock. The wall clock is only for what is stored or shown.
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;
using WallTime = std::chrono::time_point<std::chrono::system_clock, Duration>;

Instant monotonicNow();
WallTime wallNow();

// "250ms", "1.5s", "10m" or "2h". The unit is required, except for "0".
std::optional<Duration> parseDuration(std::string_view text);
std::string formatDuration(Duration duration);

// RFC 3339 in UTC, to the second.
std::string formatTime(WallTime time);
std::optional<WallTime> parseTime(std::string_view text);

}  // namespace baton
