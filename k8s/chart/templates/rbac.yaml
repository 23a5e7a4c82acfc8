apiVersion: v1
kind: ServiceAccount
metadata: {{- include "baton.namespacedMetadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "baton.metadata" . | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
  # Patching is for the annotation that tells an agent which authority to trust.
  - {apiGroups: [""], resources: [pods], verbs: [list, watch, delete, patch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - {apiGroups: [apps], resources: [statefulsets, replicasets, deployments], verbs: [list, watch]}
  - {apiGroups: [valkey-baton.io], resources: [batons], verbs: [get, list, watch, create]}
  - {apiGroups: [valkey-baton.io], resources: [batons/status], verbs: [update]}
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [valkey-baton]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{- include "baton.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: valkey-baton}
subjects:
  - {kind: ServiceAccount, name: valkey-baton, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "baton.namespacedMetadata" . | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [secrets], resourceNames: [valkey-baton], verbs: [get, patch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [valkey-baton], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "baton.namespacedMetadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: valkey-baton}
subjects:
  - {kind: ServiceAccount, name: valkey-baton, namespace: {{ .Release.Namespace | quote }}}
