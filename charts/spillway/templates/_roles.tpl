{{/* A role and its binding. Takes root, name, rules, subjects, and optionally namespace and annotations. */}}
{{- define "spillway.role" }}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- $metadata := pick . "name" "namespace" "annotations" }}
{{- $_ := set $metadata "labels" (include "spillway.labels" .root | fromJson) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ toJson .name }}
subjects: {{- toYaml .subjects | nindent 2 }}
{{- end }}
