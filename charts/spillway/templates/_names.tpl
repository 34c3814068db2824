{{- define "spillway.name" -}}
{{- ternary .Release.Name (printf "%s-spillway" .Release.Name) (contains "spillway" .Release.Name) | replace "." "-" -}}
{{- end }}

{{/* For what lies outside the release's namespace, where releases of one name would meet. */}}
{{- define "spillway.qualifiedName" -}}
{{ include "spillway.name" . }}:{{ .Release.Namespace }}
{{- end }}

{{- define "spillway.accountName" -}}
{{ .Values.serviceAccount.name | default (include "spillway.name" .) }}
{{- end }}

{{- define "spillway.image" -}}
{{- with .Values.image -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end -}}
{{- end }}

{{- define "spillway.selector" -}}
{{ toJson (dict "app.kubernetes.io/name" "spillway" "app.kubernetes.io/instance" .Release.Name) }}
{{- end }}

{{/* Takes the root and further labels, which cannot replace ours. */}}
{{- define "spillway.labelsWith" -}}
{{- $root := first . -}}
{{- $ours := dict "app.kubernetes.io/version" $root.Chart.AppVersion "app.kubernetes.io/managed-by" $root.Release.Service -}}
{{ merge (include "spillway.selector" $root | fromJson) $ours (last .) | toJson }}
{{- end }}

{{- define "spillway.labels" -}}
{{ include "spillway.labelsWith" (list . dict) }}
{{- end }}

{{/* These annotations, and those that make Helm and Argo CD leave an object behind. */}}
{{- define "spillway.kept" -}}
{{ merge (dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Delete=false,Prune=false") . | toJson }}
{{- end }}

{{/* Takes the root and a live object. Empty unless this release made it. */}}
{{- define "spillway.owns" -}}
{{- $release := (first .).Release -}}
{{- $marks := dig "metadata" "annotations" dict (last .) -}}
{{- if and (eq (get $marks "meta.helm.sh/release-name") $release.Name) (eq (get $marks "meta.helm.sh/release-namespace") $release.Namespace) }}true{{ end -}}
{{- end }}

{{/* The engines that are on, separated by commas. */}}
{{- define "spillway.engines" -}}
{{- $on := list -}}
{{- range $name, $isOn := .Values.engines }}{{ if $isOn }}{{ $on = append $on $name }}{{ end }}{{ end -}}
{{- join "," $on -}}
{{- end }}

{{/* A setting's value as the operator reads it. Helm would print a large number as 1e+06. */}}
{{- define "spillway.settingText" -}}
{{- if kindIs "slice" . }}{{ join "," . }}{{ else if kindIs "string" . }}{{ . }}{{ else }}{{ toJson . }}{{ end -}}
{{- end }}
