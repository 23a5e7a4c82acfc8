#pragma once

#include <string>
#include <vector>

#include "coordinator/core/census.h"

namespace baton {

// A set-up that does no harm now, and will at some restart or failure.
struct Finding : Cause {
  std::vector<std::string> nodes;

  static void fields(auto& self, auto& field) {
    Cause::fields(self, field);
    field("nodes", self.nodes);
  }
};

std::vector<Finding> examine(const Census& census);

}  // namespace baton
