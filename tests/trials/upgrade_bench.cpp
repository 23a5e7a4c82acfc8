#include <csignal>

#include "tests/kubernetes/operated.h"
#include "tests/support/cluster.h"
#include "tests/trials/figures.h"
#include "tests/trials/latency_plot.h"
#include "tests/trials/plain_cluster.h"

namespace baton::test {
namespace {

void restartOn(PlainCluster& plain, PlainCluster::Server& server, const std::string& release) {
  server.process->stop(SIGTERM);
  plain.start(server, release);
  eventually("it is back in sync", [&] {
    return server.info("master_link_status") == "up" || server.info("connected_slaves") == "1";
  });
}

// Baton's steps, with no look at anything but what the next step needs, unless it is `patient`.
void rollByScript(PlainCluster& plain, const std::string& release, bool patient) {
  const auto restart = [&](PlainCluster::Server& server) {
    restartOn(plain, server, release);
    if (patient) plain.awaitWhole();
  };
  for (int shard = 0; shard < PlainCluster::kShards; ++shard) restart(plain.replicaOf(shard));
  for (int shard = 0; shard < PlainCluster::kShards; ++shard) {
    auto& primary = plain.primaryOf(shard);
    plain.failOver(shard);
    std::string redirects;
    Instant quietSince = monotonicNow();
    eventually("its clients have gone", [&] {
      const std::string now = primary.info("errorstat_MOVED");
      if (std::exchange(redirects, now) != now) quietSince = monotonicNow();
      return monotonicNow() - quietSince >= 200ms;
    });
    restart(primary);
  }
}

void rollByBaton(const Cluster& cluster, const std::string& release) {
  cluster.useRelease(release);
  cluster.await("the roll is over", [&](const ClusterStatus& now) {
    return now.phase == Phase::Converged &&
           std::all_of(now.nodes.begin(), now.nodes.end(), [&](const NodeStatus& node) {
             return node.workload.version.text().starts_with(release);
           });
  });
}

}  // namespace

TEST_CASE("upgrading six nodes on a host", "[bench][upgrade]") {
  Sandbox sandbox;
  Cluster cluster(sandbox);
  PlainCluster plain(sandbox);
  Samples baton;
  Samples script;
  Samples patient;
  for (int run = 0; run < numberFrom("BATON_RUNS", 11); ++run) {
    const std::string release = run % 2 == 0 ? "9.1" : "9.0";
    Load first(sandbox, cluster[0].address);
    baton.add(timeOf([&] { rollByBaton(cluster, release); }));
    first.requireClean();
    Load second(sandbox, plain.servers[0].address);
    script.add(timeOf([&] { rollByScript(plain, release, false); }));
    plain.awaitWhole();
    patient.add(timeOf([&] { rollByScript(plain, release, true); }));
    second.finish();
    plain.awaitWhole();
  }
  show("Upgrading six nodes, with Baton", baton.text("ms"));
  show("The same steps, by a script with no checks", script.text("ms"));
  show("That script, waiting for every link after each restart", patient.text("ms"));
  showTarget("Baton / the script", baton.median() / script.median(), 1.5);
}

TEST_CASE("write latency through a roll", "[bench][plot]") {
  Sandbox sandbox;
  Cluster cluster(sandbox);
  PlainCluster plain(sandbox);
  const Trace with =
      traceWrites("With Baton", cluster[0].address, [&] { rollByBaton(cluster, "9.1"); });
  const Trace without = traceWrites(
      "Without: SIGTERM to each node in turn, with shutdown-on-sigterm failover",
      plain.servers[0].address, [&] {
        for (auto server = plain.servers.rbegin(); server != plain.servers.rend(); ++server) {
          restartOn(plain, *server, "9.1");
          plain.awaitWhole();
        }
      });
  REQUIRE(writeFileAtomically(program("latency.svg"), plot({with, without})));
  show("Write latency through a roll", "build/latency.svg");
}

TEST_CASE("upgrading six pods on Kubernetes", "[pods]") {
  std::map<bool, Samples> times;
  std::map<bool, std::int64_t> failed;
  std::map<bool, std::int64_t> lost;
  for (const bool withBaton : {true, false}) {
    const Sandbox sandbox;
    // The operator's own probes need a shell.
    Operated operated(sandbox, 3, "", {.withBaton = withBaton, .image = "valkey-scripted:9.0.3"});
    for (int run = 0; run < numberFrom("BATON_RUNS", 3); ++run) {
      const std::string image = run % 2 == 0 ? "valkey-scripted:9.1.0" : "valkey-scripted:9.0.3";
      Load load = operated.load();
      times[withBaton].add(timeOf([&] {
                             operated.edit(sprint(R"({{"image":"{}"}})", image));
                             operated.awaitReady(image);
                           }) /
                           1000);
      const VerifyResult result = load.finish();
      failed[withBaton] += result.failed;
      lost[withBaton] += result.lost;
    }
    operated.requireDeletion();
    show(withBaton ? "Upgrading six pods, valkey-operator with Baton" : "valkey-operator alone",
         sprint("{}; {} writes failed, {} lost", times[withBaton].text("s"), failed[withBaton],
                lost[withBaton]));
  }
  showTarget("With Baton / alone", times[true].median() / times[false].median(), 0.5);
}

}  // namespace baton::test
