#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/launcher/config/renderer.h"
#include "agent/launcher/config/settings.h"
#include "agent/launcher/config/sources.h"
#include "agent/launcher/server_binary.h"

namespace baton {

// SERVER [FILE] [--name value ...]
struct ServerCommand {
  std::string server;
  std::string file;
  config::Directives arguments;

  static Result<ServerCommand> parse(std::vector<std::string> words);
};

// A binary together with a config that it has judged.
struct Launch {
  ServerBinary binary;
  config::Rendering rendering;
  config::Settings settings;
  std::string revision;
  std::optional<Cause> unreadable;  // Set if the last accepted config stands in for the files.

  [[nodiscard]] std::optional<Cause> fault() const;

  // With a running launch to compare to, kept directives show as applied or waiting.
  [[nodiscard]] ConfigReport report(const Launch* running = nullptr) const;

  // One line for each directive that was not kept.
  [[nodiscard]] std::vector<std::string> findings() const;
};

// Makes launches from what is on disk, and notices when that changes.
class LaunchSource {
 public:
  explicit LaunchSource(ServerCommand command) : command_(std::move(command)) {}

  // Blocks for a few runs of the binary. The result may still carry a refusal.
  Result<Launch> prepare(const std::optional<config::Directives>& lastAccepted);

  // True once an input differs from the last prepare() and has stayed the same from one call to
  // the next, so that a file is not read while it is being written.
  bool changed();

 private:
  ServerCommand command_;
  std::optional<ServerBinary> binary_;
  config::Inputs prepared_;
  config::Inputs lastSeen_;
};

}  // namespace baton
