{{- if and .Values.rbac.create (not .Values.hub.kubeconfigSecret) }}
{{- $table := .Files.Get "files/permissions.yaml" | fromYaml }}
{{- $sets := $table.sets }}
{{- $engines := include "spillway.engines" . | splitList "," | compact }}
{{- $account := dict "kind" "ServiceAccount" "name" (include "spillway.accountName" .) "namespace" .Release.Namespace }}
{{- $role := dict "root" . "name" (include "spillway.qualifiedName" .) "subjects" (prepend .Values.rbac.extraSubjects $account) }}

{{- /* In its own namespace. */}}
{{- $rules := $sets.lease }}
{{- range $rules }}{{ if hasKey . "resourceNames" }}{{ $_ := set . "resourceNames" (list (include "spillway.name" $)) }}{{ end }}{{ end }}
{{- if .Values.liveConfig.selector }}{{ $rules = concat $rules $sets.liveConfig }}{{ end }}
{{- include "spillway.role" (merge (dict "name" (include "spillway.name" .) "namespace" .Release.Namespace "rules" $rules) $role) }}

{{- if eq .Values.role "hub" }}
{{- $rules = $sets.hub }}
{{- range concat $engines (.Values.apis | default list) }}{{ $rules = concat $rules (get $sets (print . "Templates") | default list) }}{{ end }}
{{- range .Values.hub.propagate }}
{{- $parts := splitn "." 2 . }}
{{- range $table.propagated }}
{{- $rules = append $rules (dict "apiGroups" (list ($parts._1 | default "")) "resources" (list (print $parts._0 .suffix)) "verbs" .verbs) }}
{{- end }}
{{- end }}
{{- include "spillway.role" (merge (dict "rules" $rules) $role) }}

{{- /* `spillway join` would make this namespace, but its Role is needed first. */}}
{{- $live := lookup "v1" "Namespace" "" $table.tokenNamespace }}
{{- if or (not $live) (include "spillway.owns" (list . $live)) }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ $table.tokenNamespace }}
  annotations: {{ include "spillway.kept" dict }}
{{- end }}
{{- include "spillway.role" (merge (dict "namespace" $table.tokenNamespace "rules" $sets.memberTokens) $role) }}

{{- else }}
{{- $rules = $sets.member }}
{{- range $engines }}
{{- $rules = concat $rules (get $sets .) }}
{{- if eq (get $.Values.settings "service-route") "proxy" }}{{ $rules = concat $rules (get $sets (print . "Proxy")) }}{{ end }}
{{- end }}
{{- range .Values.apis }}{{ $rules = concat $rules (get $sets . | default list) }}{{ end }}
{{- $everywhere := ternary $sets.kafkaNodes list (and .Values.engines.kafka .Values.rbac.readNodes) }}
{{- range .Values.namespaces }}
{{- include "spillway.role" (merge (dict "namespace" . "rules" $rules) $role) }}
{{- else }}
{{- $everywhere = concat $rules $sets.apiServers (ternary $sets.flinkNodes list .Values.engines.flink) $everywhere }}
{{- end }}
{{- if $everywhere }}{{ include "spillway.role" (merge (dict "rules" $everywhere) $role) }}{{ end }}
{{- end }}
{{- end }}
