#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>
#include <type_traits>

namespace baton {

// An enum that appears in JSON, logs or metrics declares `namesOf(E)` beside itself: its public
// spellings, in the order of its enumerators.
template <class E>
concept NamedEnum = std::is_enum_v<E> && requires(E value) { namesOf(value); };

template <class... Names>
constexpr auto enumNames(Names... names) {
  return std::array<std::string_view, sizeof...(Names)>{names...};
}

template <NamedEnum E>
constexpr std::string_view nameOf(E value) {
  return namesOf(value)[static_cast<std::size_t>(value)];
}

template <NamedEnum E>
constexpr std::optional<E> enumNamed(std::string_view name) {
  const auto names = namesOf(E{});
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) return static_cast<E>(i);
  }
  return std::nullopt;
}

}  // namespace baton
