#pragma once

#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "common/base/text.h"
#include "common/json/codec.h"

namespace baton::json {

// JSON that is written out in place, for documents that are not worth a struct:
//
//   object({{"name", name}, {"ports", array({7379})}})
class Literal {
 public:
  // Anything that encode() takes.
  template <class T>
  Literal(const T& value) : text_(encode(value)) {}
  Literal(const char* text) : text_(encode(std::string_view(text))) {}

  [[nodiscard]] const std::string& text() const { return text_; }

  friend Literal array(const std::vector<Literal>& elements);
  friend Literal object(const std::vector<std::pair<std::string, Literal>>& members);

 private:
  Literal(char open, const std::vector<std::string>& parts, char close)
      : text_(open + join(parts, ",") + close) {}

  std::string text_;
};

using Members = std::vector<std::pair<std::string, Literal>>;

inline Literal array(const std::vector<Literal>& elements) {
  std::vector<std::string> parts;
  parts.reserve(elements.size());
  for (const auto& element : elements) parts.push_back(element.text());
  return {'[', parts, ']'};
}

inline Literal object(const Members& members) {
  std::vector<std::string> parts;
  parts.reserve(members.size());
  for (const auto& [key, value] : members) parts.push_back(encode(key) + ':' + value.text());
  return {'{', parts, '}'};
}

}  // namespace baton::json
