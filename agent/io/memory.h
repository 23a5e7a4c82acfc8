#pragma once

#include <string>

#include "agent/core/overrides.h"
#include "common/base/files.h"
#include "common/json/codec.h"

namespace baton {

// What the agent must still know about the running server after a crash of its own.
struct Memory {
  int format = 1;
  std::string runId;  // The rest is about this run of the server, and void for any other.
  bool synced = false;
  bool emptied = false;
  ConfigValues originals;  // Of the settings that are overridden.
  ConfigValues
      baseline;  // A hash of each setting's value, as the server started or Baton last set it.

  bool operator==(const Memory&) const = default;

  static void fields(auto& self, auto& field) {
    field.required("format", self.format);
    field.required("runId", self.runId);
    field("synced", self.synced);
    field("emptied", self.emptied);
    field("originals", self.originals);
    field("baseline", self.baseline);
  }
};

class MemoryFile {
 public:
  explicit MemoryFile(const std::string& runDir) : path_(runDir + "/agent.json") {
    const auto text = readFile(path_, 1 << 20);
    const auto stored = text ? json::decode<Memory>(*text) : text.error();
    if (stored && stored->format == memory_.format) memory_ = *stored;
  }

  const Memory* operator->() const { return &memory_; }
  const Memory& operator*() const { return memory_; }

  // Takes the value even if it cannot be written.
  Status store(const Memory& memory) {
    if (memory == memory_) return {};
    memory_ = memory;
    return writeFileAtomically(path_, json::encode(memory_));
  }

 private:
  std::string path_;
  Memory memory_;
};

}  // namespace baton
