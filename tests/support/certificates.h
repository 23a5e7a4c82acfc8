#pragma once

#include "common/valkey/access.h"
#include "tests/support/catch.h"
#include "tests/support/process.h"

namespace baton::test {

// A self-signed certificate for `subjectAltName`, which is its own authority.
inline TlsFiles makeCertificate(const Sandbox& sandbox, const std::string& name,
                                const std::string& subjectAltName) {
  const std::string certificate = sandbox.path(name + ".crt");
  const std::string key = sandbox.path(name + ".key");
  REQUIRE(run(sandbox,
              {"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
               "-nodes", "-days", "2", "-subj", "/CN=" + name, "-addext",
               "subjectAltName=" + subjectAltName, "-keyout", key, "-out", certificate})
              .status == 0);
  return {.caFile = certificate, .certificateFile = certificate, .keyFile = key};
}

// All that valkey-operator lets its own user do.
inline constexpr std::string_view kOperatorRules =
    "-@all +@connection +info +role +config|get +config|set +acl|load +acl|getuser +acl|users "
    "+cluster|myid +cluster|myshardid +cluster|info +cluster|nodes +cluster|meet "
    "+cluster|addslotsrange +cluster|replicate +cluster|forget +cluster|failover "
    "+cluster|set-config-epoch";

}  // namespace baton::test
