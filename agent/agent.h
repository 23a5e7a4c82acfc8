#pragma once

#include <optional>
#include <string>

#include "agent/duties/departure.h"
#include "agent/duties/guardian.h"
#include "agent/duties/order_desk.h"
#include "agent/io/coordinator_link.h"
#include "agent/snapshot.h"

namespace baton {

struct AgentOptions {
  std::string runDir;
  std::optional<Endpoint> unrendered;
  Report identity;
  http::ClientOptions coordinator;
  LoginFlags login;
  DepartureOptions departure;
};

// Joins the parts. Whatever happens leads to reconcile(), which hands each duty the current state
// and publishes the result. Everything here belongs to the loop's thread.
class Agent {
 public:
  Agent(Loop& loop, const AgentOptions& options, SnapshotBoard& board);

 private:
  void onLauncherChange();
  void onInstructions(Result<Instructions> reply);
  void reconcileSoon();
  void reconcile();
  void passOnAnnouncement();
  void publish();
  [[nodiscard]] NodeState describe(const Vitals& vitals) const;

  Loop& loop_;
  SnapshotBoard& board_;
  LauncherLink launcher_;
  LocalServer server_;
  Departure departure_;
  Guardian guardian_;
  OrderDesk orders_;

  Instructions instructions_;
  std::optional<Cause> coordinatorFault_;
  bool terminating_ = false;
  std::string serving_;    // The incarnation that the launcher has been told is serving.
  std::string announced_;  // The incarnation and the address that it was last told to announce.
  std::optional<Reason> loggedTrouble_ = Reason::Unknown;

  Timer reconcile_;
  StopSignals signals_;
  CoordinatorLink coordinator_;
};

}  // namespace baton
