// Faults that the binary's check of a file does not find.

#include <sched.h>
#include <sys/mount.h>

#include <csignal>
#include <filesystem>

#include "common/base/files.h"
#include "tests/support/cluster.h"
#include "tests/support/config_page.h"
#include "tests/support/load.h"

namespace baton::test {
namespace {

TEST_CASE("a fault that shows only at the start falls back to the last accepted config",
          "[fallback]") {
  Sandbox sandbox;
  Solo node(sandbox, "hz 20");
  node.serve();
  node.call({"SET", "key", "value"});
  const std::string line = GENERATE_REF(
      sprint("tls-port {}\ntls-cert-file /no/such.crt\ntls-key-file /no/such.key", sandbox.port()),
      "aclfile " + sandbox.write("users.acl", "user app on nonsense\n"),
      std::string("loadmodule /no/such.so"), std::string("bind 192.0.2.1"));
  CAPTURE(line);
  REQUIRE(node.launcher->stop(SIGTERM) == 0);
  node.configure("hz 30\n" + line);
  node.startLauncher();

  awaitSetting(node, "hz", "20");
  REQUIRE(node.keys() == 1);
  eventually("the fault is reported", [&] { return configOf(node).fault.has_value(); });
  REQUIRE_MENTIONS(configOf(node).fault.value_or(Cause()).text(), "using the last accepted config");
  node.configure("hz 40");
  awaitSetting(node, "hz", "40");
  REQUIRE_FALSE(configOf(node).fault);
}

TEST_CASE("a full disk is not blamed on the config, and a small one is no excuse", "[fallback]") {
  if (unshare(CLONE_NEWNS) != 0 || mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0)
    skip("mounting a small disk needs root");
  Sandbox sandbox;
  const std::string disk = sandbox.path("disk");
  std::filesystem::create_directory(disk);
  REQUIRE(mount("tmpfs", disk.c_str(), "tmpfs", 0, "size=256k") == 0);
  Solo node(sandbox, "cluster-enabled yes\nhz 20");
  node.serverArguments = {"--dir", disk};
  node.serve();
  REQUIRE(node.launcher->stop(SIGTERM) == 0);
  std::filesystem::remove(disk + "/nodes.conf");
  REQUIRE(run(sandbox, {"cp", "/dev/zero", disk}).status == 1);
  node.configure("cluster-enabled yes\nhz 30");
  node.startLauncher();
  REQUIRE(node.launcher->wait() == 1);
  REQUIRE_MENTIONS(node.launcherLog(), "its disk is full");
  REQUIRE_FALSE(contains(node.launcherLog(), "last accepted"));

  // Room for one more nodes.conf is too little for a server, so an exit says nothing of the config.
  std::filesystem::resize_file(disk + "/zero", std::filesystem::file_size(disk + "/zero") - 8192);
  node.configure("cluster-enabled yes\nhz 30\nloadmodule /no/such.so");
  node.startLauncher();
  REQUIRE(node.launcher->wait() == 1);
  REQUIRE_FALSE(contains(node.launcherLog(), "last accepted"));

  std::filesystem::remove(disk + "/zero");
  node.startLauncher();
  awaitSetting(node, "hz", "20");
  REQUIRE(node.launcher->stop(SIGTERM) == 0);
  REQUIRE_FALSE(inspectFile(disk + "/nodes.conf.room"));
  REQUIRE(umount2(disk.c_str(), MNT_DETACH) == 0);
}

TEST_CASE("an exit that does not repeat is not blamed on the config", "[fallback]") {
  Sandbox sandbox;
  Solo node(sandbox, "hz 20");
  const std::string server = sandbox.write(
      "flaky-server",
      sprint("#!/bin/sh\n[ \"$1\" = '{}' ] && rm '{}' && exit 1\nexec '{}' \"$@\"\n",
             sandbox.path("node/run/valkey.conf"), sandbox.path("fault"), valkey("9.0")));
  std::filesystem::permissions(server, std::filesystem::perms::owner_all);
  node.useBinary(server);
  node.serve();
  REQUIRE(node.launcher->stop(SIGTERM) == 0);
  sandbox.write("fault", "");
  node.configure("hz 30");
  node.startLauncher();
  awaitSetting(node, "hz", "30");
  REQUIRE_FALSE(inspectFile(sandbox.path("fault")));
  REQUIRE_FALSE(configOf(node).fault);
}

TEST_CASE("an ACL file that has been broken gives way to its accepted copy", "[fallback]") {
  Sandbox sandbox;
  Solo node(sandbox, "aclfile " + sandbox.write("users.acl", "user app on >s3cret +ping\n"));
  node.serve();
  sandbox.write("users.acl", "user app on >s3cret +no-such-command\n");
  node.restartLauncher();
  REQUIRE(ask(node.address, {"app", {"s3cret"}}, {"PING"})->text == "PONG");
  REQUIRE_MENTIONS(node.launcherLog(), "users.acl (changed)");
}

TEST_CASE("a bad argument, or a file that has been emptied, falls back too", "[fallback]") {
  Sandbox sandbox;
  Solo node(sandbox, "hz 20");
  node.serve();
  REQUIRE(node.launcher->stop(SIGTERM) == 0);
  SECTION("an argument") {
    node.serverArguments = {"--loadmodule", "/no/such.so"};
  }
  SECTION("an empty file") {
    sandbox.write("valkey.conf", "");
  }
  node.startLauncher();
  awaitSetting(node, "hz", "20");
}

TEST_CASE("with nothing to fall back to, such a fault is the server's own exit", "[fallback]") {
  Sandbox sandbox;
  Solo node(sandbox, "aclfile /no/such.acl");
  node.startLauncher();
  REQUIRE(node.launcher->wait() == 1);
  REQUIRE(sandbox.read("node/run/accepted.conf").empty());
}

TEST_CASE("a module that does not load stops the roll at one node, which serves", "[fallback]") {
  Sandbox sandbox;
  Cluster cluster(sandbox, {.shards = 1});
  for (const auto& node : cluster.nodes) awaitAccepted(sandbox, node);
  Load load(sandbox, cluster[0].address);
  const std::string good = sandbox.read("valkey.conf");
  cluster.addConfig("loadmodule /no/such.so");
  cluster.awaitPhase(Phase::Stalled, Reason::ConfigRejected);
  REQUIRE_MENTIONS(cluster.status().why.message, "loadmodule");
  eventually("the node is back", [&] { return cluster[1].isSyncedReplica(); });

  sandbox.write("valkey.conf", good);
  cluster.awaitWhole();
  load.requireClean();
  REQUIRE(cluster.grants() == Words{"node-1"});
}

}  // namespace
}  // namespace baton::test
