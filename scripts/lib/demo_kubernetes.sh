#!/usr/bin/env bash
# The part of `scripts/demo --kubernetes` that runs inside the cluster.
set -euo pipefail
source scripts/lib/setup.sh

baton_field() { kubectl -n demo get baton shop -o "jsonpath={$1}"; }

heading "Installing the chart"
quietly helm install valkey-baton k8s/chart --namespace valkey-baton --create-namespace --wait
quietly kubectl create namespace demo
quietly kubectl label namespace demo valkey-baton.io/inject=enabled

heading "Starting k8s/examples/statefulsets.yaml: six pods on Valkey 9.0.3, with no volumes"
quietly kubectl -n demo apply -f k8s/examples/statefulsets.yaml
quietly kubectl -n demo wait baton/shop --for=condition=Converged --timeout=2m
quietly kubectl -n demo wait pod --all --for=condition=Ready --timeout=1m
kubectl -n demo get batons

seed=$(kubectl -n demo get pod shop-0-0 -o 'jsonpath={.status.podIP}')
build/baton verify "$seed:6379" --duration 5m >"$CLUSTER_DIR/verify.out" 2>&1 &
load=$!
until grep -qs 'writing to' "$CLUSTER_DIR/verify.out"; do
    kill -0 "$load" || die "the load did not start: $(cat "$CLUSTER_DIR/verify.out")"
    sleep 0.05
done

heading "Giving all three StatefulSets Valkey 9.1.0 at once, under writes"
started=$SECONDS
quietly kubectl -n demo set image statefulset -l valkey-baton.io/cluster=shop valkey=valkey/valkey:9.1.0
quietly kubectl -n demo wait baton/shop --for=condition=WorkloadRollPending
shown=
until [[ $shown == Converged* ]]; do
    ((SECONDS - started < 240)) || die "the roll did not finish: $(baton_field .status.message)"
    now=$(kubectl -n demo get baton shop -o go-template \
        --template '{{with .status}}{{.phase}}, {{.updatedNodes}} of {{.nodes}} updated {{.permitHolder}}{{end}}')
    if [[ $now != "$shown" ]]; then printf '  %2d s  %s\n' $((SECONDS - started)) "${now/updated s/updated; permit: s}"; fi
    shown=$now
    sleep 0.3
done
took=$((SECONDS - started))

verdict=0
kill -TERM "$load"
wait "$load" || verdict=$?
heading "Measured"
grep -v ' baton info: ' "$CLUSTER_DIR/verify.out"
echo "total time           $took s"
exit "$verdict"
