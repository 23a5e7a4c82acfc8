#pragma once

#include <csignal>
#include <string>

#include "agent/link/config_report.h"
#include "common/json/codec.h"
#include "tests/support/catch.h"
#include "tests/support/node.h"

// The agent's /v1/config, and what it says of the server.
namespace baton::test {

inline ConfigReport configOf(const Node& node) {
  const auto report = json::decode<ConfigReport>(node.get("/v1/config").body);
  return report ? *report : ConfigReport();
}

inline ConfigSummary summaryOf(const Node& node) {
  return configOf(node).summary.value_or(ConfigSummary());
}

// The first line with that name, once it has that fate.
inline DirectiveReport awaitFate(const Node& node, const std::string& name, Fate fate) {
  DirectiveReport found;
  eventually(sprint("{} is {} on {}", name, nameOf(fate), node.name), [&] {
    for (const auto& line : configOf(node).directives) {
      found = line;
      if (line.name == name && line.fate == fate) return true;
    }
    return false;
  });
  return found;
}

inline void awaitSetting(const Node& node, const std::string& name, const std::string& value) {
  eventually(sprint("{} is '{}' on {}", name, value, node.name),
             [&] { return node.setting(name) == value; });
}

// Until the launcher would fall back to a config with this text in it.
inline void awaitAccepted(const Sandbox& sandbox, const Node& node,
                          const std::string& text = "\n") {
  eventually("the config is accepted",
             [&] { return contains(sandbox.read(node.name + "/run/accepted.conf"), text); });
}

// A node in no cluster, with its agent and no coordinator.
class Solo : public Node {
 public:
  Solo(Sandbox& sandbox, const std::string& config, const std::string& release = "9.0")
      : Node(sandbox, "node", valkey(release), sandbox.path("valkey.conf")), files_(sandbox) {
    configure(config);
  }

  void configure(const std::string& config) const {
    files_.write("valkey.conf", "bind 127.0.0.1\n" + config + '\n');
  }

  void serve() {
    start();
    awaitProbe("/readyz", "Ok");
    awaitAccepted(files_, *this);
  }

  // With the same agent.
  void restartLauncher() {
    REQUIRE(launcher->stop(SIGTERM) == 0);
    startLauncher();
    eventually("the server is back", [&] { return info("loading") == "0"; });
  }

 private:
  const Sandbox& files_;
};

}  // namespace baton::test
