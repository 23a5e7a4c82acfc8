# Everything that the static launcher needs. Each program picks its own libuv and hiredis to link.
base = declare_dependency(
  include_directories: root,
  dependencies: threads,
  link_with: static_library(
    'base',
    'base/address.cpp',
    'base/files.cpp',
    'base/flags.cpp',
    'base/log.cpp',
    'base/metrics.cpp',
    'base/text.cpp',
    'base/time.cpp',
    'json/document.cpp',
    'loop/capture.cpp',
    'loop/loop.cpp',
    'loop/stream.cpp',
    'valkey/resp.cpp',
    'valkey/slots.cpp',
    'valkey/topology.cpp',
    'valkey/version.cpp',
    include_directories: root,
    dependencies: [
      cli11,
      hiredis.partial_dependency(compile_args: true),
      libuv.partial_dependency(compile_args: true),
      rapidjson,
      spdlog,
    ],
  ),
)

network = declare_dependency(
  dependencies: [base, hiredis, libuv],
  link_with: static_library(
    'network',
    'http/client.cpp',
    'http/routing.cpp',
    'http/server.cpp',
    'valkey/connection.cpp',
    'valkey/tls_session.cpp',
    dependencies: [base, hiredis, httplib, libuv, openssl],
  ),
)

loop_server = declare_dependency(
  dependencies: [network, http_parser],
  link_with: static_library(
    'loop_server',
    'http/loop_server.cpp',
    'http/request_reader.cpp',
    'http/server_tls.cpp',
    'loop/tcp_listener.cpp',
    dependencies: [network, http_parser, openssl],
  ),
)
