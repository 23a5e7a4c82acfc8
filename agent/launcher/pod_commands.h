#pragma once

#include <string>

#include "common/base/address.h"
#include "common/base/result.h"

// What a pod needs done in images that have no shell.
namespace baton {

// Copies this program into the folder.
Status installSelf(const std::string& folder);

// Fails only if the agent says that the server is not live. An agent that is down says nothing, and
// is no reason to kill a server.
Status probeLiveness(const Address& agent);

}  // namespace baton
