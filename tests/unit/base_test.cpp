#include "common/base/address.h"
#include "common/base/metrics.h"
#include "common/http/client.h"
#include "common/protocol/instructions.h"
#include "tests/support/catch.h"
#include "tests/support/sandbox.h"

namespace baton::test {
namespace {

TEST_CASE("durations need a unit and a sane size", "[base]") {
  REQUIRE(parseDuration("250ms") == 250ms);
  REQUIRE(parseDuration("1.5s") == 1500ms);
  REQUIRE(parseDuration("2m") == 2min);
  REQUIRE(parseDuration("0") == 0ms);
  for (const auto* bad : {"5", "", "s", "-1s", "1e99h", "nans", "5 s"})
    REQUIRE_FALSE(parseDuration(bad));
  REQUIRE(formatDuration(90s) == "90s");
  REQUIRE(formatDuration(10min) == "10m");
}

TEST_CASE("addresses and URLs take IPv6", "[base]") {
  REQUIRE(Address::parse("[::1]:7379") == Address{"::1", 7379});
  REQUIRE(Address::parse("::1:7379") == Address{"::1", 7379});
  REQUIRE(Address{"::1", 1}.text() == "[::1]:1");
  REQUIRE_FALSE(Address::parse("host:65536"));
  REQUIRE(Address{"127.8.0.1"}.isLoopback());
  REQUIRE_FALSE(Address{"127.example.com"}.isLoopback());
  REQUIRE(http::Origin::parse("https://[::1]/").value_or(http::Origin{}).text() ==
          "https://[::1]:443");
  REQUIRE_FALSE(http::Origin::parse("http://user:password@host"));
}

TEST_CASE("any text stays text in JSON, metrics and logs", "[base]") {
  const std::string hostile = "a\"b\\\n\xff\x1b";
  REQUIRE(json::encode(hostile) == "\"a\\\"b\\\\\\n\xEF\xBF\xBD\\u001B\"");
  REQUIRE(printable(hostile) == "a\"b\\\\x0a\xEF\xBF\xBD\\x1b");
  REQUIRE(MetricsPage().gauge("m", "Help.").sample(2, {{"label", "a\"b\\\n"}}).text() ==
          "# HELP m Help.\n# TYPE m gauge\nm{label=\"a\\\"b\\\\\\n\"} 2\n");
}

TEST_CASE("JSON from a newer release is read as far as it is understood", "[base]") {
  const auto instructions = json::decode<Instructions>(
      R"({"digest":"d","novelty":[1],"orders":[{"kind":"levitate","executor":"","why":{"reason":"New"}}]})");
  REQUIRE(instructions);
  REQUIRE(instructions->orders.at(0).kind == Order::Kind::Unknown);
  REQUIRE(instructions->orders.at(0).why.reason == Reason::Unknown);
}

TEST_CASE("a JSON fault names its place", "[base]") {
  const auto fault = [](std::string_view text) {
    return json::decode<Instructions>(text).error().message;
  };
  REQUIRE(fault("{}") == "digest is missing");
  REQUIRE(
      fault(
          R"({"digest":"","orders":[{"kind":"meet","executor":"","target":{"id":"","busPort":70000}}]})") ==
      "orders[0].target.busPort must be a whole number in range");
  REQUIRE(fault(std::string("{}\0x", 4)) == "not valid JSON: it holds a NUL byte");
}

TEST_CASE("every reason is documented", "[base]") {
  const auto page = readFile(sourcePath("docs/reasons.md"), 1U << 20U);
  REQUIRE(page);
  for (const auto name : namesOf(Reason{})) {
    CAPTURE(name);
    CHECK(contains(*page, sprint("| `{}` |", name)));
  }
}

}  // namespace
}  // namespace baton::test
