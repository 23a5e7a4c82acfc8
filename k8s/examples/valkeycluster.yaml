# A cluster of valkey-io/valkey-operator. In a namespace labelled valkey-baton.io/inject=enabled it
# needs nothing more: its pods are injected, and a Baton named "shop" appears.
apiVersion: valkey.io/v1alpha1
kind: ValkeyCluster
metadata:
  name: shop
spec:
  image: valkey/valkey:9.0.3
  shards: 3
  replicas: 1
  config:
    maxmemory: 100mb
