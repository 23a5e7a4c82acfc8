#include "coordinator/cli/verify/router.h"

#include <utility>

#include "common/base/text.h"

namespace baton {
namespace {

constexpr int kMaxRedirects = 5;
// Longer than Valkey pauses writes for a failover that times out, so that shows as a gap.
constexpr Duration kReplyTimeout = 12s;
constexpr Duration kScoutTimeout = 500ms;

// A server that does not know its own address leaves the host empty.
Address completed(Address address, const Address& asked) {
  if (address.host.empty()) address.host = asked.host;
  return address;
}

}  // namespace

Result<std::vector<SlotOwner>> readSlotMap(const Result<std::vector<Reply>>& replies,
                                           const Address& asked, std::set<Address>& known) {
  if (!replies) return replies.error();
  if (replies->front().isError()) return refusalOf("CLUSTER SLOTS", replies->front());
  const Cause malformed = because(Reason::BadReply, "the reply to CLUSTER SLOTS is malformed");
  std::vector<SlotOwner> owners;
  for (const auto& range : replies->front().elements) {
    const auto& parts = range.elements;
    if (parts.size() < 3 || parts[0].integer < 0 || parts[0].integer > parts[1].integer ||
        parts[1].integer >= kSlotCount) {
      return malformed;
    }
    for (std::size_t i = 2; i < parts.size(); ++i) {
      const auto& node = parts[i].elements;
      if (node.size() < 2 || !std::in_range<std::uint16_t>(node[1].integer)) return malformed;
      const Address address =
          completed({node[0].text, static_cast<std::uint16_t>(node[1].integer)}, asked);
      known.insert(address);
      if (i > 2) continue;
      owners.push_back(
          {{static_cast<int>(parts[0].integer), static_cast<int>(parts[1].integer)}, address});
    }
  }
  return owners;
}

SlotRoute::SlotRoute(Loop& loop, Access access, int slot, Address owner, std::set<Address>& known)
    : loop_(loop),
      access_(std::move(access)),
      slot_(slot),
      owner_(std::move(owner)),
      known_(known) {}

void SlotRoute::send(const Command& command, const Callback& callback) {
  attempt(command, owner_, false, 0, callback);
}

void SlotRoute::attempt(const Command& command, const Address& address, bool asking, int hops,
                        const Callback& callback) {
  std::vector<Command> commands{command};
  if (asking) commands.insert(commands.begin(), {"ASKING"});
  connectionTo(address).send(
      commands, kReplyTimeout, [=, this](Result<std::vector<Reply>> replies) {
        if (replies && !replies->back().isError()) return callback(std::move(replies->back()));
        // "MOVED slot host:port" or "ASK slot host:port"
        const auto words =
            replies ? split(replies->back().text, ' ') : std::vector<std::string_view>();
        const bool redirect = words.size() == 3 && (words[0] == "MOVED" || words[0] == "ASK");
        const auto target = redirect ? Address::parse(words[2]) : std::nullopt;
        if (!target || hops == kMaxRedirects) {
          findOwner();
          return callback(replies ? refusalOf(command[0], replies->back()) : replies.error());
        }
        const Address next = completed(*target, address);
        known_.insert(next);
        if (words[0] == "MOVED") owner_ = next;
        attempt(command, next, words[0] == "ASK", hops + 1, callback);
      });
}

// Asks the known nodes in turn, one for each failure.
void SlotRoute::findOwner() {
  if (std::exchange(scouting_, true)) return;
  auto next = scout_ ? known_.upper_bound(scout_->address()) : known_.begin();
  if (next == known_.end()) next = known_.begin();
  scout_ = std::make_unique<Connection>(loop_, *next, access_);
  scout_->send({{"CLUSTER", "SLOTS"}}, kScoutTimeout, [this](const auto& replies) {
    scouting_ = false;
    const auto owners = readSlotMap(replies, scout_->address(), known_);
    for (const auto& [slots, primary] : owners ? *owners : std::vector<SlotOwner>()) {
      if (slots.first <= slot_ && slot_ <= slots.last) owner_ = primary;
    }
  });
}

Connection& SlotRoute::connectionTo(const Address& address) {
  auto& connection = connections_[address];
  if (!connection) connection = std::make_unique<Connection>(loop_, address, access_);
  return *connection;
}

}  // namespace baton
