#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace baton {

// Builds a page in the Prometheus text format: a family, then its samples, then the next family.
class MetricsPage {
 public:
  using Labels = std::vector<std::pair<std::string_view, std::string_view>>;

  MetricsPage& gauge(std::string_view name, std::string_view help);
  MetricsPage& counter(std::string_view name, std::string_view help);

  template <class Number>
  MetricsPage& sample(Number value, const Labels& labels = {}) {
    return append(static_cast<double>(value), labels);
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  MetricsPage& family(std::string_view name, std::string_view type, std::string_view help);
  MetricsPage& append(double value, const Labels& labels);

  std::string family_;
  std::string text_;
};

}  // namespace baton
