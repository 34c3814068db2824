{{- if .Values.rbac.aggregate }}
{{- $sets := (.Files.Get "files/permissions.yaml" | fromYaml).sets }}
{{- $rules := dict "view" list "edit" list }}
{{- range $part := concat (include "spillway.engines" . | splitList "," | compact) (.Values.apis | default list) }}
{{- range $rule := get $sets (print $part "Templates") | default list }}
{{- if has "list" $rule.verbs }}
{{- $_ := set $rules "view" (append $rules.view (merge (dict "verbs" (list "get" "list" "watch")) $rule)) }}
{{- $kinds := $rule.resources }}
{{- range list "flinkclusters" "flinkdeployments" }}{{ if has . $kinds }}{{ $kinds = append $kinds (print . "/scale") }}{{ end }}{{ end }}
{{- $verbs := list "get" "create" "update" "patch" "delete" "deletecollection" }}
{{- $_ := set $rules "edit" (append $rules.edit (dict "apiGroups" $rule.apiGroups "resources" $kinds "verbs" $verbs)) }}
{{- end }}
{{- end }}
{{- end }}
{{- range $role, $granted := $rules }}
{{- $labels := include "spillway.labels" $ | fromJson }}
{{- $_ := set $labels (print "rbac.authorization.k8s.io/aggregate-to-" $role) "true" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ print (include "spillway.qualifiedName" $) "-" $role | toJson }}
  labels: {{- toYaml $labels | nindent 4 }}
rules: {{- toYaml $granted | nindent 2 }}
{{- end }}
{{- end }}
