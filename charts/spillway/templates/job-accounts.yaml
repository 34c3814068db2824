{{- /* Kept on uninstall: a running JobManager or driver would lose its token with its account. */ -}}
{{- if eq .Values.role "member" }}
{{- $sets := (.Files.Get "files/permissions.yaml" | fromYaml).sets }}
{{- range $engine, $account := omit .Values.jobAccounts "namespaces" }}
{{- if and (get $.Values.engines $engine) $account.create }}
{{- range $.Values.jobAccounts.namespaces | default $.Values.namespaces }}
{{- /* --take-ownership would replace the rules that running jobs depend on. */}}
{{- $namespace := . }}
{{- range $kind, $version := dict "ServiceAccount" "v1" "Role" "rbac.authorization.k8s.io/v1" "RoleBinding" "rbac.authorization.k8s.io/v1" }}
{{- $live := lookup $version $kind $namespace $account.name }}
{{- if and $live (not (include "spillway.owns" (list $ $live))) }}
{{- fail (printf "%s %s/%s is there already, and not from this release. To go on using it, set jobAccounts.%s.create=false; or choose another jobAccounts.%s.name." $kind $namespace $account.name $engine $engine) }}
{{- end }}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ toJson $account.name }}
  namespace: {{ toJson . }}
  labels: {{ include "spillway.labels" $ }}
  annotations: {{ include "spillway.kept" $account.annotations }}
{{- $subject := dict "kind" "ServiceAccount" "name" $account.name "namespace" . }}
{{- $kept := include "spillway.kept" dict | fromJson }}
{{- include "spillway.role" (dict "root" $ "name" $account.name "namespace" . "annotations" $kept "rules" (get $sets (print $engine "Pods")) "subjects" (list $subject)) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
