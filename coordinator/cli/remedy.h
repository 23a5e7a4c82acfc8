#pragma once

#include <string_view>

#include "common/base/reason.h"

namespace baton {

// What a person can do about it. Empty if there is nothing but to wait.
std::string_view remedyFor(Reason reason);

}  // namespace baton
