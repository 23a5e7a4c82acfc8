#pragma once

#include <string>
#include <vector>

#include "coordinator/cli/verify/result.h"
#include "coordinator/cli/verify/router.h"

namespace baton {

// Writes numbered keys to one shard, one after the other, and then reads back those that were
// acknowledged. Each shard has its own writer, so that no shard's writes hide another's gap.
class ShardWriter {
 public:
  struct Options {
    std::string keyPrefix;  // With a hash tag for the route's slot.
    Duration interval{};
    bool keepKeys = false;
  };

  ShardWriter(Loop& loop, std::unique_ptr<SlotRoute> route, Options options, VerifyResult& result,
              Task onDone);

  // Stops writing, and begins the check.
  void finish() { finishing_ = true; }

 private:
  void write();
  void check(std::size_t from);
  void clean(std::size_t from);
  [[nodiscard]] Command batch(const std::string& verb, std::size_t from) const;
  void noteProgress();

  std::unique_ptr<SlotRoute> route_;
  Options options_;
  VerifyResult& result_;
  Task onDone_;

  std::vector<bool> acknowledged_;  // By key number.
  Instant lastProgress_ = monotonicNow();
  bool finishing_ = false;
  Timer timer_;
};

}  // namespace baton
