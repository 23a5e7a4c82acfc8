#include "common/base/metrics.h"

#include "common/base/format.h"
#include "common/base/text.h"

namespace baton {
namespace {

std::string escapeLabel(std::string_view value) {
  std::string escaped;
  for (const char c : validUtf8(value)) {
    if (c == '\\' || c == '"' || c == '\n') escaped += '\\';
    escaped += c == '\n' ? 'n' : c;
  }
  return escaped;
}

}  // namespace

MetricsPage& MetricsPage::gauge(std::string_view name, std::string_view help) {
  return family(name, "gauge", help);
}

MetricsPage& MetricsPage::counter(std::string_view name, std::string_view help) {
  return family(name, "counter", help);
}

MetricsPage& MetricsPage::family(std::string_view name, std::string_view type,
                                 std::string_view help) {
  family_ = name;
  text_ += sprint("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
  return *this;
}

MetricsPage& MetricsPage::append(double value, const Labels& labels) {
  std::vector<std::string> pairs;
  pairs.reserve(labels.size());
  for (const auto& [name, text] : labels) {
    pairs.push_back(sprint("{}=\"{}\"", name, escapeLabel(text)));
  }
  text_ += pairs.empty() ? sprint("{} {}\n", family_, value)
                         : sprint("{}{{{}}} {}\n", family_, join(pairs, ","), value);
  return *this;
}

}  // namespace baton
