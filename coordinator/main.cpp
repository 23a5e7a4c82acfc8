#include <thread>

#include "common/base/flags.h"
#include "common/base/log.h"
#include "coordinator/platform/local.h"
#include "coordinator/service/routes.h"

namespace baton {
namespace {

// Each agent holds one. Debian 12's cpp-httplib cannot serve a descriptor above 1023.
constexpr std::size_t kMaxConnections = 900;

int serve(const std::string& stateDir, const http::ServerOptions& options,
          const std::string& tokenFile, Timing timing) {
  if (const auto token = readSecretFile(tokenFile); !token && !tokenFile.empty()) {
    return failure(token.error());
  }
  const auto platform = LocalPlatform::open(stateDir);
  if (!platform) return failure(platform.error());
  auto records = (*platform)->load();
  if (!records) return failure(records.error());

  Loop loop;
  Coordinator coordinator(loop, **platform, std::move(*records), timing);
  auto server = http::Server::start(options, coordinatorRoutes(loop, coordinator, tokenFile));
  if (!server) return failure(server.error());
  log::info("listening on {}, with its ledgers in {}", options.address.text(), stateDir);

  // The server waits for its handlers, and they for the loop, so it is closed from another thread.
  std::jthread closer;
  const StopSignals signals(loop, [&] {
    if (closer.joinable()) return;
    coordinator.close();
    closer = std::jthread([&] {
      server->reset();
      loop.post([&] { loop.stop(); });
    });
  });
  loop.run();
  return kExitDone;
}

int coordinatorMain(int argc, char** argv) {
  std::string stateDir;
  std::string tokenFile;
  Timing timing;
  http::ServerOptions options{
      .address = {"127.0.0.1", 7380}, .maxConnections = kMaxConnections, .keepAlive = true};

  Flags flags("baton-coordinator", "Decides which Valkey node may be disrupted next.");
  flags.add("--state-dir", stateDir, "Folder for the ledgers")
      .required()
      .add("--listen", options.address, "Any address but loopback needs TLS and a token")
      .add("--tls-cert", options.certificateFile, "Certificate to serve HTTPS with")
      .add("--tls-key", options.keyFile, "Its key")
      .add("--token-file", tokenFile, "File with the bearer token that /v1/ asks for")
      .add("--settle", timing.settle, "How long a primary waits for replicas that may yet ask")
      .add("--stall-after", timing.stallAfter, "The age at which a permit is reported as Stalled");
  if (const auto code = flags.parse(argc, argv)) return *code;

  if (options.certificateFile.empty() != options.keyFile.empty()) {
    return usageError("--tls-cert and --tls-key go together");
  }
  if (!options.address.isLoopback() && (options.certificateFile.empty() || tokenFile.empty())) {
    return usageError(
        sprint("to listen on {}, which is not loopback, give --tls-cert, --tls-key and "
               "--token-file",
               options.address.text()));
  }
  return serve(stateDir, options, tokenFile, timing);
}

}  // namespace
}  // namespace baton

int main(int argc, char** argv) {
  return baton::coordinatorMain(argc, argv);
}
