#include "coordinator/kubernetes/housekeeper.h"

#include <utility>

#include "common/base/log.h"

namespace baton::kubernetes {
namespace {

constexpr Duration kIdlePause = 50ms;
constexpr Duration kRepeatInterval = 3s;  // A watch shows the result long before.

std::string markOf(const Chore& chore) {
  return chore.path + ' ' + chore.body.text();
}

}  // namespace

Housekeeper::Housekeeper(const http::ClientOptions& server)
    : api_(server, 5s),
      worker_("housekeeping", [this] { return work(); }, [this] { api_.interrupt(); }) {}

void Housekeeper::assign(Chores chores) {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, Attempt> relevant;
  for (const auto& chore : chores) relevant.insert(attempts_.extract(markOf(chore)));
  attempts_ = std::move(relevant);
  chores_ = std::move(chores);
}

std::optional<Cause> Housekeeper::failureOf(const Chore& chore) const {
  const std::scoped_lock lock(mutex_);
  const auto found = attempts_.find(markOf(chore));
  return found == attempts_.end() ? std::nullopt : found->second.failure;
}

std::optional<Chore> Housekeeper::nextDue() {
  const std::scoped_lock lock(mutex_);
  const Instant now = monotonicNow();
  for (const auto& chore : chores_) {
    const auto [attempt, isNew] = attempts_.try_emplace(markOf(chore));
    if (!isNew && now - attempt->second.at < kRepeatInterval) continue;
    attempt->second.at = now;
    return chore;
  }
  return std::nullopt;
}

Result<Duration> Housekeeper::work() {
  const auto chore = nextDue();
  if (!chore) return kIdlePause;
  const auto result = chore->verb == Chore::Verb::Create  ? api_.create(chore->path, chore->body)
                      : chore->verb == Chore::Verb::Merge ? api_.merge(chore->path, chore->body)
                                                          : api_.remove(chore->path, chore->body);
  // An object that has gone or been replaced meanwhile needs nothing more.
  const bool moot = chore->verb != Chore::Verb::Create &&
                    (result.failedWith(Reason::NotFound) || result.failedWith(Reason::Conflict));
  const auto failure = result || moot
                           ? std::nullopt
                           : std::optional(result.error().about("cannot " + chore->purpose));

  const std::scoped_lock lock(mutex_);
  if (std::exchange(attempts_[markOf(*chore)].failure, failure) != failure && failure)
    log::warning("{}", failure->text());
  return Duration(0);
}

}  // namespace baton::kubernetes
