#include "common/valkey/resp.h"

#include <hiredis.h>

#include <new>
#include <span>

#include "common/base/text.h"

namespace baton {
namespace {

constexpr std::size_t kMaxElements = 1 << 20;
constexpr int kMaxNesting = 6;

// hiredis allocates an array as soon as it has read its length, so the length is checked first.
redisReplyObjectFunctions* boundedFunctions(const redisReplyObjectFunctions& standard) {
  static const redisReplyObjectFunctions kStandard = standard;
  static redisReplyObjectFunctions bounded = [] {
    redisReplyObjectFunctions functions = kStandard;
    functions.createArray = [](const redisReadTask* task, auto elements) -> void* {
      int depth = 0;
      for (const auto* outer = task->parent; outer != nullptr; outer = outer->parent) ++depth;
      const bool fits = static_cast<std::size_t>(elements) <= kMaxElements && depth < kMaxNesting;
      return fits ? kStandard.createArray(task, elements) : nullptr;
    };
    return functions;
  }();
  return &bounded;
}

Reply convert(const redisReply& raw) {
  Reply reply;
  switch (raw.type) {
    case REDIS_REPLY_STRING:
    case REDIS_REPLY_STATUS:
    case REDIS_REPLY_ERROR:
      reply.kind = raw.type == REDIS_REPLY_ERROR ? Reply::Kind::Error : Reply::Kind::Text;
      reply.text.assign(raw.str, raw.len);
      break;
    case REDIS_REPLY_INTEGER:
      reply.kind = Reply::Kind::Integer;
      reply.integer = raw.integer;
      break;
    case REDIS_REPLY_ARRAY:
      reply.kind = Reply::Kind::Array;
      for (const auto* element : std::span(raw.element, raw.elements)) {
        reply.elements.push_back(convert(*element));
      }
      break;
    default: break;
  }
  return reply;
}

}  // namespace

Cause refusalOf(std::string_view name, const Reply& reply) {
  const auto code = cut(reply.text, ' ').first;
  if (code == "NOPERM") {
    return because(Reason::NoPermission, "the ACL user may not run {} (NOPERM)", name);
  }
  if (code == "NOAUTH" || code == "WRONGPASS") {
    return because(Reason::AuthFailed, "the server does not accept the login ({})", code);
  }
  if (code == "LOADING") return because(Reason::Loading, "the server is loading its data");
  if (code == "BUSY") return because(Reason::Busy, "the server is running a script");
  const auto text = std::string_view(reply.text).substr(0, reply.text.find(", with args"));
  return because(Reason::CommandFailed, "{} failed: {}", name, text.substr(0, 200));
}

std::string encodeCommand(const Command& command) {
  std::vector<const char*> words;
  std::vector<std::size_t> lengths;
  for (const auto& word : command) {
    words.push_back(word.data());
    lengths.push_back(word.size());
  }
  char* encoded = nullptr;
  const auto length = redisFormatCommandArgv(&encoded, static_cast<int>(words.size()), words.data(),
                                             lengths.data());
  if (length < 0) throw std::bad_alloc();
  const std::unique_ptr<char, void (*)(char*)> owner(encoded, redisFreeCommand);
  return {encoded, static_cast<std::size_t>(length)};
}

ReplyReader::ReplyReader() : reader_(redisReaderCreate(), redisReaderFree) {
  if (!reader_) throw std::bad_alloc();
  reader_->fn = boundedFunctions(*reader_->fn);
}

Result<std::vector<Reply>> ReplyReader::feed(std::string_view bytes) {
  unanswered_ += bytes.size();
  if (unanswered_ > kMaxReplyBytes) {
    return because(Reason::BadReply, "a reply is larger than {} bytes", kMaxReplyBytes);
  }
  redisReaderFeed(reader_.get(), bytes.data(), bytes.size());
  std::vector<Reply> replies;
  while (true) {
    void* raw = nullptr;
    if (redisReaderGetReply(reader_.get(), &raw) != REDIS_OK) {
      return because(Reason::BadReply, "the reply is not valid RESP: {}",
                     reader_->err == REDIS_ERR_OOM ? "an array is too long or too deep"
                                                   : std::string(&reader_->errstr[0]));
    }
    if (raw == nullptr) return replies;
    const std::unique_ptr<void, void (*)(void*)> owner(raw, freeReplyObject);
    replies.push_back(convert(*static_cast<const redisReply*>(raw)));
    unanswered_ = 0;
  }
}

}  // namespace baton
