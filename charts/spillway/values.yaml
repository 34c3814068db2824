# docs/install.md explains these. A key that is not listed here is refused.

# member runs workloads in this cluster, alone or in a fleet. hub sends them to members.
role: member

# Each engine brings its own CRDs and permissions. Leave off any that another operator runs here.
engines:
  flink: true
  kafka: false
  spark: false

# Optional APIs to serve besides, such as apache-flink. Each needs its engine, and brings its own CRDs and permissions.
apis: []

# Defaults for every FlinkDeployment, as the Apache operator's files by name: flink-conf.yaml or config.yaml,
# log4j-console.properties and logback-console.xml. A change restarts the operator, and no job.
flinkDefaults: {}

# The namespaces to manage, each with a Role. They must exist. With none, all are managed.
namespaces: []

# One acts, and the others stand by.
replicas: 2

# The operator's image. Jobs' pods run it too, as their guard.
image:
  repository: spillway
  # The chart's appVersion if empty.
  tag: ''
  # sha256:..., in place of the tag.
  digest: ''
  pullPolicy: IfNotPresent
  # Names of Secrets, for the operator's pods only.
  pullSecrets: []

# Those of docs/settings.md, named as the flag is, such as `concurrency: 32`. A change restarts the operator.
settings: {}

# Overrides that apply with no restart.
liveConfig:
  # Live settings, such as `log-level: debug`, for a mounted file.
  settings: {}
  # Also take them from the ConfigMaps in the release's namespace that have these labels.
  selector: ''

crds:
  # Install and upgrade the CRDs. Uninstalling never removes them.
  install: true
  # Replace CRDs that are there already, and adopt their objects. Helm then needs --take-ownership too.
  takeOver: false

rbac:
  # The operator's roles, and their bindings.
  create: true
  # With Kafka, a ClusterRole to get Nodes, even with a list of namespaces. For racks and NodePort listeners.
  readNodes: true
  # Add the engines' kinds to Kubernetes' view, edit and admin roles.
  aggregate: false
  # Who else gets the operator's roles, such as `{ kind: User, name: spillway }`.
  extraSubjects: []

serviceAccount:
  create: true
  # The release's full name if empty.
  name: ''
  annotations: {}

# Service accounts and Roles for the pods of each engine that is on. Uninstalling never removes them.
jobAccounts:
  # Where to make them. With none, in each of `namespaces`.
  namespaces: []
  flink:
    create: true
    name: flink
    annotations: {}
  spark:
    create: true
    name: spark
    annotations: {}

hub:
  # What policies may select besides the engines' kinds, as RESOURCE or RESOURCE.GROUP.
  propagate: [configmaps, persistentvolumeclaims, secrets, serviceaccounts]
  # For an API server that runs no pods: only CRDs, the service account and its roles.
  apiOnly: false
  # For the cluster that runs that hub's pods: a Secret whose key `kubeconfig` leads to the API server.
  kubeconfigSecret: ''

# These need the Prometheus operator's CRDs.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
prometheusRule:
  enabled: false
  labels: {}

# The rest goes into the operator's pods as it is.
resources:
  requests: { cpu: 100m, memory: 256Mi }
  limits: { memory: 1Gi }
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: { type: RuntimeDefault }
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
podLabels: {}
podAnnotations: {}
priorityClassName: ''
nodeSelector: {}
tolerations: []
# If empty, the replicas prefer different nodes.
affinity: {}
topologySpreadConstraints: []
env: []
volumes: []
volumeMounts: []
