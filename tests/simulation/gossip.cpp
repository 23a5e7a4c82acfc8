#include "common/base/text.h"
#include "tests/simulation/valkey.h"

namespace baton::simulation {

void Valkey::gossip(Server& server) {
  if (!server.meeting.empty()) finishMeetings(server);
  // By index, because what is heard can add to the list.
  for (std::size_t i = 0, count = server.peers.size(); i < count; ++i) {
    if (!stage_.dice.percent(40)) continue;
    Entry& entry = server.peers[i];
    Server* other = reach(server, &entry);
    entry.connected = other != nullptr;
    if (other == nullptr) {
      entry.failing = entry.failing || stage_.now - entry.heardAt > kNodeTimeout;
      continue;
    }
    entry.failing = false;
    entry.heardAt = stage_.now;
    hear(server, entry, *other);
    if (Entry* back = other->find(server.self.id)) {
      back->address = server.self.address;
      hear(*other, *back, server);
    }
    if (stage_.dice.percent(10)) hearRumours(server, *other);
  }
}

void Valkey::finishMeetings(Server& server) {
  if (!stage_.dice.percent(50)) return;
  for (const int address : std::exchange(server.meeting, {})) {
    Server* other = reach(server, address);
    if (other == nullptr || !other->up() || other == &server) continue;
    for (const auto& [one, two] : {std::pair(&server, other), std::pair(other, &server)}) {
      one->add({.id = two->self.id, .heardAt = stage_.now});
      one->find(two->self.id)->address = two->self.address;
    }
  }
}

void Valkey::hear(Server& listener, Entry& entry, Server& speaker) {
  const Entry& said = speaker.self;
  listener.epoch = std::max(listener.epoch, speaker.epoch);
  entry.primary = said.primary;
  entry.shardId = said.shardId;
  if (said.primary != 0) {
    Entry* heir = listener.find(said.primary);
    if (entry.shard != kNoShard && heir != nullptr && heir != &listener.self &&
        said.epoch >= entry.epoch) {
      heir->epoch = std::max(heir->epoch, said.epoch);
      heir->primary = 0;
      heir->shard = entry.shard;
    }
    entry.shard = kNoShard;
    if (listener.self.primary == entry.id && heir != nullptr && heir != &listener.self)
      follow(listener, heir->id);
    return;
  }
  entry.epoch = std::max(entry.epoch, said.epoch);
  if (listener.self.primary == 0 && listener.self.epoch == said.epoch &&
      listener.self.id < said.id) {
    listener.self.epoch = ++listener.epoch;
  }
  if (said.shard == kNoShard || said.shard == entry.shard) return;
  const Entry* owner = listener.ownerOf(said.shard);
  if (owner == nullptr || owner->epoch < said.epoch) return learnOwner(listener, entry, said.shard);

  // The speaker's claim is stale, and it is sent an UPDATE.
  Entry* better = speaker.find(owner->id);
  if (better == nullptr || owner->epoch == said.epoch) return;
  better->epoch = owner->epoch;
  learnOwner(speaker, *better, said.shard);
}

void Valkey::learnOwner(Server& server, Entry& claimant, int shard) {
  Entry* loser = server.ownerOf(shard);
  claimant.primary = 0;
  if (loser != nullptr) loser->shard = kNoShard;
  claimant.shard = shard;
  if (loser != nullptr && (loser == &server.self || loser->id == server.self.primary))
    follow(server, claimant.id);
}

void Valkey::hearRumours(Server& listener, const Server& speaker) const {
  for (const Entry& rumour : speaker.peers) {
    const bool worthTelling = rumour.connected || rumour.shard != kNoShard;
    if (!worthTelling || isAmong(rumour.id, listener.forgotten)) continue;
    Entry* known = listener.find(rumour.id);
    if (known == nullptr) {
      listener.add({.id = rumour.id, .address = rumour.address, .heardAt = stage_.now});
    } else if (known->failing && rumour.connected) {
      known->address = rumour.address;
    }
  }
}

void Valkey::follow(Server& server, int primary) {
  stage_.trace("{} follows #{}", server.name, primary);
  if (server.self.primary == 0) server.roleSince = stage_.now;
  server.self.primary = primary;
  server.self.epoch = server.find(primary)->epoch;
  server.self.shardId = server.find(primary)->shardId;
  server.election.reset();
  dropLink(server);
}

}  // namespace baton::simulation
