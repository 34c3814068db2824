{{- if not .Values.hub.apiOnly }}
{{- $name := include "spillway.name" . }}
{{- $kubeconfigSecret := .Values.hub.kubeconfigSecret }}
{{- $flags := dict
  "role" .Values.role
  "engines" (include "spillway.engines" .)
  "guard-image" (include "spillway.image" .)
  "lease-name" $name
  "lease-namespace" .Release.Namespace
  "operator-pod-labels" "app.kubernetes.io/name=spillway"
  "http-port" 8080
  "dynamic-config-file" "/etc/spillway/live/live.properties" }}
{{- with .Values.apis }}{{ $_ := set $flags "apis" . }}{{ end }}
{{- $annotations := deepCopy (.Values.podAnnotations | default dict) }}
{{- with .Values.flinkDefaults }}
{{- $_ := set $flags "flink-defaults" "/etc/spillway/flink-defaults" }}
{{- /* The operator reads them only as it starts. */}}
{{- $_ := set $annotations "spillway.dev/flink-defaults" (toJson . | sha256sum | trunc 8) }}
{{- end }}
{{- with .Values.namespaces }}{{ $_ := set $flags "namespaces" . }}{{ end }}
{{- if .Values.crds.takeOver }}{{ $_ := set $flags "adopt" "all" }}{{ end }}
{{- with .Values.liveConfig.selector }}
{{- $flags = merge $flags (dict "dynamic-config-selector" . "dynamic-config-namespace" $.Release.Namespace) }}
{{- end }}
{{- range $flag, $value := .Values.settings }}{{ $_ := set $flags $flag $value }}{{ end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ toJson $name }}
  namespace: {{ toJson .Release.Namespace }}
  labels: {{ include "spillway.labels" . }}
spec:
  replicas: {{ int .Values.replicas }}
  selector:
    matchLabels: {{ include "spillway.selector" . }}
  template:
    metadata:
      labels: {{ include "spillway.labelsWith" (list . .Values.podLabels) }}
      annotations: {{ toJson $annotations }}
    spec:
      serviceAccountName: {{ include "spillway.accountName" . | toJson }}
      automountServiceAccountToken: {{ empty $kubeconfigSecret }}
      # A Service named spillway-http would otherwise set SPILLWAY_HTTP_PORT.
      enableServiceLinks: false
      securityContext: {{ toJson .Values.podSecurityContext }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ toJson . }}
        {{- end }}
      {{- end }}
      {{- range $field, $value := pick .Values "priorityClassName" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
      {{- if $value }}
      {{ $field }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      {{- if not .Values.affinity }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{ include "spillway.selector" . }}
      {{- end }}
      containers:
        - name: spillway
          image: {{ include "spillway.image" . | toJson }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - run
            # Even one replica overlaps with its successor.
            - --leader-elect
            {{- range $flag, $value := $flags }}
            {{- /* The kubelet would expand $(NAME). */}}
            - {{ printf "--%s=%s" $flag (include "spillway.settingText" $value) | replace "$" "$$" | toJson }}
            {{- end }}
            {{- if $kubeconfigSecret }}
            - --kubeconfig=/etc/spillway/hub/kubeconfig
            {{- end }}
          {{- if or $kubeconfigSecret .Values.env }}
          env:
            {{- if $kubeconfigSecret }}
            # With a kubeconfig, the operator would listen only on loopback.
            - name: SPILLWAY_HTTP_HOST
              valueFrom: { fieldRef: { fieldPath: status.podIP } }
            {{- end }}
            {{- range .Values.env }}
            - {{ toJson . }}
            {{- end }}
          {{- end }}
          ports:
            - { name: http, containerPort: 8080 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{ toJson .Values.resources }}
          securityContext: {{ toJson .Values.securityContext }}
          volumeMounts:
            - { name: live, mountPath: /etc/spillway/live, readOnly: true }
            # Jars wait here on their way to a session cluster.
            - { name: tmp, mountPath: /tmp }
            {{- if $kubeconfigSecret }}
            - { name: hub, mountPath: /etc/spillway/hub, readOnly: true }
            {{- end }}
            {{- if .Values.flinkDefaults }}
            - { name: flink-defaults, mountPath: /etc/spillway/flink-defaults, readOnly: true }
            {{- end }}
            {{- range .Values.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: live
          configMap: { name: {{ toJson $name }} }
        - name: tmp
          emptyDir: {}
        {{- with $kubeconfigSecret }}
        - name: hub
          secret: { secretName: {{ toJson . }} }
        {{- end }}
        {{- if .Values.flinkDefaults }}
        - name: flink-defaults
          secret: { secretName: {{ print $name "-flink-defaults" | toJson }} }
        {{- end }}
        {{- range .Values.volumes }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
