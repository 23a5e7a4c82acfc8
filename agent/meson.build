launcher_core = declare_dependency(
  dependencies: base,
  link_with: static_library(
    'launcher',
    'launcher/agent_port.cpp',
    'launcher/config/access_guard.cpp',
    'launcher/config/catalogue.cpp',
    'launcher/config/directive.cpp',
    'launcher/config/encoding.cpp',
    'launcher/config/live_values.cpp',
    'launcher/config/mending.cpp',
    'launcher/config/quantity.cpp',
    'launcher/config/redaction.cpp',
    'launcher/config/renderer.cpp',
    'launcher/config/settings.cpp',
    'launcher/config/sources.cpp',
    'launcher/config/syntax.cpp',
    'launcher/config_tracker.cpp',
    'launcher/config_view.cpp',
    'launcher/data_files.cpp',
    'launcher/escort.cpp',
    'launcher/launch.cpp',
    'launcher/launch_source.cpp',
    'launcher/pod_commands.cpp',
    'launcher/ports.cpp',
    'launcher/rdb_header.cpp',
    'launcher/run_dir.cpp',
    'launcher/running_config.cpp',
    'launcher/server_binary.cpp',
    'launcher/server_process.cpp',
    'launcher/start_guard.cpp',
    'launcher/supervisor.cpp',
    'launcher/survey.cpp',
    'launcher/write_watch.cpp',
    dependencies: [base, libuv.partial_dependency(compile_args: true)],
  ),
)

# The launcher runs in the server's image, which may have any libc or none. Sanitizers need a
# dynamic program.
if get_option('b_sanitize') == 'none'
  launcher_linkage = declare_dependency(
    dependencies: [dependency('libuv-static', static: true), dependency('hiredis', static: true)],
    link_args: '-static',
  )
else
  launcher_linkage = [libuv, hiredis]
endif

agent_core = declare_dependency(
  dependencies: network,
  link_with: static_library(
    'agent',
    'agent.cpp',
    'core/acl_rules.cpp',
    'core/advice.cpp',
    'core/election.cpp',
    'core/handoff.cpp',
    'core/health.cpp',
    'core/live_batch.cpp',
    'core/note.cpp',
    'core/observation.cpp',
    'core/order_check.cpp',
    'core/succession.cpp',
    'core/successor.cpp',
    'duties/departure.cpp',
    'duties/guardian.cpp',
    'duties/order_desk.cpp',
    'io/coordinator_link.cpp',
    'io/launcher_link.cpp',
    'io/live_keeper.cpp',
    'io/local_server.cpp',
    'io/override_keeper.cpp',
    'io/prober.cpp',
    'io/procedure_runner.cpp',
    'io/server_access.cpp',
    'routes.cpp',
    dependencies: [network, openssl],
  ),
)
