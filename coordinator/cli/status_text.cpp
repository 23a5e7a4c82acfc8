#include "coordinator/cli/status_text.h"

#include <algorithm>

#include "common/base/text.h"

namespace baton {
namespace {

using Row = std::vector<std::string>;

std::string table(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) line += sprint("{:<{}}  ", row[i], widths[i]);
    text += sprint("  {}\n", printable(trim(line)));
  }
  return text;
}

std::string noteOn(const NodeStatus& node, const ClusterStatus& cluster) {
  for (const auto& permit : cluster.permits) {
    if (permit.node == node.name) return "has the permit; " + permit.heldBecause.text();
  }
  if (node.trouble) return node.trouble->text();
  return node.waiting ? node.waiting->text() : "";
}

std::string change(const std::string& from, const std::string& to) {
  return from == to ? from : sprint("{} -> {}", from, to);
}

Row rowOf(const NodeStatus& node, const ClusterStatus& cluster) {
  constexpr std::size_t kLongestSlots = 24;
  const Workload& workload = node.workload;
  const std::string slots = node.slots.text();
  const Version next = workload.desiredVersion.known() ? workload.desiredVersion : workload.version;
  return {node.name,
          slots.size() > kLongestSlots ? sprint("{} slots", node.slots.count()) : slots,
          std::string(nameOf(node.role)),
          workload.version.known() ? change(workload.version.text(), next.text()) : "",
          change(workload.revisions.running, workload.revisions.desired),
          noteOn(node, cluster)};
}

}  // namespace

std::string statusText(const ClusterStatus& cluster) {
  std::string text =
      printable(sprint("{}: {} ({})", cluster.name, nameOf(cluster.phase), cluster.why.message)) +
      '\n';
  for (const auto& condition : cluster.conditions) {
    const bool alarming = condition.type == "DataLost" || condition.type == "ConfigRejected";
    if (alarming && condition.holds()) text += sprint("  ! {}\n", printable(condition.text()));
  }
  if (cluster.settings.allowTakeover) text += "  ! allowTakeover is on\n";
  if (cluster.settings.allowDataLoss) text += "  ! allowDataLoss is on\n";
  std::vector<NodeStatus> nodes = cluster.nodes;
  const auto place = [](const NodeStatus& node) {
    return std::pair(node.slots.empty() ? kSlotCount : node.slots.ranges().front().first,
                     node.role != Role::Primary);
  };
  std::stable_sort(nodes.begin(), nodes.end(),
                   [&](auto& a, auto& b) { return place(a) < place(b); });
  std::vector<Row> rows{{"NODE", "SLOTS", "ROLE", "VERSION", "REVISION", "NOTE"}};
  for (const auto& node : nodes) rows.push_back(rowOf(node, cluster));
  return text + table(rows);
}

}  // namespace baton
