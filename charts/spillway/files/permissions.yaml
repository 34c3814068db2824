# Written by `make generate`. Change the source, not this file.
tokenNamespace: karmada-cluster
propagated:
  - suffix: ''
    verbs:
      - get
      - list
      - watch
      - patch
  - suffix: /status
    verbs:
      - update
  - suffix: /finalizers
    verbs:
      - update
engineOfApi:
  apache-flink: flink
sets:
  member:
    - apiGroups:
        - ''
      resources:
        - events
      verbs:
        - get
        - create
        - patch
    - apiGroups:
        - ''
      resources:
        - namespaces
      verbs:
        - get
  apiServers:
    - apiGroups:
        - discovery.k8s.io
      resources:
        - endpointslices
      verbs:
        - list
        - watch
  flink:
    - apiGroups:
        - flinkoperator.k8s.io
      resources:
        - flinkclusters
      verbs:
        - get
        - list
        - watch
        - patch
    - apiGroups:
        - spillway.dev
      resources:
        - flinkjobs
      verbs:
        - get
        - list
        - watch
        - patch
    - apiGroups:
        - flinkoperator.k8s.io
      resources:
        - flinkclusters/status
      verbs:
        - update
    - apiGroups:
        - spillway.dev
      resources:
        - flinkjobs/status
      verbs:
        - update
    - apiGroups:
        - flinkoperator.k8s.io
      resources:
        - flinkclusters/finalizers
      verbs:
        - update
    - apiGroups:
        - spillway.dev
      resources:
        - flinkjobs/finalizers
      verbs:
        - update
    - apiGroups:
        - ''
      resources:
        - configmaps
        - secrets
        - services
      verbs:
        - get
        - list
        - watch
        - create
        - patch
        - delete
    - apiGroups:
        - apps
      resources:
        - controllerrevisions
        - deployments
        - statefulsets
      verbs:
        - get
        - list
        - watch
        - create
        - patch
        - delete
    - apiGroups:
        - autoscaling
      resources:
        - horizontalpodautoscalers
      verbs:
        - get
        - list
        - watch
        - create
        - patch
        - delete
    - apiGroups:
        - batch
      resources:
        - jobs
      verbs:
        - get
        - list
        - watch
        - create
        - patch
        - delete
    - apiGroups:
        - networking.k8s.io
      resources:
        - ingresses
        - networkpolicies
      verbs:
        - get
        - list
        - watch
        - create
        - patch
        - delete
    - apiGroups:
        - policy
      resources:
        - poddisruptionbudgets
      verbs:
        - get
        - list
        - watch
        - create
        - patch
        - delete
    - apiGroups:
        - ''
      resources:
        - pods
      verbs:
        - list
        - watch
        - delete
    - apiGroups:
        - ''
      resources:
        - pods/log
      verbs:
        - get
    - apiGroups:
        - ''
      resources:
        - persistentvolumeclaims
        - serviceaccounts
      verbs:
        - get
    - apiGroups:
        - scheduling.volcano.sh
      resources:
        - podgroups
      verbs:
        - get
        - list
        - watch
        - create
        - patch
        - delete
  flinkNodes:
    - apiGroups:
        - ''
      resources:
        - nodes
      verbs:
        - list
    - apiGroups:
        - networking.k8s.io
      resources:
        - servicecidrs
      verbs:
        - list
  kafka:
    - apiGroups:
        - kafka.banzaicloud.io
      resources:
        - kafkaclusters
        - kafkatopics
        - kafkausers
      verbs:
        - get
        - list
        - watch
        - patch
    - apiGroups:
        - kafka.banzaicloud.io
      resources:
        - kafkaclusters/status
        - kafkatopics/status
        - kafkausers/status
      verbs:
        - update
    - apiGroups:
        - kafka.banzaicloud.io
      resources:
        - kafkaclusters/finalizers
        - kafkatopics/finalizers
        - kafkausers/finalizers
      verbs:
        - update
    - apiGroups:
        - ''
      resources:
        - configmaps
        - persistentvolumeclaims
        - pods
        - secrets
        - services
      verbs:
        - get
        - list
        - watch
        - create
        - patch
        - delete
    - apiGroups:
        - networking.k8s.io
      resources:
        - networkpolicies
      verbs:
        - get
        - list
        - watch
        - create
        - patch
        - delete
    - apiGroups:
        - policy
      resources:
        - poddisruptionbudgets
      verbs:
        - get
        - list
        - watch
        - create
        - patch
        - delete
  kafkaNodes:
    - apiGroups:
        - ''
      resources:
        - nodes
      verbs:
        - get
  spark:
    - apiGroups:
        - spark.apache.org
      resources:
        - sparkapplications
        - sparkclusters
      verbs:
        - get
        - list
        - watch
        - patch
    - apiGroups:
        - spark.apache.org
      resources:
        - sparkapplications/status
        - sparkclusters/status
      verbs:
        - update
    - apiGroups:
        - spark.apache.org
      resources:
        - sparkapplications/finalizers
        - sparkclusters/finalizers
      verbs:
        - update
    - apiGroups:
        - spark.apache.org
      resources:
        - sparkapplications
      verbs:
        - delete
    - apiGroups:
        - ''
      resources:
        - configmaps
        - persistentvolumeclaims
        - pods
        - secrets
        - services
      verbs:
        - get
        - list
        - watch
        - create
        - patch
        - delete
    - apiGroups:
        - apps
      resources:
        - statefulsets
      verbs:
        - get
        - list
        - watch
        - create
        - patch
        - delete
    - apiGroups:
        - autoscaling
      resources:
        - horizontalpodautoscalers
      verbs:
        - get
        - list
        - watch
        - create
        - patch
        - delete
    - apiGroups:
        - networking.k8s.io
      resources:
        - ingresses
        - networkpolicies
      verbs:
        - get
        - list
        - watch
        - create
        - patch
        - delete
    - apiGroups:
        - policy
      resources:
        - poddisruptionbudgets
      verbs:
        - get
        - list
        - watch
        - create
        - patch
        - delete
    - apiGroups:
        - gateway.networking.k8s.io
      resources:
        - httproutes
        - grpcroutes
      verbs:
        - get
        - list
        - watch
        - create
        - patch
        - delete
  flinkProxy:
    - apiGroups:
        - ''
      resources:
        - pods/proxy
        - services/proxy
      verbs:
        - get
        - create
        - patch
        - delete
    - apiGroups:
        - ''
      resources:
        - pods/portforward
      verbs:
        - get
        - create
  kafkaProxy:
    - apiGroups:
        - ''
      resources:
        - pods/portforward
      verbs:
        - get
        - create
  sparkProxy:
    - apiGroups:
        - ''
      resources:
        - pods/proxy
      verbs:
        - get
    - apiGroups:
        - ''
      resources:
        - pods/portforward
      verbs:
        - get
        - create
  hub:
    - apiGroups:
        - ''
      resources:
        - events
      verbs:
        - get
        - create
        - patch
    - apiGroups:
        - cluster.karmada.io
      resources:
        - clusters
      verbs:
        - list
        - watch
    - apiGroups:
        - policy.karmada.io
      resources:
        - propagationpolicies
        - clusterpropagationpolicies
        - overridepolicies
        - clusteroverridepolicies
        - clustertaintpolicies
        - federatedresourcequotas
      verbs:
        - list
        - watch
    - apiGroups:
        - work.karmada.io
      resources:
        - resourcebindings
        - clusterresourcebindings
        - works
      verbs:
        - list
        - watch
    - apiGroups:
        - config.karmada.io
      resources:
        - resourceinterpretercustomizations
      verbs:
        - list
        - watch
    - apiGroups:
        - cluster.karmada.io
      resources:
        - clusters/status
      verbs:
        - update
    - apiGroups:
        - policy.karmada.io
      resources:
        - propagationpolicies/status
        - clusterpropagationpolicies/status
        - overridepolicies/status
        - clusteroverridepolicies/status
        - clustertaintpolicies/status
        - federatedresourcequotas/status
      verbs:
        - update
    - apiGroups:
        - work.karmada.io
      resources:
        - resourcebindings/status
        - clusterresourcebindings/status
        - works/status
      verbs:
        - update
    - apiGroups:
        - config.karmada.io
      resources:
        - resourceinterpretercustomizations/status
      verbs:
        - update
    - apiGroups:
        - policy.karmada.io
      resources:
        - propagationpolicies
        - clusterpropagationpolicies
      verbs:
        - patch
    - apiGroups:
        - cluster.karmada.io
      resources:
        - clusters
      verbs:
        - update
        - patch
    - apiGroups:
        - work.karmada.io
      resources:
        - resourcebindings
        - clusterresourcebindings
        - works
      verbs:
        - get
        - create
        - update
        - patch
        - delete
    - apiGroups:
        - admissionregistration.k8s.io
      resources:
        - validatingadmissionpolicies
        - validatingadmissionpolicybindings
      verbs:
        - get
    - apiGroups:
        - apiextensions.k8s.io
      resources:
        - customresourcedefinitions
      verbs:
        - get
    - apiGroups:
        - ''
      resources:
        - namespaces
      verbs:
        - get
        - list
        - watch
        - create
        - patch
        - delete
    - apiGroups:
        - ''
      resources:
        - namespaces/finalizers
      verbs:
        - update
    - apiGroups:
        - ''
      resources:
        - namespaces/finalize
      verbs:
        - update
  memberTokens:
    - apiGroups:
        - ''
      resources:
        - secrets
      verbs:
        - get
        - update
    - apiGroups:
        - ''
      resources:
        - secrets
      verbs:
        - create
  lease:
    - apiGroups:
        - coordination.k8s.io
      resources:
        - leases
      verbs:
        - create
    - apiGroups:
        - coordination.k8s.io
      resources:
        - leases
      resourceNames:
        - NAME
      verbs:
        - get
        - update
  liveConfig:
    - apiGroups:
        - ''
      resources:
        - configmaps
      verbs:
        - list
        - watch
  flinkPods:
    - apiGroups:
        - ''
      resources:
        - configmaps
      verbs:
        - get
        - list
        - watch
        - create
        - patch
        - delete
        - update
    - apiGroups:
        - ''
      resources:
        - pods
        - services
      verbs:
        - get
        - list
        - watch
        - create
        - patch
        - delete
        - update
    - apiGroups:
        - apps
      resources:
        - deployments
      verbs:
        - get
        - list
        - watch
        - create
        - patch
        - delete
        - update
    - apiGroups:
        - apps
      resources:
        - deployments/finalizers
      verbs:
        - update
  sparkPods:
    - apiGroups:
        - ''
      resources:
        - configmaps
        - persistentvolumeclaims
        - pods
        - services
      verbs:
        - get
        - list
        - watch
        - create
        - patch
        - delete
        - update
        - deletecollection
    - apiGroups:
        - apps
      resources:
        - deployments
        - statefulsets
      verbs:
        - get
        - list
        - watch
        - create
        - patch
        - delete
        - update
        - deletecollection
  flinkTemplates:
    - apiGroups:
        - flinkoperator.k8s.io
      resources:
        - flinkclusters
      verbs:
        - get
        - list
        - watch
        - patch
    - apiGroups:
        - spillway.dev
      resources:
        - flinkjobs
      verbs:
        - get
        - list
        - watch
        - patch
    - apiGroups:
        - flinkoperator.k8s.io
      resources:
        - flinkclusters/status
      verbs:
        - update
    - apiGroups:
        - spillway.dev
      resources:
        - flinkjobs/status
      verbs:
        - update
    - apiGroups:
        - flinkoperator.k8s.io
      resources:
        - flinkclusters/finalizers
      verbs:
        - update
    - apiGroups:
        - spillway.dev
      resources:
        - flinkjobs/finalizers
      verbs:
        - update
  kafkaTemplates:
    - apiGroups:
        - kafka.banzaicloud.io
      resources:
        - kafkaclusters
        - kafkatopics
        - kafkausers
      verbs:
        - get
        - list
        - watch
        - patch
    - apiGroups:
        - kafka.banzaicloud.io
      resources:
        - kafkaclusters/status
        - kafkatopics/status
        - kafkausers/status
      verbs:
        - update
    - apiGroups:
        - kafka.banzaicloud.io
      resources:
        - kafkaclusters/finalizers
        - kafkatopics/finalizers
        - kafkausers/finalizers
      verbs:
        - update
  sparkTemplates:
    - apiGroups:
        - spark.apache.org
      resources:
        - sparkapplications
        - sparkclusters
      verbs:
        - get
        - list
        - watch
        - patch
    - apiGroups:
        - spark.apache.org
      resources:
        - sparkapplications/status
        - sparkclusters/status
      verbs:
        - update
    - apiGroups:
        - spark.apache.org
      resources:
        - sparkapplications/finalizers
        - sparkclusters/finalizers
      verbs:
        - update
  apache-flink:
    - apiGroups:
        - flink.apache.org
      resources:
        - flinkdeployments
        - flinksessionjobs
        - flinkstatesnapshots
      verbs:
        - get
        - list
        - watch
        - patch
    - apiGroups:
        - flink.apache.org
      resources:
        - flinkdeployments/status
        - flinksessionjobs/status
        - flinkstatesnapshots/status
      verbs:
        - update
    - apiGroups:
        - flink.apache.org
      resources:
        - flinkdeployments/finalizers
        - flinksessionjobs/finalizers
        - flinkstatesnapshots/finalizers
      verbs:
        - update
    - apiGroups:
        - flink.apache.org
      resources:
        - flinkstatesnapshots
      verbs:
        - create
        - delete
  apache-flinkTemplates:
    - apiGroups:
        - flink.apache.org
      resources:
        - flinkdeployments
        - flinksessionjobs
        - flinkstatesnapshots
      verbs:
        - get
        - list
        - watch
        - patch
    - apiGroups:
        - flink.apache.org
      resources:
        - flinkdeployments/status
        - flinksessionjobs/status
        - flinkstatesnapshots/status
      verbs:
        - update
    - apiGroups:
        - flink.apache.org
      resources:
        - flinkdeployments/finalizers
        - flinksessionjobs/finalizers
        - flinkstatesnapshots/finalizers
      verbs:
        - update
