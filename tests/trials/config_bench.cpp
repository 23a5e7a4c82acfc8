#include "tests/kubernetes/pod_cluster.h"
#include "tests/support/catch.h"
#include "tests/support/cluster.h"
#include "tests/trials/figures.h"

namespace baton::test {

TEST_CASE("rendering a config, and applying it live", "[bench][config]") {
  Sandbox sandbox;
  const int runs = numberFrom("BATON_RUNS", 9);
  const auto render = [&](const std::string& what, const std::string& text) {
    const Words command{program("baton-launcher"), "render", "--", valkey("9.0"),
                        sandbox.write("big.conf", text)};
    Samples times;
    for (int i = 0; i < runs; ++i)
      times.add(timeOf([&] { REQUIRE(run(sandbox, command).status == 0); }));
    show("Rendering " + what, times.text("ms"));
  };
  for (const int lines : {3'000, 30'000}) {
    std::string text;
    for (int i = 1; i <= lines / 3; ++i)
      text += sprint("maxmemory {0}Mi\nprimaryauth \"p {0}\"\nhz 10\n", i);
    render(sprint("{} lines, a third of them mended", lines), text);
  }
  std::string users;
  for (int i = 0; i < 10'000; ++i) users += sprint("user u{0} on >p{0} ~* +get\n", i);
  render("10000 user lines", users);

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

TEST_CASE("applying an edit of a ConfigMap live", "[configmap]") {
  const Sandbox sandbox;
  const PodCluster cluster(sandbox, {.shards = 3});
  const auto pods = cluster.pods();
  Samples times;
  for (int i = 0; i < numberFrom("BATON_RUNS", 9); ++i) {
    const std::string value = std::to_string(20 + i);
    cluster.writeConfig(sprint("hz {}\n", value));
    times.add(timeOf([&] {
      for (const auto& pod : pods)
        eventually("the value is live",
                   [&] { return cluster.info(pod, "configured_hz") == value; });
    }));
  }
  show("From kubectl's return until the value is live on six pods", times.text("ms"));
}

}  // namespace baton::test
