{{- /* Mounted even while empty, so that the first override needs no restart either. */ -}}
{{- if not .Values.hub.apiOnly }}
{{- $text := "" }}
{{- range $name, $value := .Values.liveConfig.settings }}
{{- $text = printf "%s%s = %s\n" $text $name (include "spillway.settingText" $value) }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "spillway.name" . | toJson }}
  namespace: {{ toJson .Release.Namespace }}
  labels: {{ include "spillway.labels" . }}
data:
  live.properties: {{ toJson $text }}
{{- end }}
