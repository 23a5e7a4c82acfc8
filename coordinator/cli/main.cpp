#include "coordinator/cli/cluster_commands.h"
#include "coordinator/cli/verify/command.h"

int main(int argc, char** argv) {
  baton::Flags flags("baton", "Shows and steers Baton's clusters.");
  baton::ClusterCommands clusterCommands(flags);
  baton::VerifyCommand verify(flags);
  if (const auto code = flags.parse(argc, argv)) return *code;
  return verify.chosen() ? verify.run() : clusterCommands.run();
}
