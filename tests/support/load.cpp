#include "tests/support/load.h"

#include <csignal>

#include "common/base/random.h"
#include "tests/support/catch.h"

namespace baton::test {

Load::Load(const Sandbox& sandbox, const Address& seed, const Words& flags,
           const Words& environment)
    : sandbox_(sandbox), name_("verify-" + randomId()) {
  process_ = std::make_unique<Process>(
      Words{program("baton"), "verify", seed.text(), "--duration", "6m", "--output", "json"} +
          flags,
      sandbox.path(name_ + ".json"), sandbox.path(name_ + ".log"),
      Words{"BATON_RATE=300"} + environment);
  eventually("the load is writing",
             [&] { return contains(sandbox_.read(name_ + ".log"), "writing"); });
}

VerifyResult Load::finish() {
  const int status = process_->stop(SIGTERM);
  const std::string output = sandbox_.read(name_ + ".json");
  UNSCOPED_INFO(output);
  const auto result = json::decode<VerifyResult>(output);
  REQUIRE(result);
  REQUIRE(status == (result->clean() ? 0 : 1));
  REQUIRE(result->acknowledged > 0);
  REQUIRE(result->unchecked == 0);
  return *result;
}

void Load::requireClean() {
  const VerifyResult result = finish();
  INFO(json::encode(result));
  REQUIRE(result.failed == 0);
  REQUIRE(result.lost == 0);
}

}  // namespace baton::test
