#pragma once

// Debian 12 has Catch2 2, and Debian 13 has Catch2 3.
#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#else
#define CATCH_CONFIG_DISABLE_MATCHERS
#include <catch2/catch.hpp>
#endif

#include <string>

#include "common/base/result.h"
#include "common/base/text.h"

template <>
struct Catch::StringMaker<baton::Reason> {
  static std::string convert(baton::Reason reason) { return std::string(nameOf(reason)); }
};

// Shows the whole text when it fails.
#define REQUIRE_MENTIONS(text, part)             \
  {                                              \
    const std::string& shownText = (text);       \
    INFO(shownText);                             \
    REQUIRE(baton::contains(shownText, (part))); \
  }

#define REQUIRE_OMITS(text, part)                      \
  {                                                    \
    const std::string& shownText = (text);             \
    INFO(shownText);                                   \
    REQUIRE_FALSE(baton::contains(shownText, (part))); \
  }
