#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/base/result.h"

// rapidjson behind a narrow, non-template front, so that only one file compiles it.
namespace baton::json {

inline constexpr int kMaxDepth = 64;

// A read-only place in a parsed document. A member or element that is not there reads as null.
class Value {
 public:
  Value() = default;

  [[nodiscard]] bool isNull() const;
  [[nodiscard]] bool isObject() const;
  [[nodiscard]] bool isArray() const;

  [[nodiscard]] std::optional<bool> boolean() const;
  [[nodiscard]] std::optional<std::int64_t> integer() const;
  [[nodiscard]] std::optional<double> number() const;
  [[nodiscard]] std::optional<std::string_view> string() const;

  // The string, or nothing if this is not one.
  [[nodiscard]] std::string text() const { return std::string(string().value_or("")); }

  Value operator[](std::string_view key) const;
  [[nodiscard]] std::vector<Value> elements() const;
  [[nodiscard]] std::vector<std::pair<std::string, Value>> members() const;

 private:
  friend Result<Value> parse(std::string_view text);
  friend class Writer;

  // Points at one rapidjson value and keeps its whole document alive.
  explicit Value(std::shared_ptr<const void> node) : node_(std::move(node)) {}

  std::shared_ptr<const void> node_;
};

// Fails with BadRequest on bad syntax, bad UTF-8, or nesting beyond kMaxDepth.
Result<Value> parse(std::string_view text);

// Compact JSON. Strings of any bytes come out as valid UTF-8.
class Writer {
 public:
  Writer();
  ~Writer();

  void beginObject();
  void endObject();
  void beginArray();
  void endArray();
  void key(std::string_view name);
  void null();
  void boolean(bool value);
  void integer(std::int64_t value);
  void number(double value);
  void string(std::string_view value);
  void copy(const Value& value);

  [[nodiscard]] std::string text() const;

 private:
  struct Output;
  std::unique_ptr<Output> output_;
};

}  // namespace baton::json
