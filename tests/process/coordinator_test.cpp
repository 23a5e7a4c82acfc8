#include <csignal>
#include <filesystem>
#include <random>

#include "tests/support/catch.h"
#include "tests/support/cluster.h"
#include "tests/support/load.h"
#include "tests/support/watcher.h"

namespace baton::test {
namespace {

TEST_CASE("a coordinator killed again and again never has two nodes down", "[coordinator]") {
  Sandbox sandbox;
  Cluster cluster(sandbox);
  cluster.coordinatorFlags = {"--settle", "100ms"};
  Watcher watcher(cluster);
  Load load(sandbox, cluster[0].address);
  cluster.useRelease("9.1");

  const unsigned seed = std::random_device()();
  CAPTURE(seed);
  std::mt19937 random(seed);
  int kills = 0;
  // Each life ends within 400 ms of a permit's beginning or end: before, in or after a restart.
  for (; kills < 40 && cluster.grants().size() < 6; ++kills) {
    const std::size_t logged = split(cluster.coordinatorLog(), '\n').size();
    cluster.await("it decides something", [&](const auto& now) {
      return split(cluster.coordinatorLog(), '\n').size() > logged ||
             cluster.grants().size() >= 6 || (now.phase == Phase::Converged && kills > 0);
    });
    throughout(Duration(random() % 400), "one permit at most is out",
               [&] { return cluster.status().permits.size() <= 1; });
    cluster.coordinator.reset();
    cluster.startCoordinator();
  }
  cluster.awaitRelease("9.1");
  load.requireClean();
  const auto record = watcher.finish();
  REQUIRE(kills >= 3);
  REQUIRE(record.mostDown <= 1);
  REQUIRE(record.restarts.size() == 6);
}

TEST_CASE("a permit outlives the coordinator, and no time-out frees it", "[coordinator]") {
  Sandbox sandbox;
  Cluster cluster(sandbox, {.shards = 2});
  const std::string hanging = sandbox.script(
      "hanging",
      sprint("case $1 in -*) ;; *) until [ -e {} ]; do sleep 0.05; done ;; esac\nexec {} \"$@\"",
             sandbox.path("go"), valkey("9.1")));
  for (const auto& node : cluster.nodes) node.useBinary(hanging);
  cluster.awaitPhase(Phase::Rolling, Reason::Starting);
  const std::string holder = cluster.status().permits.at(0).node;

  cluster.coordinatorFlags = {"--stall-after", "1s"};
  cluster.coordinator.reset();
  cluster.startCoordinator();
  cluster.awaitPhase(Phase::Stalled, Reason::Starting);
  REQUIRE_MENTIONS(cluster.status().why.message, holder + " holds the permit");
  throughout(2s, "no other permit is granted", [&] { return cluster.grants() == Words{holder}; });
  sandbox.write("go", "");
  cluster.awaitRelease("9.1");
}

TEST_CASE("meeting a running cluster restarts nothing and fails nothing over", "[coordinator]") {
  Sandbox sandbox;
  Cluster cluster(sandbox, {.shards = 2});
  Watcher watcher(cluster);
  REQUIRE(cluster.coordinator->stop(SIGTERM) == 0);
  std::filesystem::remove_all(sandbox.path("state"));
  for (auto& node : cluster.nodes) {
    node.agent.reset();
    node.startAgent();
  }
  cluster.startCoordinator();
  cluster.await("all have reported", [](const auto& now) { return now.nodes.size() == 4; });
  cluster.awaitWhole();
  throughout(3s, "it stays converged", [&] { return cluster.status().phase == Phase::Converged; });
  REQUIRE(watcher.finish().restarts == Words{});
  for (const auto& node : cluster.nodes) REQUIRE(node.info("cmdstat_cluster|failover").empty());
}

TEST_CASE("a missing agent holds its own cluster, and no other", "[coordinator]") {
  Sandbox sandbox;
  Cluster cluster(sandbox, {.shards = 2});
  Node other(sandbox, "other", valkey("9.0"), sandbox.write("other.conf", "bind 127.0.0.1\n"));
  other.cluster = "elsewhere";
  other.coordinatorUrl = cluster[0].coordinatorUrl;
  other.start();
  other.awaitProbe("/readyz", "Ok");

  cluster[2].agent.reset();  // Its last report is still fresh when the others ask.
  cluster.useRelease("9.1");
  other.useBinary(valkey("9.1"));
  cluster.awaitPhase(Phase::Held, Reason::ReportMissing);
  eventually("the other has rolled", [&] { return other.info("valkey_version") == "9.1.0"; });
  REQUIRE(cluster.grants().empty());
  REQUIRE_MENTIONS(cluster.baton({"pause"}).err, "name one of the clusters: elsewhere, test");

  cluster[2].startAgent();
  cluster.awaitRelease("9.1");
}

TEST_CASE("nothing is announced while the ledger cannot be stored", "[coordinator]") {
  Sandbox sandbox;
  Cluster cluster(sandbox, {.shards = 1});
  Watcher watcher(cluster);
  std::filesystem::create_directory(sandbox.path("state/test.ledger.json.tmp"));
  cluster.useRelease("9.1");
  cluster.awaitPhase(Phase::Stalled, Reason::FileUnwritable);
  throughout(1s, "it stays stalled", [&] { return cluster.status().phase == Phase::Stalled; });
  REQUIRE(watcher.finish().restarts == Words{});
  std::filesystem::remove(sandbox.path("state/test.ledger.json.tmp"));
  cluster.awaitRelease("9.1");
}

TEST_CASE("a damaged ledger is an error and is left as it is", "[coordinator][input]") {
  Sandbox sandbox;
  const std::string good = *readFile(sourcePath("tests/formats/ledger-1.json"), 65536);
  const auto with = [&](const std::string& from, const std::string& to) {
    return std::string(good).replace(good.find(from), from.size(), to);
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "not valid JSON"},
      {good.substr(0, good.size() / 2), "not valid JSON"},
      {"{}", "format is missing"},
      {with("\"format\": 1", "\"format\": 9"), "it has format 9"},
      {with("\"permits\"", "\"permots\""), "ledger.permits is missing"},
      {with("\"node\": \"node-1\"", "\"node\": \"node-7\""), "the permit of 'node-7'"},
  };
  for (const auto& [content, cause] : cases) {
    const std::string path = sandbox.write("state/test.ledger.json", content);
    const auto result =
        run(sandbox, {program("baton-coordinator"), "--state-dir", sandbox.path("state"),
                      "--listen", sprint("127.0.0.1:{}", sandbox.port())});
    REQUIRE(result.status == 1);
    REQUIRE_MENTIONS(result.err, "LedgerDamaged: cannot use the ledger " + path);
    REQUIRE_MENTIONS(result.err, cause);
    REQUIRE(sandbox.read("state/test.ledger.json") == content);
  }
}

}  // namespace
}  // namespace baton::test
