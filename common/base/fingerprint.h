#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/base/format.h"

namespace baton {

// 64-bit FNV-1a over a sequence of parts. It tells contents apart; it does not resist forgery.
// Revisions are made of it, so its output must never change.
class Fingerprint {
 public:
  Fingerprint& add(std::string_view part) {
    feed(part);
    feed(sprint("/{};", part.size()));  // Keeps ("ab", "c") apart from ("a", "bc").
    return *this;
  }

  [[nodiscard]] std::string hex() const { return sprint("{:016x}", hash_); }

 private:
  void feed(std::string_view bytes) {
    for (const char c : bytes) hash_ = (hash_ ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  }

  std::uint64_t hash_ = 0xcbf29ce484222325;
};

}  // namespace baton
