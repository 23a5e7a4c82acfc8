#include "tests/support/watcher.h"

#include "common/base/text.h"

namespace baton::test {
namespace {

// The server counts every call that it gets, from anyone, also those that it rejects.
bool isHarmful(std::string_view statistic) {
  return statistic.starts_with("cmdstat_flush") || statistic == "cmdstat_cluster|reset" ||
         (statistic.starts_with("cmdstat_cluster|") && !statistic.ends_with("|slots") &&
          contains(statistic, "slot")) ||
         statistic == "cmdstat_cluster|replicate";
}

}  // namespace

Watcher::Watcher(const Cluster& cluster) {
  for (const auto& node : cluster.nodes) follow(node);
  sample();
  thread_ = std::jthread([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      sample();
      std::this_thread::sleep_for(15ms);
    }
  });
}

void Watcher::follow(const Node& node) {
  const std::scoped_lock lock(mutex_);
  targets_[node.name].address = node.address;
  targets_[node.name].access = node.access;
}

void Watcher::sample() {
  const std::scoped_lock lock(mutex_);
  Words down;
  for (auto& [name, target] : targets_) {
    if (isDown(name, target)) down.push_back(name);
  }
  // The nodes are not read at one instant, so the first may have come back before the last went.
  if (down.size() > 1) {
    std::erase_if(down, [&](const auto& name) { return !isDown(name, targets_[name]); });
  }
  record_.mostDown = std::max(record_.mostDown, static_cast<int>(down.size()));
}

bool Watcher::isDown(const std::string& name, Target& target) {
  const auto info = ask(target.address, target.access,
                        {"INFO", "server", "replication", "commandstats", "keyspace"}, 2s);
  const std::string runId = infoField(info, "run_id");
  if (runId.empty()) return true;
  if (runId != target.runId) {
    if (!target.runId.empty()) record_.restarts.push_back(name);
    target = {target.address, target.access, runId, !target.runId.empty()};
  }
  for (const auto line : split(info->text, '\n')) {
    const auto [statistic, value] = cut(trim(line), ':');
    if (!isHarmful(statistic)) continue;
    const bool called = std::exchange(target.counts[std::string(statistic)], value) != value;
    if (called && target.hadKeys) record_.harm.push_back(sprint("{} on {}", statistic, name));
  }
  target.hadKeys = !infoField(info, "db0").empty();
  if (infoField(info, "master_link_status") != "down") target.recovering = false;
  return target.recovering;
}

Watcher::Record Watcher::finish() {
  thread_ = {};
  sample();
  return record_;
}

}  // namespace baton::test
