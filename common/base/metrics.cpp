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

void Histogram::observe(Duration duration) {
  for (std::size_t i = 0; i < kBounds.size(); ++i)
    atMost.at(i) += duration <= kBounds.at(i) ? 1 : 0;
  ++count;
  sum += duration;
}

MetricsPage& MetricsPage::gauge(std::string_view name, std::string_view help) {
  return family(name, "gauge", help);
}

MetricsPage& MetricsPage::counter(std::string_view name, std::string_view help) {
  return family(name, "counter", help);
}

MetricsPage& MetricsPage::histogram(std::string_view name, std::string_view help) {
  return family(name, "histogram", help);
}

MetricsPage& MetricsPage::distribution(const Histogram& histogram, const Labels& labels) {
  const auto bucket = [&](const std::string& bound, int count) {
    Labels all = labels;
    all.emplace_back("le", bound);
    append(count, all, "_bucket");
  };
  for (std::size_t i = 0; i < Histogram::kBounds.size(); ++i) {
    bucket(sprint("{}", std::chrono::duration<double>(Histogram::kBounds.at(i)).count()),
           histogram.atMost.at(i));
  }
  bucket("+Inf", histogram.count);
  return append(std::chrono::duration<double>(histogram.sum).count(), labels, "_sum")
      .append(histogram.count, labels, "_count");
}

MetricsPage& MetricsPage::family(std::string_view name, std::string_view type,
                                 std::string_view help) {
  family_ = name;
  text_ += sprint("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
  return *this;
}

MetricsPage& MetricsPage::append(double value, const Labels& labels, std::string_view suffix) {
  std::vector<std::string> pairs;
  pairs.reserve(labels.size());
  for (const auto& [name, text] : labels) {
    pairs.push_back(sprint("{}=\"{}\"", name, escapeLabel(text)));
  }
  text_ += pairs.empty() ? sprint("{}{} {}\n", family_, suffix, value)
                         : sprint("{}{}{{{}}} {}\n", family_, suffix, join(pairs, ","), value);
  return *this;
}

}  // namespace baton
