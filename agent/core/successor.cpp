#include "agent/core/successor.h"

#include <algorithm>
#include <tuple>

#include "agent/core/election.h"

namespace baton {
namespace {

Prospect later(const Peer& replica, const Cause& obstacle) {
  return {replica, obstacle.about("replica " + replica.label())};
}

Prospect never(const Peer& replica, const Cause& obstacle) {
  Prospect prospect = later(replica, obstacle);
  prospect.hopeless = true;
  return prospect;
}

Prospect assessSilent(const Peer& replica, const Views& views) {
  const Cause silence = views.silenceOf(replica.id);
  const bool slow = silence.reason == Reason::Unresponsive || silence.reason == Reason::Busy ||
                    silence.reason == Reason::Unreachable ||
                    silence.reason == Reason::ConnectionLost;
  return slow && !replica.failing ? later(replica, silence) : never(replica, silence);
}

Prospect assessElection(const Peer& replica, const Observation& seen, const Views& views) {
  const Observation& self = *views.self;
  int votes = 0;
  int alive = 0;
  for (const Peer* voter : self.topology.voters()) {
    const Observation* view = voter->id == self.id() ? &self : views.of(voter->id);
    if (view != nullptr && wouldVoteFor(*view, seen, self.id())) ++votes;
    if (view != nullptr || (!views.isAbsent(voter->id) && !voter->failing)) ++alive;
  }
  const int quorum = self.topology.quorum();
  if (votes >= quorum) return {replica};
  const Cause cause =
      because(Reason::NoQuorum, "it would get {} of the {} votes it needs", votes, quorum);
  return alive >= quorum ? later(replica, cause) : never(replica, cause);
}

Prospect assess(const Peer& replica, const Views& views, const SuccessorCriteria& criteria) {
  const Observation& self = *views.self;
  const Observation* seen = views.of(replica.id);
  if (seen == nullptr) return assessSilent(replica, views);
  if (seen->note.stopping) return never(replica, {Reason::NoSuccessor, "it is stopping too"});
  if (seen->note.leaving && criteria.mustStay)
    return never(replica, {Reason::HostLeaving, "its host is being removed"});
  if (seen->loading) return later(replica, {Reason::Loading, "it is loading its data"});
  if (!seen->follows(self.id())) {
    return never(replica, {Reason::NoSuccessor, "it does not follow this node"});
  }
  if (!seen->linkUp || seen->replicationId != self.replicationId) {
    return later(replica, {Reason::AwaitingFirstSync, "it is not in sync"});
  }
  if (!criteria.offsetMark || seen->offset < *criteria.offsetMark) {
    return later(replica, {Reason::NoSuccessor, "it lags behind"});
  }
  return assessElection(replica, *seen, views);
}

}  // namespace

std::vector<Prospect> rankSuccessors(const Views& views, const SuccessorCriteria& criteria) {
  std::vector<Prospect> prospects;
  std::vector<Version> followers{criteria.returningVersion};
  for (const Peer* replica : views.self->topology.replicasOf(views.self->id())) {
    prospects.push_back(assess(*replica, views, criteria));
    if (const Observation* seen = views.of(replica->id)) followers.push_back(seen->version);
  }
  const auto demerits = [&](const Prospect& prospect) {
    const Observation unknown;
    const Observation* view = views.of(prospect.contact.id);
    const Observation& seen = view != nullptr ? *view : unknown;
    const auto failed = criteria.failedAttempts.find(prospect.contact.id);
    return std::tuple(prospect.hopeless, !seen.linkUp,
                      failed == criteria.failedAttempts.end() ? 0 : failed->second,
                      strandedBy(seen, followers),
                      seen.topology.self() != nullptr && seen.topology.self()->noFailover,
                      seen.note.leaving, seen.note.behind, -seen.offset);
  };
  std::stable_sort(prospects.begin(), prospects.end(),
                   [&](const auto& a, const auto& b) { return demerits(a) < demerits(b); });
  return prospects;
}

}  // namespace baton
