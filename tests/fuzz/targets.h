#pragma once

#include <map>
#include <string>
#include <string_view>

namespace baton::test {

// By name. Each takes any bytes, and aborts if a parser breaks its contract on them.
const std::map<std::string, void (*)(std::string_view)>& fuzzTargets();

}  // namespace baton::test
