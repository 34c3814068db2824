{{- if and (gt (int .Values.replicas) 1) (not .Values.hub.apiOnly) }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "spillway.name" . | toJson }}
  namespace: {{ toJson .Release.Namespace }}
  labels: {{ include "spillway.labels" . }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{ include "spillway.selector" . }}
{{- end }}
