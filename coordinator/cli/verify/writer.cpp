#include "coordinator/cli/verify/writer.h"

#include <algorithm>

namespace baton {
namespace {

constexpr std::size_t kBatchSize = 500;
constexpr Duration kCheckPatience = 30s;
constexpr Duration kCheckRetry = 50ms;

}  // namespace

ShardWriter::ShardWriter(Loop& loop, std::unique_ptr<SlotRoute> route, Options options,
                         VerifyResult& result, Task onDone)
    : route_(std::move(route)),
      options_(std::move(options)),
      result_(result),
      onDone_(std::move(onDone)),
      timer_(loop) {
  write();
}

void ShardWriter::noteProgress() {
  const Instant now = monotonicNow();
  result_.longestGap = std::max(result_.longestGap, now - std::exchange(lastProgress_, now));
}

void ShardWriter::write() {
  if (finishing_) {
    noteProgress();  // An outage that lasts to the end is a gap too.
    return check(0);
  }
  const std::string number = std::to_string(acknowledged_.size());
  const Instant sentAt = monotonicNow();
  route_->send({"SET", options_.keyPrefix + number, number}, [=, this](const Result<Reply>& reply) {
    acknowledged_.push_back(static_cast<bool>(reply));
    ++(reply ? result_.acknowledged : result_.failed);
    if (reply) noteProgress();
    if (!reply && !result_.firstFailure) result_.firstFailure = reply.error();
    timer_.after(sentAt + options_.interval - monotonicNow(), [this] { write(); });
  });
}

Command ShardWriter::batch(const std::string& verb, std::size_t from) const {
  Command command{verb};
  for (std::size_t i = from; i < std::min(from + kBatchSize, acknowledged_.size()); ++i) {
    command.push_back(options_.keyPrefix + std::to_string(i));
  }
  return command;
}

void ShardWriter::check(std::size_t from) {
  if (from >= acknowledged_.size()) return clean(0);
  const Command command = batch("MGET", from);
  route_->send(command, [=, this, count = command.size() - 1](const Result<Reply>& reply) {
    if (reply && reply->elements.size() == count) {
      for (std::size_t i = 0; i < count; ++i) {
        const bool intact = reply->elements[i].text == std::to_string(from + i);
        result_.lost += acknowledged_[from + i] && !intact ? 1 : 0;
      }
      lastProgress_ = monotonicNow();
      return check(from + count);
    }
    if (monotonicNow() - lastProgress_ < kCheckPatience) {
      return timer_.after(kCheckRetry, [=, this] { check(from); });
    }
    result_.unchecked += std::count(acknowledged_.begin() + static_cast<std::ptrdiff_t>(from),
                                    acknowledged_.end(), true);
    if (!reply && !result_.firstFailure) result_.firstFailure = reply.error();
    onDone_();
  });
}

void ShardWriter::clean(std::size_t from) {
  if (options_.keepKeys || from >= acknowledged_.size()) return onDone_();
  route_->send(batch("DEL", from), [=, this](const Result<Reply>& reply) {
    clean(reply ? from + kBatchSize : acknowledged_.size());
  });
}

}  // namespace baton
