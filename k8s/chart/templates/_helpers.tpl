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
