#include "coordinator/core/ledger.h"

#include <algorithm>

namespace baton {

Status Settings::validate() const {
  if (maxConcurrent < 1) return because(Reason::BadRequest, "maxConcurrent must be 1 or more");
  if (bootstrap && (bootstrap->shards < 1 || bootstrap->shards > 1000 || bootstrap->replicas < 0 ||
                    bootstrap->replicas > 100)) {
    return because(Reason::BadRequest, "bootstrap needs 1 to 1000 shards and 0 to 100 replicas");
  }
  return {};
}

const Permit* Ledger::permitOf(const std::string& node) const {
  const auto found = std::find_if(permits.begin(), permits.end(),
                                  [&](const Permit& permit) { return permit.node == node; });
  return found == permits.end() ? nullptr : &*found;
}

void Ledger::recordLoss(Loss loss) {
  constexpr std::size_t kKept = 16;
  if (losses.size() >= kKept) losses.erase(losses.begin());
  losses.push_back(std::move(loss));
}

Status Ledger::validate() const {
  for (const auto& permit : permits) {
    if (!members.contains(permit.node) || permitOf(permit.node) != &permit) {
      return because(Reason::BadRequest, "the permit of '{}' matches no one member", permit.node);
    }
  }
  return {};
}

}  // namespace baton
