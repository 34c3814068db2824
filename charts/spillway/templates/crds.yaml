{{- /* Templates, since Helm never upgrades what is in a crds folder. Deleting a CRD would delete every workload of its kind. */ -}}
{{- if and .Values.crds.install (not .Values.hub.kubeconfigSecret) }}
{{- $folders := concat (include "spillway.engines" . | splitList ",") (.Values.apis | default list) }}
{{- if eq .Values.role "hub" }}{{ $folders = append $folders "fleet" }}{{ end }}
{{- $foreign := list }}
{{- $unowned := list }}
{{- range $folders }}
{{- range $path, $_ := $.Files.Glob (printf "files/crds/%s/*.json" .) }}
{{- $crd := $.Files.Get $path | fromJson }}
{{- $live := lookup $crd.apiVersion $crd.kind "" $crd.metadata.name }}
{{- if and $live (not $.Values.crds.takeOver) }}
{{- if not (has "spillway" (dig "spec" "names" "categories" list $live)) }}
{{- $foreign = append $foreign $crd.metadata.name }}
{{- else if not (include "spillway.owns" (list $ $live)) }}
{{- $unowned = append $unowned $crd.metadata.name }}
{{- end }}
{{- end }}
{{- $_ := set $crd.metadata "annotations" (include "spillway.kept" ($crd.metadata.annotations | default dict) | fromJson) }}
---
{{ toJson $crd }}
{{- end }}
{{- end }}
{{- $problems := list }}
{{- if $foreign }}
{{- $problems = append $problems (printf "Another operator's CRDs are here: %s. To run beside it, switch that engine off." (join ", " $foreign)) }}
{{- end }}
{{- if $unowned }}
{{- $problems = append $problems (printf "Spillway's CRDs are here, but not from this release: %s. To go on upgrading them elsewhere, set crds.install=false." (join ", " $unowned)) }}
{{- end }}
{{- if $problems }}
{{- fail (printf "%s To replace them and take their objects over, add --set crds.takeOver=true --take-ownership, and with Helm 4 --server-side=true --force-conflicts." (join " " $problems)) }}
{{- end }}
{{- end }}
