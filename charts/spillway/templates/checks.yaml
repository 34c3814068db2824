{{- /* Rules between values, which a schema could state but not explain. */ -}}
{{- with .Values }}
{{- if not (include "spillway.engines" $) }}
{{- fail "Every engine is off. Set engines.flink, engines.kafka or engines.spark to true." }}
{{- end }}
{{- $engineOfApi := ($.Files.Get "files/permissions.yaml" | fromYaml).engineOfApi }}
{{- range $api := .apis }}
{{- $engine := get $engineOfApi $api }}
{{- if not $engine }}
{{- fail (printf "apis names %s, but the optional APIs are %s." $api (keys $engineOfApi | sortAlpha | join ", " | default "none")) }}
{{- else if not (get $.Values.engines $engine) }}
{{- fail (printf "apis names %s, which needs engines.%s=true." $api $engine) }}
{{- end }}
{{- end }}
{{- if and .flinkDefaults (not (has "apache-flink" (.apis | default list))) }}
{{- fail "flinkDefaults applies only to Apache's kinds. Add apache-flink to apis." }}
{{- end }}
{{- if eq .role "hub" }}
{{- if or .namespaces .liveConfig.settings.namespaces .settings.selector }}
{{- fail "A hub serves its whole API server. Remove namespaces, liveConfig.settings.namespaces and settings.selector." }}
{{- end }}
{{- if .jobAccounts.namespaces }}
{{- fail "A hub runs no jobs. Set jobAccounts.namespaces in each member's release." }}
{{- end }}
{{- else if or .hub.apiOnly .hub.kubeconfigSecret }}
{{- fail "hub.apiOnly and hub.kubeconfigSecret need role=hub." }}
{{- end }}
{{- if and .hub.apiOnly .hub.kubeconfigSecret }}
{{- fail "hub.apiOnly is for the hub's API server, and hub.kubeconfigSecret for the cluster that runs its pods. Set one in each release." }}
{{- end }}
{{- if and .crds.takeOver (not .crds.install) }}
{{- fail "crds.takeOver needs crds.install." }}
{{- end }}
{{- if and (not .serviceAccount.create) (not .serviceAccount.name) }}
{{- fail "With serviceAccount.create=false, name the account in serviceAccount.name." }}
{{- end }}
{{- if and .engines.flink .engines.spark .jobAccounts.flink.create .jobAccounts.spark.create (eq .jobAccounts.flink.name .jobAccounts.spark.name) }}
{{- fail "jobAccounts.flink.name and jobAccounts.spark.name must differ." }}
{{- end }}
{{- end }}
