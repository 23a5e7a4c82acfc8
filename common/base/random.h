#pragma once

#include <random>
#include <string>

#include "common/base/format.h"

namespace baton {

// Twelve hex digits that tell one run of something from another.
inline std::string randomId() {
  std::random_device source;
  return sprint("{:06x}{:06x}", source() & 0xffffffU, source() & 0xffffffU);
}

}  // namespace baton
