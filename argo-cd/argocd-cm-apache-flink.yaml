# The check of argocd-cm.yaml, for Apache's Flink kinds. `make generate` writes this file.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.flink.apache.org_FlinkDeployment: &check |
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
  resource.customizations.health.flink.apache.org_FlinkSessionJob: *check
  resource.customizations.health.flink.apache.org_FlinkStateSnapshot: *check
