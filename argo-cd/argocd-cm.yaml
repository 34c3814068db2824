# Argo CD health checks for Spillway's kinds. It is a patch, and no whole ConfigMap:
#   kubectl -n argocd patch configmap argocd-cm --type merge --patch-file argocd-cm.yaml
# Every kind has the same conditions, so one script serves them all. See docs/argo-cd.md.
# `make generate` writes the lines after the script, one for each further kind.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.flinkoperator.k8s.io_FlinkCluster: &check |
    local status = obj.status or {}
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end

    local function holds(name)
      return conditions[name] ~= nil and conditions[name].status == "True"
    end

    local function health(verdict, condition)
      return { status = verdict, message = (condition.reason or "") .. ": " .. (condition.message or "") }
    end

    -- A paused object keeps its last report, whatever edits follow.
    if holds("Paused") then
      return health("Suspended", conditions.Paused)
    end

    local ready = conditions.Ready
    if ready == nil or status.observedGeneration ~= obj.metadata.generation then
      return { status = "Progressing", message = "Spillway has not reported on this spec yet" }
    end
    if holds("Stalled") then
      return health("Degraded", conditions.Stalled)
    end

    -- Stopped on request; and a member that is down, which no work under way will mend.
    local byReason = {
      JobSuspended = "Suspended",
      JobCancelled = "Suspended",
      Suspended = "Suspended",
      ClusterNotReachable = "Degraded",
      ClusterNotReady = "Degraded",
    }
    return health(byReason[ready.reason] or (holds("Ready") and "Healthy" or "Progressing"), ready)
  resource.customizations.health.spillway.dev_FlinkJob: *check
  resource.customizations.health.kafka.banzaicloud.io_KafkaCluster: *check
  resource.customizations.health.kafka.banzaicloud.io_KafkaTopic: *check
  resource.customizations.health.kafka.banzaicloud.io_KafkaUser: *check
  resource.customizations.health.spark.apache.org_SparkApplication: *check
  resource.customizations.health.spark.apache.org_SparkCluster: *check
  resource.customizations.health.cluster.karmada.io_Cluster: *check
  resource.customizations.health.policy.karmada.io_PropagationPolicy: *check
  resource.customizations.health.policy.karmada.io_ClusterPropagationPolicy: *check
  resource.customizations.health.policy.karmada.io_OverridePolicy: *check
  resource.customizations.health.policy.karmada.io_ClusterOverridePolicy: *check
  resource.customizations.health.policy.karmada.io_ClusterTaintPolicy: *check
  resource.customizations.health.work.karmada.io_ResourceBinding: *check
  resource.customizations.health.work.karmada.io_ClusterResourceBinding: *check
  resource.customizations.health.work.karmada.io_Work: *check
  resource.customizations.health.config.karmada.io_ResourceInterpreterCustomization: *check
  resource.customizations.health.policy.karmada.io_FederatedResourceQuota: *check
