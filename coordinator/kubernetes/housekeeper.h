#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "coordinator/kubernetes/api.h"
#include "coordinator/kubernetes/chore.h"
#include "coordinator/kubernetes/worker.h"

namespace baton::kubernetes {

// Does chores on a thread of its own, so that none of them delays a permit.
class Housekeeper {
 public:
  explicit Housekeeper(const http::ClientOptions& server);

  // Replaces all that is left to do. A chore that stays on the list is repeated from time to time.
  void assign(Chores chores);

  // How the last attempt at it went, if badly.
  [[nodiscard]] std::optional<Cause> failureOf(const Chore& chore) const;

 private:
  struct Attempt {
    Instant at;
    std::optional<Cause> failure;
  };

  Result<Duration> work();
  std::optional<Chore> nextDue();

  Api api_;
  mutable std::mutex mutex_;  // Guards the next two.
  Chores chores_;
  std::map<std::string, Attempt> attempts_;
  Worker worker_;
};

}  // namespace baton::kubernetes
