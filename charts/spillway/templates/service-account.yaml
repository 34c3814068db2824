{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "spillway.accountName" . | toJson }}
  namespace: {{ toJson .Release.Namespace }}
  labels: {{ include "spillway.labels" . }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
{{- end }}
