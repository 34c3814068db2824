{{- if not .Values.hub.apiOnly }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "spillway.name" . | toJson }}
  namespace: {{ toJson .Release.Namespace }}
  labels: {{ include "spillway.labels" . }}
spec:
  # Each replica has metrics of its own, which matter most while it is not ready.
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{ include "spillway.selector" . }}
  ports:
    - { name: http, port: 8080, targetPort: http }
{{- end }}
