#include "agent/core/note.h"

#include "common/base/text.h"

namespace baton {
namespace {

// An agent uses its connections at least every second, unless it is frozen.
constexpr int kAbandonedAfterSeconds = 3;

std::string_view attribute(const std::vector<std::string_view>& pairs, std::string_view name) {
  for (const auto pair : pairs) {
    if (const auto [key, value] = cut(pair, '='); key == name) return value;
  }
  return {};
}

}  // namespace

std::vector<Command> Note::commands() const {
  const std::string flags =
      sprint("note{}{}{}{}{}", behind ? ",behind" : "", stopping ? ",stopping" : "",
             emptied ? ",emptied" : "", turn ? ",turn" : "", leaving ? ",leaving" : "");
  return {{"CLIENT", "SETNAME", std::string(kAgentClientName)},
          {"CLIENT", "SETINFO", "LIB-VER", flags}};
}

Note Note::read(std::string_view clientList) {
  Note note;
  for (const auto line : split(clientList, '\n')) {
    if (!contains(line, kAgentClientName)) continue;
    const auto pairs = split(line, ' ');
    if (attribute(pairs, "name") != kAgentClientName) continue;
    if (parseNumber<int>(attribute(pairs, "idle")).value_or(0) > kAbandonedAfterSeconds) continue;
    const auto flags = split(attribute(pairs, "lib-ver"), ',');
    note.behind = note.behind || isAmong("behind", flags);
    note.stopping = note.stopping || isAmong("stopping", flags);
    note.emptied = note.emptied || isAmong("emptied", flags);
    note.leaving = note.leaving || isAmong("leaving", flags);
    note.turn = note.turn || isAmong("turn", flags);
  }
  return note;
}

}  // namespace baton
