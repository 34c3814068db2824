{{- /* A Secret, since a site's defaults often hold the keys of its checkpoint store. */ -}}
{{- if and .Values.flinkDefaults (not .Values.hub.apiOnly) }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ print (include "spillway.name" .) "-flink-defaults" | toJson }}
  namespace: {{ toJson .Release.Namespace }}
  labels: {{ include "spillway.labels" . }}
data:
  {{- range $file, $text := .Values.flinkDefaults }}
  {{ $file }}: {{ b64enc $text | toJson }}
  {{- end }}
{{- end }}
