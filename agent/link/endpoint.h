#pragma once

#include "common/base/address.h"
#include "common/valkey/access.h"

namespace baton {

// How the server's config says that it can be reached.
struct Endpoint {
  Address local;
  Address announced;  // For other nodes. The host is empty if the server binds every address.
  Access access;

  bool operator==(const Endpoint&) const = default;

  static void fields(auto& self, auto& field) {
    field("local", self.local);
    field("announced", self.announced);
    field("access", self.access);
  }
};

}  // namespace baton
