# Three shards of two pods, formed by Baton. Apply it in a namespace that is labelled
# valkey-baton.io/inject=enabled. It has no volumes and no password: add both for real data.
apiVersion: valkey-baton.io/v1alpha1
kind: Baton
metadata:
  name: shop
spec:
  bootstrap: {shards: 3, replicas: 1}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop
data:
  valkey.conf: |
    cluster-enabled yes
    cluster-require-full-coverage no
    cluster-allow-replica-migration no
    protected-mode no
    dir /data
---
apiVersion: v1
kind: Service
metadata:
  name: shop
spec:
  clusterIP: None
  selector: {valkey-baton.io/cluster: shop}
  ports:
    - {name: valkey, port: 6379}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: shop-0
  labels: {valkey-baton.io/cluster: shop}
spec:
  replicas: 2
  serviceName: shop
  podManagementPolicy: Parallel
  selector:
    matchLabels: {valkey-baton.io/cluster: shop, valkey-baton.io/shard: "0"}
  template:
    metadata:
      labels: {valkey-baton.io/cluster: shop, valkey-baton.io/shard: "0"}
    spec:
      securityContext: {runAsUser: 999, runAsGroup: 999}
      containers:
        - name: valkey
          image: valkey/valkey:9.0.3
          command: [valkey-server, /config/valkey.conf]
          volumeMounts:
            - {name: config, mountPath: /config}
            - {name: data, mountPath: /data}
      volumes:
        - {name: config, configMap: {name: shop}}
        - {name: data, emptyDir: {}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: shop-1
  labels: {valkey-baton.io/cluster: shop}
spec:
  replicas: 2
  serviceName: shop
  podManagementPolicy: Parallel
  selector:
    matchLabels: {valkey-baton.io/cluster: shop, valkey-baton.io/shard: "1"}
  template:
    metadata:
      labels: {valkey-baton.io/cluster: shop, valkey-baton.io/shard: "1"}
    spec:
      securityContext: {runAsUser: 999, runAsGroup: 999}
      containers:
        - name: valkey
          image: valkey/valkey:9.0.3
          command: [valkey-server, /config/valkey.conf]
          volumeMounts:
            - {name: config, mountPath: /config}
            - {name: data, mountPath: /data}
      volumes:
        - {name: config, configMap: {name: shop}}
        - {name: data, emptyDir: {}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: shop-2
  labels: {valkey-baton.io/cluster: shop}
spec:
  replicas: 2
  serviceName: shop
  podManagementPolicy: Parallel
  selector:
    matchLabels: {valkey-baton.io/cluster: shop, valkey-baton.io/shard: "2"}
  template:
    metadata:
      labels: {valkey-baton.io/cluster: shop, valkey-baton.io/shard: "2"}
    spec:
      securityContext: {runAsUser: 999, runAsGroup: 999}
      containers:
        - name: valkey
          image: valkey/valkey:9.0.3
          command: [valkey-server, /config/valkey.conf]
          volumeMounts:
            - {name: config, mountPath: /config}
            - {name: data, mountPath: /data}
      volumes:
        - {name: config, configMap: {name: shop}}
        - {name: data, emptyDir: {}}
