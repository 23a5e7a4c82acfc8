#pragma once

#include "tests/support/cluster.h"

namespace baton::test {

// Gives each node a network namespace on one bridge, and each node and the coordinator a small disk
// of its own. It needs network and mount namespaces to itself, which scripts/soak makes.
class Testbed {
 public:
  explicit Testbed(Sandbox& sandbox);
  ~Testbed();

  // For ClusterShape.
  void prepare(Cluster& cluster);
  void house(Node& node);

  void setCutOff(const Node& node, bool cutOff) const;
  // `name` is a node's, or "state".
  void setDiskFull(const std::string& name, bool full) const;

 private:
  void shell(const std::string& command) const;
  void mountDisk(const std::string& name);

  Sandbox& sandbox_;
  Words disks_;
  std::deque<Process> holders_;  // Of the namespaces.
};

}  // namespace baton::test
