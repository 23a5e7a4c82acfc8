#include "coordinator/cli/cluster_commands.h"

#include "common/base/text.h"
#include "common/protocol/names.h"
#include "coordinator/cli/status_text.h"

namespace baton {
namespace {

constexpr std::string_view kClustersPath = "/v1/clusters";

std::string statusText(const ClusterList& list) {
  std::vector<std::string> pages;
  pages.reserve(list.clusters.size());
  for (const auto& cluster : list.clusters) pages.push_back(statusText(cluster));
  return pages.empty() ? "No agent has reported yet.\n" : join(pages, "\n");
}

}  // namespace

std::string ClusterCommands::SettingsPatch::json() const {
  json::Writer out;
  const json::detail::FieldWriter field{&out};
  out.beginObject();
  field("paused", paused);
  field("maxConcurrent", maxConcurrent);
  field("allowDataLoss", allowDataLoss);
  field("allowTakeover", allowTakeover);
  if (shards) field("bootstrap", Bootstrap{*shards, replicas.value_or(1)});
  out.endObject();
  return out.text();
}

ClusterCommands::ClusterCommands(Flags& flags)
    : status_(declare(flags, "status", "Show each node's role, revision and reason to wait")),
      pause_(declare(flags, "pause", "Restart no more nodes")),
      resume_(declare(flags, "resume", "Carry on after a pause")),
      restart_(declare(flags, "restart", "Restart the nodes one at a time, as in any roll")),
      set_(declare(flags, "set", "Change a cluster's settings")) {
  // Not --node: BATON_NODE is set wherever an agent runs, and would narrow every restart there.
  restart_.add("--only", node_, "Restart just this node");
  set_.add("--max-concurrent", patch_.maxConcurrent, "How many permits may be out at once")
      .add("--allow-data-loss", patch_.allowDataLoss,
           "Restart a shard that has neither a replica nor persistence")
      .add("--allow-takeover", patch_.allowTakeover,
           "Promote replicas without a vote when most primaries are gone")
      .add("--bootstrap-shards", patch_.shards,
           "Form a cluster of this many shards from empty nodes")
      .add("--bootstrap-replicas", patch_.replicas, "With this many replicas each (default 1)");
}

Flags ClusterCommands::declare(Flags& flags, const std::string& name, const std::string& summary) {
  Flags command = flags.subcommand(name, summary);
  command.add("CLUSTER", cluster_, "May be left out if there is only one")
      .add("-o,--output", output_, "Output format")
      .oneOf({"text", "json"});
  coordinator_.declare(command);
  return command;
}

int ClusterCommands::run() {
  const auto options = coordinator_.options();
  if (!options) return usageError(options.error().message);
  if (const auto valid = checkName("cluster", cluster_); !valid && !cluster_.empty()) {
    return usageError(valid.error().message);
  }
  if (patch_.replicas && !patch_.shards) return usageError("give --bootstrap-shards as well");
  if (set_.chosen() && patch_.json() == "{}") return usageError("give at least one setting");
  if (pause_.chosen() || resume_.chosen()) patch_.paused = pause_.chosen();

  http::Client client(*options);
  if (status_.chosen() && cluster_.empty()) {
    return show<ClusterList>(client.send({.method = "GET", .path = std::string(kClustersPath)}));
  }
  const auto cluster = chooseCluster(client);
  return show<ClusterStatus>(cluster ? client.send(requestFor(*cluster)) : cluster.error());
}

Result<std::string> ClusterCommands::chooseCluster(http::Client& client) const {
  if (!cluster_.empty()) return cluster_;
  const auto list = http::interpret<ClusterList>(
      client.send({.method = "GET", .path = std::string(kClustersPath)}));
  if (!list) return list.error();
  if (list->clusters.empty()) return because(Reason::NotFound, "no agent has reported yet");
  if (list->clusters.size() == 1) return list->clusters.front().name;
  std::vector<std::string> names;
  for (const auto& cluster : list->clusters) names.push_back(cluster.name);
  return because(Reason::BadRequest, "name one of the clusters: {}", join(names, ", "));
}

http::Request ClusterCommands::requestFor(const std::string& cluster) const {
  const std::string path = sprint("{}/{}", kClustersPath, cluster);
  if (status_.chosen()) return {.method = "GET", .path = path};
  if (!restart_.chosen())
    return {.method = "PATCH", .path = path + "/settings", .body = patch_.json()};
  std::map<std::string, std::string> body;
  if (!node_.empty()) body["node"] = node_;
  return {.method = "POST", .path = path + "/restart", .body = json::encode(body)};
}

template <class Body>
int ClusterCommands::show(const Result<http::Response>& response) const {
  const auto body = http::interpret<Body>(response);
  if (output_ == "json") {
    // As it came, so that a newer coordinator's fields get through.
    print(body ? response->body : json::encode(body.error()) + '\n');
  } else if (body) {
    print(statusText(*body));
  }
  return body ? kExitDone : failure(body.error());
}

}  // namespace baton
