#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/result.h"
#include "common/base/time.h"

namespace baton {

struct Captured {
  std::int64_t status = 0;
  std::string output;
  std::string errors;
};

// Runs a program to its end, blocking. `arguments` starts with its name for itself. Of each
// stream, at least the last `keptBytes` are kept.
Result<Captured> capture(const std::string& program, std::vector<std::string> arguments,
                         std::string input, Duration timeout, std::size_t keptBytes = 1 << 20);

// A null-terminated argv that points into `arguments`.
std::vector<char*> argumentVector(std::vector<std::string>& arguments);

}  // namespace baton
