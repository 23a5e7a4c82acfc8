# shellcheck shell=bash
# Runs the cases in tests/trials/. Sourced by scripts/bench, scripts/soak and scripts/clients.

source scripts/lib/setup.sh
source scripts/lib/kubernetes.sh

trials=(build/tests/trials --reporter compact)

prepare_trials() {
    install_build_packages
    provide_conda_valkeys || die "this needs micromamba, mamba or conda, for Valkey 9"
    build baton baton-agent baton-coordinator baton-launcher tests/trials
}

# trials_on_kubernetes FILTER: a subshell, so that its cluster is gone before the next trial is timed.
trials_on_kubernetes() (
    local obstacle
    obstacle=$(kubernetes_obstacle)
    if [[ -n $obstacle ]]; then
        echo "SKIP  $1: $obstacle"
        return
    fi
    start_cluster_with_chart
    scripts/cluster run "$CASE_CLUSTER" "${trials[@]}" "$1"
)
