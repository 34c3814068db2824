{{- if and .Values.prometheusRule.enabled (not .Values.hub.apiOnly) }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "spillway.name" . | toJson }}
  namespace: {{ toJson .Release.Namespace }}
  labels: {{ include "spillway.labelsWith" (list . .Values.prometheusRule.labels) }}
spec: {{- .Files.Get "files/alerts.yaml" | required "The chart has no files/alerts.yaml." | nindent 2 }}
{{- end }}
