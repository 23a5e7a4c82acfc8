#pragma once

#include <fmt/core.h>

#include <string>

namespace baton {

// Defined in log.cpp, the one file that compiles the formatting library's implementation. That
// keeps every other file light and lets the launcher link statically.
std::string formatArguments(fmt::string_view pattern, fmt::format_args arguments);

template <class... Args>
std::string sprint(fmt::format_string<const Args&...> pattern, const Args&... args) {
  return formatArguments(pattern, fmt::make_format_args(args...));
}

}  // namespace baton
