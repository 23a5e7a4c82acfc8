#pragma once

#include <map>
#include <mutex>
#include <thread>

#include "tests/support/cluster.h"

namespace baton::test {

// Watches the servers themselves, without asking Baton, at the addresses that they have now.
class Watcher {
 public:
  explicit Watcher(const Cluster& cluster);

  void follow(const Node& node);

  struct Record {
    int mostDown = 0;  // At one time, where a replica that is not back in sync is still down.
    Words restarts;    // In order.
    Words harm;        // Commands that reached a node with keys and could have cost it them.
  };

  Record finish();

 private:
  struct Target {
    Address address;
    Access access;
    std::string runId;
    bool recovering = false;
    bool hadKeys = false;
    std::map<std::string, std::string> counts;
  };

  void sample();
  bool isDown(const std::string& name, Target& target);

  std::mutex mutex_;
  std::map<std::string, Target> targets_;
  Record record_;
  std::jthread thread_;
};

}  // namespace baton::test
