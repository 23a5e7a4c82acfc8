#include "tests/trials/testbed.h"

#include <sys/mount.h>

#include <filesystem>

#include "tests/support/catch.h"
#include "tests/support/certificates.h"

namespace baton::test {

namespace fs = std::filesystem;

Testbed::Testbed(Sandbox& sandbox) : sandbox_(sandbox) {
  const Outcome links = run(sandbox, {"ip", "-oneline", "link"});
  INFO("this runs only in a network namespace of its own, through scripts/soak");
  REQUIRE(split(links.out, '\n').size() == 1);
  shell(
      "ip link add soak type bridge && ip address add 10.77.0.1/24 dev soak && ip link set soak "
      "up");
}

Testbed::~Testbed() {
  for (const auto& disk : disks_) umount2(disk.c_str(), MNT_DETACH);
}

void Testbed::shell(const std::string& command) const {
  const Outcome outcome = run(sandbox_, {"sh", "-c", command});
  INFO(command << '\n' << outcome.err);
  REQUIRE(outcome.status == 0);
}

void Testbed::mountDisk(const std::string& name) {
  fs::create_directories(disks_.emplace_back(sandbox_.path(name)));
  REQUIRE(mount("tmpfs", disks_.back().c_str(), "tmpfs", 0, "size=32m") == 0);
}

void Testbed::prepare(Cluster& cluster) {
  const TlsFiles tls = makeCertificate(sandbox_, "coordinator", "IP:10.77.0.1");
  cluster.coordinatorAddress.host = "10.77.0.1";
  cluster.caFile = tls.caFile;
  cluster.tokenFile = sandbox_.write("token", "secret");
  cluster.coordinatorFlags = {"--tls-cert", tls.certificateFile, "--tls-key",
                              tls.keyFile,  "--token-file",      cluster.tokenFile};
  mountDisk("state");
}

void Testbed::house(Node& node) {
  const std::string log = sandbox_.path("testbed.log");
  const pid_t holder =
      holders_.emplace_back(Words{"unshare", "--net", "sleep", "infinity"}, log, log).pid();
  const std::string space = sprint("/proc/{}/ns/net", holder);
  eventually("the namespace is there",
             [&] { return fs::read_symlink(space) != fs::read_symlink("/proc/self/ns/net"); });
  node.address.host = node.agentAddress.host = sprint("10.77.0.{}", 1 + holders_.size());
  node.wrapper = {"nsenter", "--net=" + space};
  node.serverArguments = {"--bind", node.address.host, "--protected-mode", "no"};
  shell(
      sprint("ip link add {0} type veth peer name eth0 netns {1} && ip link set {0} master soak up "
             "&& nsenter --net={2} sh -c "
             "'ip link set lo up && ip address add {3}/24 dev eth0 && ip link set eth0 up'",
             node.name, holder, space, node.address.host));

  const std::string server = fs::read_symlink(sandbox_.path(node.name + "/valkey-server"));
  mountDisk(node.name);
  node.wipeData();
  node.useBinary(server);
}

void Testbed::setCutOff(const Node& node, bool cutOff) const {
  shell(sprint("ip link set {} {}", node.name, cutOff ? "nomaster" : "master soak"));
}

void Testbed::setDiskFull(const std::string& name, bool full) const {
  const std::string ballast = sandbox_.path(name + "/ballast");
  shell(sprint(fmt::runtime(full ? "! cat /dev/zero >'{}'" : "rm '{}'"), ballast));
}

}  // namespace baton::test
