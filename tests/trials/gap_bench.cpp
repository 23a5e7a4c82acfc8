#include <csignal>

#include "tests/support/catch.h"
#include "tests/support/cluster.h"
#include "tests/support/load.h"
#include "tests/trials/figures.h"
#include "tests/trials/plain_cluster.h"

namespace baton::test {
namespace {

struct Method {
  std::string name;
  Samples gaps;
  std::int64_t failed = 0;
  std::int64_t lost = 0;

  // Each shard gets a write every 2 ms.
  void measure(const Sandbox& sandbox, const Address& seed,
               const std::function<void()>& disruption) {
    Load load(sandbox, seed, {}, {"BATON_RATE=1500"});
    disruption();
    const VerifyResult result = load.finish();
    gaps.add(result.longestGap);
    failed += result.failed;
    lost += result.lost;
  }

  void report() const {
    show(name, sprint("{}; {} writes failed, {} lost", gaps.text("ms"), failed, lost));
  }
};

Node& primaryOf(Cluster& cluster, int shard) {
  return cluster[2 * shard].isPrimary() ? cluster[2 * shard] : cluster[(2 * shard) + 1];
}

// Ends the shard's primary with the signal, and starts it again once its replica has taken over.
void endPlainPrimary(const Sandbox& sandbox, PlainCluster& plain, int shard, int signal,
                     Method& method) {
  auto& primary = plain.primaryOf(shard);
  const auto& replica = plain.replicaOf(shard);
  method.measure(sandbox, replica.address, [&] {
    primary.process->stop(signal);
    eventually("the replica has taken over", [&] { return replica.info("role") == "master"; });
    const std::string before = replica.info("master_repl_offset");
    eventually("it takes writes", [&] { return replica.info("master_repl_offset") != before; });
  });
  plain.start(primary, "9.0");
  plain.awaitWhole();
}

}  // namespace

TEST_CASE("the write gap when a primary gets SIGTERM", "[bench][stop]") {
  Sandbox sandbox;
  Cluster cluster(sandbox);
  PlainCluster plain(sandbox);
  Method baton{"SIGTERM, with Baton"};
  Method builtIn{"SIGTERM, with shutdown-on-sigterm failover"};
  Method bare{"A bare CLUSTER FAILOVER"};
  for (int run = 0; run < numberFrom("BATON_RUNS", 100); ++run) {
    const int shard = run % PlainCluster::kShards;
    Node& primary = primaryOf(cluster, shard);
    baton.measure(sandbox, primary.address, [&] { primary.launcher->stop(SIGTERM); });
    primary.startLauncher();
    cluster.awaitWhole();

    bare.measure(sandbox, plain.servers[0].address,
                 [&] { plain.failOver((shard + 1) % PlainCluster::kShards); });
    plain.awaitWhole();
    endPlainPrimary(sandbox, plain, shard, SIGTERM, builtIn);
  }
  for (const Method* method : {&baton, &builtIn, &bare}) method->report();
  showTarget("Baton's failed and lost writes", static_cast<double>(baton.failed + baton.lost), 0);
  showTarget("Baton / shutdown-on-sigterm failover", baton.gaps.median() / builtIn.gaps.median(),
             0.2);
  showTarget("Baton / CLUSTER FAILOVER", baton.gaps.median() / bare.gaps.median(), 1.25);
  showTarget("Baton, in ms", baton.gaps.median(), 20);
}

TEST_CASE("the write gap when a primary's process is killed", "[bench][kill]") {
  Sandbox sandbox;
  Cluster cluster(sandbox);
  PlainCluster plain(sandbox);
  Method baton{"SIGKILL, with Baton"};
  Method own{"SIGKILL, with Valkey's own failover"};
  for (int run = 0; run < numberFrom("BATON_RUNS", 15); ++run) {
    const int shard = run % PlainCluster::kShards;
    Node& primary = primaryOf(cluster, shard);
    baton.measure(sandbox, primary.address, [&] {
      primary.signalServer(SIGKILL);
      primary.launcher->wait();
      primary.startLauncher();
      cluster.awaitWhole();
    });
    endPlainPrimary(sandbox, plain, shard, SIGKILL, own);
  }
  baton.report();
  own.report();
  showTarget("Baton / Valkey's own", baton.gaps.median() / own.gaps.median(), 0.1);
}

}  // namespace baton::test
