// Beside valkey-io/valkey-operator itself. VALKEY_OPERATOR names a folder with its program,
// `manager`, and its CRDs in `crds/`.

#include <set>

#include "common/base/flags.h"
#include "tests/kubernetes/pod_cluster.h"
#include "tests/support/catch.h"
#include "tests/support/certificates.h"
#include "tests/support/node.h"

namespace baton::test {
namespace {

// A ValkeyCluster called "test", and an operator that looks after only its namespace.
class Operated {
 public:
  Operated(const Sandbox& sandbox, int shards, const std::string& spec, bool tls = false)
      : sandbox_(sandbox),
        folder_(operatorFolder()),

        cluster(sandbox, {.workloads = Workloads::None, .shards = shards, .form = false}) {
    cluster.kubectl({"apply", "--server-side", "-f", folder_ + "/crds"});
    cluster.kubectl({"wait", "-f", folder_ + "/crds", "--for", "condition=Established"});
    const std::string log = sandbox.path("operator.log");
    operator_.emplace(Words{folder_ + "/manager", "--health-probe-bind-address=0",
                            "--watch-namespace", cluster.space()},
                      log, log);
    if (tls) serveTls();
    cluster.apply(
        sprint("{{apiVersion: valkey.io/v1alpha1, kind: ValkeyCluster, metadata: {{name: test}}, "
               "spec: {{image: '{}', shards: {}, "
               "replicas: 1, exporter: {{enabled: false}}, podSecurityContext: {{runAsUser: 999, "
               "runAsGroup: 999, fsGroup: 999}}, {}}}}}",
               kOldImage, shards,
               contains(spec, "persistence") ? spec + "storageClassName: " + cluster.space() + "}"
                                             : spec));
    if (contains(spec, "persistence")) cluster.provideVolumes(2 * shards + 2);
    awaitReady(kOldImage);
    cluster.seed();
  }

  void edit(const std::string& spec) const {
    cluster.kubectl(
        {"patch", "valkeycluster/test", "--type", "merge", "-p", sprint(R"({{"spec":{}}})", spec)});
  }

  void awaitReady(const std::string& image) const {
    cluster.awaitImage(image);
    eventuallyInCluster("the operator is content", [&] {
      const json::Value object =
          jsonOf(cluster.kubectl({"get", "valkeycluster/test", "-o", "json"}));
      return object["status"]["state"].text() == "Ready" &&
             object["status"]["readyShards"].integer() == object["spec"]["shards"].integer();
    });
  }

  [[nodiscard]] Load load() const {
    return tls_ ? cluster.load({"--valkey-tls-ca", tls_->caFile, "--valkey-tls-cert",
                                tls_->certificateFile, "--valkey-tls-key", tls_->keyFile})
                : cluster.load();
  }

  // The edit replaces each pod exactly once, one at a time, and no write fails.
  void requireCleanRoll(const std::string& spec, const std::string& image) {
    Load writes = load();
    const Words before = cluster.uids();
    cluster.mostDown();
    const std::size_t seen = cluster.podsSeen();
    edit(spec);
    cluster.awaitPods("is new", [&](const auto& pod) { return !isAmong(pod.uid, before); });
    awaitReady(image);
    writes.requireClean();
    cluster.requireSeedKeys();
    REQUIRE(cluster.mostDown() == 1);
    REQUIRE(cluster.podsSeen() == seen + before.size());
    for (const auto& pod : cluster.pods()) {
      REQUIRE(
          pod.object["status"]["containerStatuses"].elements().at(0)["restartCount"].integer() ==
          0);
      REQUIRE_OMITS(cluster.kubectl({"logs", pod.name, "-c", "server"}),
                    "restarting the server in place");
    }
  }

  void requireDeletion() const {
    cluster.kubectl({"delete", "valkeycluster/test"});
    eventuallyInCluster("the pods are gone", [&] { return cluster.pods().empty(); });
  }

 private:
  static std::string operatorFolder() {
    std::string folder = environmentVariable("VALKEY_OPERATOR");
    if (folder.empty()) skip("it needs a built valkey-operator, and VALKEY_OPERATOR is not set");
    return folder;
  }

  void serveTls() {
    tls_ =
        makeCertificate(sandbox_, "valkey", sprint("DNS:*.{}.svc.cluster.local", cluster.space()));
    cluster.shape().access.tls = tls_;
    cluster.kubectl({"create", "secret", "generic", "tls", "--from-file=ca.crt=" + tls_->caFile,
                     "--from-file=tls.crt=" + tls_->certificateFile,
                     "--from-file=tls.key=" + tls_->keyFile});
  }

  const Sandbox& sandbox_;
  std::string folder_;
  std::optional<TlsFiles> tls_;
  std::optional<Process> operator_;

 public:
  PodCluster cluster;
};

std::string upgrade() {
  return sprint(R"({{"image":"{}"}})", kNewImage);
}

TEST_CASE("with the operator, StatefulSets take a new image and a restart-only directive",
          "[shared][operator]") {
  const Sandbox sandbox;
  Operated operated(sandbox, 3, "");
  operated.requireCleanRoll(upgrade(), kNewImage);
  operated.requireCleanRoll(R"({"config":{"tcp-backlog":"100"}})", kNewImage);
  for (const auto& pod : operated.cluster.pods())
    REQUIRE(ask(pod.address, {}, {"CONFIG", "GET", "tcp-backlog"})->elements.at(1).text == "100");
  REQUIRE(operated.cluster.kubectl({"get", "pdb", "-l", "valkey-baton.io/made-for", "-o", "name"})
              .empty());
  operated.requireDeletion();
}

TEST_CASE("with the operator, Deployments roll over TLS", "[shared][operator]") {
  const Sandbox sandbox;
  Operated operated(
      sandbox, 2,
      "workloadType: Deployment, networking: {tls: {certificates: {server: {secretName: tls}}}}",
      true);
  operated.requireCleanRoll(upgrade(), kNewImage);
  operated.requireDeletion();
}

TEST_CASE("with the operator, pods with volumes roll, and a user is edited with no restart",
          "[shared][operator]") {
  const Sandbox sandbox;
  Operated operated(sandbox, 2, "persistence: {size: 1Mi, ");
  const PodCluster& cluster = operated.cluster;
  operated.requireCleanRoll(upgrade(), kNewImage);
  REQUIRE_MENTIONS(
      cluster
          .tryKubectl({"patch", "baton/test", "--type", "merge", "-p",
                       R"({"spec":{"access":{"nodePorts":[30301,30302,30303,30304]}}})"})
          .err,
      "valkey-operator owns this cluster");

  const Words runs = cluster.serverRuns();
  for (const auto& [rights, reply] :
       {std::pair("+ping", "NOPERM"), std::pair("+ping +echo", "hello")}) {
    operated.edit(
        sprint(R"({{"users":[{{"name":"app","nopass":true,"permissions":"{}"}}]}})", rights));
    cluster.awaitPods("has the user", [expected = reply](const auto& pod) {
      const auto echo = ask(pod.address, {"app", {"any"}}, {"ECHO", "hello"});
      return echo && echo->text.starts_with(expected);
    });
  }
  REQUIRE(cluster.serverRuns() == runs);
  operated.requireDeletion();
}

TEST_CASE("with the operator, a cluster scales out and in, and then rolls", "[shared][operator]") {
  const Sandbox sandbox;
  Operated operated(sandbox, 2, "");
  for (const int shards : {3, 2}) {
    operated.edit(sprint(R"({{"shards":{}}})", shards));
    operated.cluster.shape().shards = shards;
    operated.awaitReady(kOldImage);
    operated.cluster.requireSeedKeys();
  }
  REQUIRE_OMITS(operated.cluster.events(), "DataLost");
  operated.requireCleanRoll(upgrade(), kNewImage);
}

}  // namespace
}  // namespace baton::test
