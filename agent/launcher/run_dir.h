#pragma once

#include <optional>
#include <string>

#include "agent/launcher/launch.h"
#include "agent/link/messages.h"
#include "common/base/files.h"

namespace baton {

// What the launcher keeps from one start to the next (docs/formats.md). Losing any of it is safe:
// it only makes the next start more cautious.
class RunDir {
 public:
  static Result<RunDir> open(const std::string& path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const std::optional<config::Directives>& lastAccepted() const { return accepted_; }

  // Writes the file for the server to start on, and returns its path.
  Result<std::string> install(const Launch& launch);
  [[nodiscard]] Result<std::string> installWitness(const config::Directives& directives) const;

  // Copies nodes.conf if it has changed, for the day when the data folder is lost.
  void trackNodeList(const config::Settings& settings);

  // Notes that the data files hold everything, until they change or a server starts.
  void seal(const config::Settings& settings) const;

  [[nodiscard]] Remains remains(const config::Settings& settings) const;

 private:
  [[nodiscard]] std::string file(std::string_view name) const;

  std::string path_;
  Descriptor lock_;
  std::optional<config::Directives> accepted_;
  std::string nodeListStamp_;
};

}  // namespace baton
