#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "tests/support/sandbox.h"

namespace baton::test {

using Words = std::vector<std::string>;

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// A child process. It is killed when this is destroyed, or when the test's process dies.
class Process {
 public:
  // Output is appended to the two files. `environment` holds NAME=value.
  Process(Words command, const std::string& outPath, const std::string& errPath,
          const Words& environment = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t pid() const { return pid_; }
  void signal(int number) const;
  bool running();

  // The exit code, or 128 plus the signal.
  int wait(Duration patience = 60s);
  int stop(int signalNumber);

 private:
  pid_t pid_ = 0;
  std::optional<int> status_;
};

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

Outcome run(const Sandbox& sandbox, const Words& command, const Words& environment = {},
            Duration patience = 60s);

// The running children of a process, oldest first. Those that have ended but are not reaped count.
std::vector<pid_t> childrenOf(pid_t parent);

bool isAlive(pid_t pid);

}  // namespace baton::test
