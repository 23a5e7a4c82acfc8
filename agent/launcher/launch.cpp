#include "agent/launcher/launch.h"

#include <algorithm>
#include <set>

#include "agent/launcher/config/redaction.h"

namespace baton {
namespace {

using config::Directive;
using config::Directives;

// The last accepted config holds the arguments of its day; today's come after it, and win.
Directives standIn(Directives lastAccepted, const Directives& arguments) {
  for (const auto& argument : arguments) {
    std::erase_if(lastAccepted, [&](const Directive& old) { return old.sameAs(argument); });
    if (argument.name != "include") lastAccepted.push_back(argument);
  }
  return lastAccepted;
}

const Directive* inForce(const Launch& launch, const std::string& subject) {
  const auto found = launch.settings.effective().find(subject);
  return found == launch.settings.effective().end() ? nullptr : &found->second;
}

DirectiveReport describe(const config::Entry& entry) {
  DirectiveReport report{.name = shownName(entry.directive),
                         .value = shownValue(entry.directive, entry.fate == Fate::Kept),
                         .source = entry.directive.source,
                         .fate = entry.fate};
  if (entry.cause) {
    report.reason = entry.cause->reason;
    report.message = entry.cause->message;
  }
  return report;
}

void markWaiting(DirectiveReport& report, const Directive* running) {
  report.fate = Fate::Waiting;
  report.reason = Reason::Restarting;
  report.message = "takes effect at the next restart";
  if (running != nullptr) report.runningValue = shownValue(*running, true);
}

}  // namespace

Result<ServerCommand> ServerCommand::parse(std::vector<std::string> words) {
  if (words.empty()) return because(Reason::BadRequest, "give the server's command after --");
  ServerCommand command{.server = locateServer(words.front())};
  words.erase(words.begin());
  if (!words.empty() && !words.front().starts_with('-')) {
    command.file = words.front();
    words.erase(words.begin());
  }
  auto arguments = config::parseArguments(words);
  if (!arguments) return arguments.error();
  command.arguments = std::move(*arguments);
  return command;
}

std::optional<Cause> Launch::fault() const {
  if (!unreadable) return rendering.fault();
  return because(Reason::ConfigRejected, "{}; using the last accepted config", unreadable->message);
}

ConfigReport Launch::report(const Launch* running) const {
  ConfigReport report{.version = binary.version, .revision = revision, .fault = fault()};
  for (const auto& entry : rendering.entries) {
    auto& line = report.directives.emplace_back(describe(entry));
    if (running == nullptr || entry.fate != Fate::Kept) continue;
    line.fate = Fate::Applied;
    const std::string subject = entry.directive.subject();
    const Directive* now = inForce(*running, subject);
    if (now == nullptr || !now->sameAs(*inForce(*this, subject))) markWaiting(line, now);
  }
  if (running == nullptr) return report;
  for (const auto& [subject, directive] : running->settings.effective()) {
    if (inForce(*this, subject) != nullptr) continue;
    report.directives.push_back({.name = shownName(directive), .source = directive.source});
    markWaiting(report.directives.back(), &directive);
  }
  return report;
}

std::vector<std::string> Launch::findings() const {
  std::vector<std::string> lines;
  if (unreadable) lines.push_back(unreadable->text() + "; using the last accepted config");
  for (const auto& [directive, fate, cause] : rendering.entries) {
    if (!cause) continue;
    lines.push_back(sprint("{}: {} {}: {}", directive.source, nameOf(fate), shownName(directive),
                           cause->message));
  }
  return lines;
}

Result<Launch> LaunchSource::prepare(const std::optional<Directives>& lastAccepted) {
  prepared_ = {};
  prepared_.add(command_.server);
  auto wanted = readSources(command_.file, command_.arguments, prepared_);
  auto binary = ServerBinary::identify(command_.server, binary_);
  if (!binary) return binary.error();
  binary_ = *binary;

  Launch launch{.binary = std::move(*binary)};
  if (!wanted) {
    if (!lastAccepted) return wanted.error();
    launch.unreadable = wanted.error();
    wanted = standIn(*lastAccepted, command_.arguments);
  }
  auto rendering = render(*wanted, launch.binary.version, lastAccepted,
                          [&](const Directives& lines) { return launch.binary.judge(lines); });
  if (!rendering) return rendering.error();
  launch.rendering = std::move(*rendering);
  launch.settings = config::Settings(launch.rendering.kept());
  launch.revision = launch.settings.revision(launch.binary.identity, launch.binary.version);
  return launch;
}

bool LaunchSource::changed() {
  const config::Inputs before = std::exchange(lastSeen_, prepared_.current());
  return lastSeen_ != prepared_ && lastSeen_ == before;
}

}  // namespace baton
