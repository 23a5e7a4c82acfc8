image:
  repository: valkey-baton
  tag: dev
  pullPolicy: IfNotPresent

coordinator:
  replicas: 2
  resources:
    requests: {cpu: 20m, memory: 64Mi}
  # Further flags of baton-coordinator, such as --stall-after=5m.
  extraArgs: []
  imagePullSecrets: []
  nodeSelector: {}
  tolerations: []
  priorityClassName: ""

agent:
  # Of the injected containers. With no limits here, they get 500m of CPU and 256Mi of memory
  # where the server has such a limit. Set limits equal to requests to keep Guaranteed pods so.
  resources:
    requests: {cpu: 10m, memory: 32Mi}
