coordinator_core = declare_dependency(
  dependencies: [network, openssl],
  link_with: static_library(
    'coordinator',
    'core/bootstrap.cpp',
    'core/census.cpp',
    'core/convergence.cpp',
    'core/ledger.cpp',
    'core/membership_planner.cpp',
    'core/orphaned_shards.cpp',
    'core/plan.cpp',
    'core/roll_planner.cpp',
    'core/roster.cpp',
    'core/status.cpp',
    'platform/local.cpp',
    'service/cluster.cpp',
    'service/coordinator.cpp',
    'service/metrics.cpp',
    'service/routes.cpp',
    dependencies: [network, openssl],
  ),
)

cli_sources = files(
  'cli/cluster_commands.cpp',
  'cli/main.cpp',
  'cli/status_text.cpp',
  'cli/verify/command.cpp',
  'cli/verify/router.cpp',
  'cli/verify/writer.cpp',
)
