{{/* Names are fixed: a cluster has one Baton, and running agents know its Service by name. */}}
{{- define "baton.metadata" -}}
name: valkey-baton
labels:
  app.kubernetes.io/name: valkey-baton
{{- end }}

{{- define "baton.namespacedMetadata" -}}
{{ include "baton.metadata" . }}
namespace: {{ .Release.Namespace | quote }}
{{- end }}

{{- define "baton.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag }}
{{- end }}

{{/* Takes a list of the root and the end of the name. */}}
{{- define "baton.monitoringMetadata" -}}
name: valkey-baton-{{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels: {{- merge (dict "app.kubernetes.io/name" "valkey-baton") (first .).Values.monitoring.labels | toYaml | nindent 2 }}
{{- end }}
