{{- if and .Values.serviceMonitor.enabled (not .Values.hub.apiOnly) }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "spillway.name" . | toJson }}
  namespace: {{ toJson .Release.Namespace }}
  labels: {{ include "spillway.labelsWith" (list . .Values.serviceMonitor.labels) }}
spec:
  # So that the job is "spillway", whatever the release is called.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {{ include "spillway.selector" . }}
  endpoints:
    - port: http
      interval: {{ toJson .Values.serviceMonitor.interval }}
      # A workload's namespace must not be replaced by the operator's.
      honorLabels: true
{{- end }}
