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

// These show the whole text when they fail.
#define BATON_REQUIRE_CONTAINS(text, part, expected)       \
  [&](const std::string& shown) {                          \
    INFO(shown);                                           \
    REQUIRE(baton::contains(shown, (part)) == (expected)); \
  }(text)
#define REQUIRE_MENTIONS(text, part) BATON_REQUIRE_CONTAINS(text, part, true)
#define REQUIRE_OMITS(text, part) BATON_REQUIRE_CONTAINS(text, part, false)
