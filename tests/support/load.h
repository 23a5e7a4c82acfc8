#pragma once

#include <memory>

#include "coordinator/cli/verify/result.h"
#include "tests/support/node.h"

namespace baton::test {

// `baton verify`, from when it has begun to write until finish().
class Load {
 public:
  Load(const Sandbox& sandbox, const Address& seed, const Words& flags = {},
       const Words& environment = {});

  VerifyResult finish();

  // No write failed and none was lost.
  void requireClean();

 private:
  const Sandbox& sandbox_;
  std::string name_;
  std::unique_ptr<Process> process_;
};

}  // namespace baton::test
