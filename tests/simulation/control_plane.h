#pragma once

#include <list>

#include "coordinator/service/cluster.h"
#include "tests/simulation/machine.h"

namespace baton::simulation {

// One or two real coordinators over one store with compare-and-swap, and the network between them
// and the agents.
class ControlPlane {
 public:
  ControlPlane(Stage& stage, Referee& referee, std::deque<Machine>& machines,
               const Scenario& scenario);

  void tick();

  void crash(Duration downtime);
  // A second coordinator starts while the first still thinks that it leads.
  void addRival(Duration overlap);
  // As kubectl drain does, it asks until the pod has gone.
  void drain(Machine& machine);
  void overrideQuorum();
  // The stored members.
  [[nodiscard]] std::string describe() const;

  [[nodiscard]] std::optional<ClusterStatus> status() const;
  [[nodiscard]] bool idle() const {
    return record_.ledger.formed && record_.ledger.permits.empty() && drains_.empty();
  }

  Instant storeFailsUntil;
  Instant lossyUntil;

 private:
  struct Replica final : Platform {
    explicit Replica(ControlPlane& owner);

    Status store(const std::string& name, const ClusterRecord& record) override;
    [[nodiscard]] std::optional<Pod> podOf(const std::string& name,
                                           const std::string& node) const override;
    void replace(const std::string& name, const std::string& node) override;
    void publish(const std::string& name, const std::function<ClusterStatus()>& status,
                 const std::vector<Decision>& decisions) override;

    ControlPlane& plane;
    int id;
    int version;
    bool superseded = false;
    Instant until = Instant::max();
    std::vector<std::string> permits;           // As it last read or wrote them.
    std::map<std::string, NodeState> reported;  // The newest that it has been sent.
    std::map<std::string, std::pair<int, std::int64_t>> sequences;
    Cluster cluster;
  };

  template <class T>
  struct Letter {
    Instant due;
    T content;
  };

  // An agent's connection. Reports overtake each other, because it has two; replies do not.
  struct Line {
    std::string session;
    int replica = 0;
    std::vector<Letter<std::pair<Report, std::string>>> reports;
    std::deque<Letter<std::optional<Instructions>>> replies;
    std::optional<std::string> seen;  // The digest, while a poll is open.
    Instant heardAt;
  };

  struct Drain {
    Machine* machine;
    std::string pod;
    Instant askAt;
    std::int64_t request = 0;
    int replica = 0;
  };

  Replica* replicaFor(int& id);
  [[nodiscard]] Machine& machineNamed(const std::string& name) const;
  Duration delay();
  void carryReports(Machine& machine, Line& line);
  void post(Machine& machine, Line& line);
  void deliver(Replica& replica, Report report, const std::string& pod) const;
  void plan(Replica& replica, bool platformChanged) const;
  void carryReplies(Machine& machine, Line& line);
  bool pursue(Drain& drain);

  Stage& stage_;
  Referee& referee_;
  std::deque<Machine>& machines_;
  ClusterRecord record_;
  int version_ = 0;
  std::list<Replica> replicas_;
  Instant restartAt_;
  int podChanges_ = 0;
  std::vector<Line> lines_;
  std::list<Drain> drains_;
};

}  // namespace baton::simulation
