#pragma once

#include <functional>

#include "common/base/address.h"
#include "common/base/time.h"

namespace baton::test {

struct Trace {
  struct Write {
    double sentAt;  // Both in milliseconds.
    double latency;
    bool retried;
  };
  std::string title;
  std::vector<Write> writes;
};

// Writes to each of three shards every 5 ms while `work` runs. A write that fails is sent again
// until it succeeds, and its latency is all of that time.
Trace traceWrites(std::string title, const Address& seed, const std::function<void()>& work);

// As SVG, one above the other.
std::string plot(const std::vector<Trace>& traces);

}  // namespace baton::test
