#include <algorithm>
#include <span>

#include "common/base/text.h"
#include "coordinator/cli/cluster_commands.h"
#include "coordinator/cli/completion.h"
#include "coordinator/cli/verify/command.h"

namespace baton {
namespace {

int cliMain(std::span<char*> words) {
  // kubectl runs kubectl-baton for `kubectl baton`, and kubectl_complete-baton to complete that.
  const std::string_view path = words.front();
  const std::string_view name = path.substr(path.rfind('/') + 1);
  const bool plugin = name.starts_with("kubectl");

  Flags flags(plugin ? "kubectl baton" : "baton",
              plugin ? "Shows and steers Baton's clusters."
                     : "Shows and steers Baton's clusters: at http://127.0.0.1:7380, at "
                       "--coordinator, or with -n through kubectl.");
  ClusterCommands clusterCommands(flags, plugin);
  VerifyCommand verify(flags);
  std::string shell;
  Flags completion =
      flags.subcommand("completion", "Print a script that completes commands, flags and names");
  completion.add("SHELL", shell, "Which shell").required().oneOf({"bash", "zsh", "fish"});

  const bool forKubectl = name == "kubectl_complete-baton";
  if (forKubectl || (words.size() > 1 && words[1] == kCompleteCommand)) {
    for (const auto& match :
         complete({words.begin() + (forKubectl ? 1 : 2), words.end()}, flags, clusterCommands))
      print(match + '\n');
    if (forKubectl) print(":4\n");  // Offer no file names.
    return kExitDone;
  }

  // As with kubectl, flags may come before the command.
  auto command = words.begin() + 1;
  while (words.end() - command > 2 && **command == '-') command += contains(*command, "=") ? 1 : 2;
  if (words.end() - command == 2 && contains(*command, "=")) ++command;
  if (command != words.end() && isAmong(*command, flags.vocabulary({})))
    std::rotate(words.begin() + 1, command, command + 1);

  if (const auto code = flags.parse(static_cast<int>(words.size()), words.data())) return *code;
  if (verify.chosen()) return verify.run();
  if (!completion.chosen()) return clusterCommands.run();
  print(completionScript(shell));
  return kExitDone;
}

}  // namespace
}  // namespace baton

int main(int argc, char** argv) {
  return baton::cliMain({argv, static_cast<std::size_t>(argc)});
}
