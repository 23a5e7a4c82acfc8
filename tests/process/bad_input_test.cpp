#include <netinet/in.h>
#include <sys/socket.h>

#include <thread>

#include "tests/support/catch.h"
#include "tests/support/cluster.h"

namespace baton::test {
namespace {

void requireError(const http::Response& response, int status, const std::string& reason,
                  const std::string& part) {
  INFO(response.body);
  REQUIRE(response.status == status);
  REQUIRE(jsonOf(response.body)["reason"].text() == reason);
  REQUIRE(contains(jsonOf(response.body)["message"].text(), part));
}

TEST_CASE("bad HTTP requests get a JSON error and change nothing", "[input]") {
  Sandbox sandbox;
  Cluster cluster(sandbox, {.shards = 1, .replicas = 0, .form = false});
  const std::string ledger = sandbox.read("state/test.ledger.json");
  const auto send = [&](const std::string& method, const std::string& path,
                        const std::string& body) {
    return fetch(cluster.coordinatorAddress, path, method, body);
  };
  const auto report = [&](const std::string& body) { return send("POST", "/v1/reports", body); };
  const auto patch = [&](const std::string& body) {
    return send("PATCH", "/v1/clusters/test/settings", body);
  };

  requireError(report("{\"format\":"), 400, "BadRequest", "not valid JSON at byte 10");
  requireError(report("[]"), 400, "BadRequest", "must be an object");
  requireError(report("\"\xff\""), 400, "BadRequest", "not valid JSON");
  requireError(report(std::string(400'000, '[') + std::string(400'000, ']')), 400, "BadRequest",
               "deeper than 64");
  requireError(report(std::string(2 << 20, ' ')), 413, "TooLarge", "1048576 bytes");
  requireError(
      report(R"({"format":1,"cluster":"../x","node":"n","session":"s","sequence":1,"state":{}})"),
      400, "BadRequest", "a cluster name is");
  requireError(report(R"({"format":1,"cluster":"x","node":"n","session":"s","sequence":1,
                          "state":{"facts":{"slots":"0-99999"}}})"),
               400, "BadRequest", "state.facts.slots");
  requireError(patch(R"({"paused":true,"maxConcurrent":0})"), 400, "BadRequest", "1 or more");
  requireError(patch(R"({"paused":"yes"})"), 400, "BadRequest", "paused must be true or false");
  requireError(patch(R"({"pause":true})"), 400, "BadRequest", "unknown key 'pause'");
  requireError(send("POST", "/v1/clusters/test/restart", R"({"node":"nobody"})"), 404, "NotFound",
               "nobody");
  requireError(send("GET", "/v1/clusters/other", ""), 404, "NotFound", "other");
  requireError(send("DELETE", "/v1/clusters", ""), 405, "MethodNotAllowed", "GET");
  requireError(fetch(cluster[0].agentAddress, "/v1/status", "POST", "{}"), 405, "MethodNotAllowed",
               "GET");
  requireError(cluster[0].get("/nowhere"), 404, "NotFound", "/nowhere");

  const std::string url =
      sprint("http://{}/v1/clusters/test/restart", cluster.coordinatorAddress.text());
  const Words curl{"curl", "-s", "--noproxy", "*", url, "-H"};
  REQUIRE_MENTIONS(run(sandbox, curl + Words{"Transfer-Encoding: chunked", "--data-binary",
                                             "@" + sandbox.write("big", std::string(2 << 20, ' '))})
                       .out,
                   "TooLarge");
  REQUIRE_MENTIONS(run(sandbox, curl + Words{"Origin: http://site.example", "-d", "{}"}).out,
                   "Unauthorized");

  REQUIRE(sandbox.read("state/test.ledger.json") == ledger);
  REQUIRE(jsonOf(send("GET", "/v1/clusters", "").body)["clusters"].elements().size() == 1);
}

TEST_CASE("what is already taken is named", "[input]") {
  Sandbox sandbox;
  Cluster cluster(sandbox, {.shards = 1, .replicas = 0, .form = false});
  const auto requireRefusal = [&](const Words& command, const std::string& part) {
    const auto result = run(sandbox, command);
    REQUIRE(result.status == 1);
    REQUIRE_MENTIONS(result.err, part);
  };
  const std::string taken = cluster.coordinatorAddress.text();
  const std::string free = sprint("127.0.0.1:{}", sandbox.port());
  const Words agent{program("baton-agent"), "--cluster",      "test", "--node", "node-0",
                    "--coordinator",        "http://" + taken};
  requireRefusal(
      {program("baton-coordinator"), "--state-dir", sandbox.path("other"), "--listen", taken},
      "AddressInUse: cannot listen on " + taken);
  requireRefusal(
      {program("baton-coordinator"), "--state-dir", sandbox.path("state"), "--listen", free},
      "another coordinator is using");
  requireRefusal(agent + Words{"--run-dir", sandbox.path("other"), "--listen", taken},
                 "AddressInUse");
  requireRefusal(agent + Words{"--run-dir", cluster[0].runDir(), "--listen", free},
                 "another agent is using");

  const Process twin(agent + Words{"--run-dir", sandbox.path("other"), "--listen", free},
                     sandbox.path("twin.log"), sandbox.path("twin.log"));
  eventually("the second is told", [&] { return contains(sandbox.read("twin.log"), "NameTaken"); });
  REQUIRE_OMITS(cluster[0].agentLog(), "NameTaken");

  // A flag wins over its variable.
  REQUIRE(run(sandbox, {program("baton"), "status", "--coordinator", "http://" + free},
              {"BATON_COORDINATOR=http://" + taken})
              .status == 1);
}

TEST_CASE("the programs share their exit codes and read flags from the environment", "[input]") {
  const Sandbox sandbox;
  for (const auto* name : {"baton", "baton-agent", "baton-coordinator", "baton-launcher"}) {
    CAPTURE(name);
    REQUIRE(run(sandbox, {program(name), "--help"}).status == 0);
    REQUIRE(run(sandbox, {program(name), "--version"}).out.starts_with(name));
    REQUIRE(run(sandbox, {program(name), "--no-such-flag"}).status == 2);
    REQUIRE(run(sandbox, {program(name)}).status == 2);
  }
  const std::string state = "BATON_STATE_DIR=" + sandbox.path("state");
  const auto exposed =
      run(sandbox, {program("baton-coordinator")}, {state, "BATON_LISTEN=0.0.0.0:7380"});
  REQUIRE(exposed.status == 2);
  REQUIRE_MENTIONS(exposed.err, "give --tls-cert, --tls-key and --token-file");
  REQUIRE_MENTIONS(run(sandbox, {program("baton-coordinator"), "--settle", "5"}, {state}).err,
                   "'5' is not a duration");
}

// Answers whatever it is sent with the same bytes.
class Babbler {
 public:
  Babbler(std::uint16_t port, std::string answer)
      : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const sockaddr_in address{
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const int on = 1;
    setsockopt(socket_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    REQUIRE(bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0);
    REQUIRE(listen(socket_.get(), 8) == 0);
    thread_ = std::jthread([this, answer = std::move(answer)] {
      std::array<char, 4096> request{};
      while (const Descriptor client{accept(socket_.get(), nullptr, nullptr)}) {
        while (recv(client.get(), request.data(), request.size(), 0) > 0) {
          send(client.get(), answer.data(), answer.size(), MSG_NOSIGNAL);
        }
      }
    });
  }
  Babbler(const Babbler&) = delete;
  Babbler& operator=(const Babbler&) = delete;
  ~Babbler() { shutdown(socket_.get(), SHUT_RDWR); }

 private:
  Descriptor socket_;
  std::jthread thread_;
};

TEST_CASE("a garbled reply from the server is a reason, not a crash", "[input]") {
  Sandbox sandbox;
  const std::string answer = GENERATE("HTTP/1.1 400 Bad Request\r\n\r\n", "*2000000000\r\n",
                                      "+not info\r\n+OK\r\n+OK\r\n");
  const std::string idle = sandbox.script(
      "idle", sprint("case $1 in -*) exec {} \"$@\" ;; esac\nexec sleep 600", valkey("9.0")));
  Node node(sandbox, "node", idle, sandbox.write("valkey.conf", "bind 127.0.0.1\n"));
  const Babbler babbler(node.address.port, answer);
  REQUIRE_MENTIONS(run(sandbox, {program("baton"), "verify", node.address.text()}).err, "error: ");
  node.start();
  node.awaitProbe("/readyz", "BadReply");
  REQUIRE(node.agent->running());
  node.destroy();
}

}  // namespace
}  // namespace baton::test
