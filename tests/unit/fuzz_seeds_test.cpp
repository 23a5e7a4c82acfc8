#include "common/base/files.h"
#include "tests/fuzz/targets.h"
#include "tests/support/catch.h"
#include "tests/support/sandbox.h"

namespace baton::test {
namespace {

TEST_CASE("every fuzz target has seeds, and survives them", "[fuzz]") {
  for (const auto& [name, target] : fuzzTargets()) {
    const std::string folder = sourcePath("tests/fuzz/seeds/" + name);
    const auto seeds = listFolder(folder);
    REQUIRE((seeds && !seeds->empty()));
    for (const auto& seed : *seeds) target(*readFile(resolvePath(folder, seed), 65536));
  }
}

}  // namespace
}  // namespace baton::test
