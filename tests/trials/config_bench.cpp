#include "tests/support/catch.h"
#include "tests/support/cluster.h"
#include "tests/trials/figures.h"

namespace baton::test {

TEST_CASE("rendering a config, and applying it live", "[bench][config]") {
  Sandbox sandbox;
  const int runs = numberFrom("BATON_RUNS", 9);
  for (const int lines : {3'000, 30'000}) {
    std::string text;
    for (int i = 1; i <= lines / 3; ++i)
      text += sprint("maxmemory {0}Mi\nprimaryauth \"p {0}\"\nhz 10\n", i);
    const Words command{program("baton-launcher"), "render", "--", valkey("9.0"),
                        sandbox.write("big.conf", text)};
    Samples times;
    for (int i = 0; i < runs; ++i)
      times.add(timeOf([&] { REQUIRE(run(sandbox, command).status == 0); }));
    show(sprint("Rendering {} lines, a third of them mended", lines), times.text("ms"));
  }

  Cluster cluster(sandbox);
  Samples times;
  for (int i = 0; i < runs; ++i) {
    const std::string value = std::to_string(20 + i);
    cluster.addConfig("hz " + value);
    times.add(timeOf([&] {
      eventually("the value is live", [&] { return cluster[0].setting("hz") == value; });
    }));
  }
  show("From an edit until the value is live", times.text("ms"));
}

}  // namespace baton::test
