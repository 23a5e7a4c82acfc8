#include <random>

#include "common/base/text.h"
#include "tests/support/catch.h"
#include "tests/support/cluster.h"
#include "tests/support/load.h"
#include "tests/trials/figures.h"

namespace baton::test {
namespace {

constexpr int kValueBytes = 4096;
constexpr int kBatch = 1024;
constexpr int kBatches = 256;  // 1 GiB.

// With values that do not compress.
void fill(const Node& primary, const std::string& tag) {
  std::mt19937 random(std::random_device{}());
  std::string noise(1 << 20, ' ');
  for (char& byte : noise) byte = static_cast<char>(random());
  for (int batch = 0; batch < kBatches; ++batch) {
    Command command{"MSET"};
    for (int i = 0; i < kBatch; ++i) {
      command.push_back(sprint("big:{{{}}}:{}:{}", tag, batch, i));
      command.push_back(noise.substr(random() % (noise.size() - kValueBytes), kValueBytes));
    }
    primary.call(command);
  }
}

}  // namespace

TEST_CASE("a roll of 1 GiB a shard", "[large]") {
  const bool saves = GENERATE(true, false);
  Sandbox sandbox;
  Cluster cluster(sandbox,
                  {.config = sprint("cluster-node-timeout 15000\nenable-debug-command yes\nsave {}",
                                    saves ? "86400 1" : "''")});
  for (int shard = 0; shard < 3; ++shard) fill(cluster[2 * shard], tagOf(shard, 3));
  for (const Node& node : cluster.nodes)
    eventually(
        "the data is replicated", [&] { return node.keys() == (kBatch * kBatches) + 100; }, 5min);
  cluster.awaitWhole();
  const auto digests = [&] {
    Words all;
    for (const Node& node : cluster.nodes)
      all.push_back((*ask(node.address, {}, {"DEBUG", "DIGEST"}, 2min)).text);
    return all;
  };
  const Words before = digests();
  cluster.awaitWhole();

  Load load(sandbox, cluster[0].address);
  const double took = timeOf([&] {
    cluster.useRelease("9.1");
    eventually(
        "the roll is over",
        [&] { return cluster.grants().size() == 6 && cluster.status().phase == Phase::Converged; },
        5min);
  });
  const VerifyResult result = load.finish();
  show(saves ? "Upgrading 1 GiB a shard, saved at each stop"
             : "The same with no persistence, by full syncs",
       sprint("{:.0f} s; {} writes failed, {} lost, longest gap {} ms", took / 1000, result.failed,
              result.lost, result.longestGap.count()));
  REQUIRE(result.clean());
  cluster.awaitRelease("9.1");
  REQUIRE(digests() == before);
}

}  // namespace baton::test
