least: &a12
  children:
    - &a5
      apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: &a1
        annotations: {spillway.dev/closed-ports: "6066,7077,8080"}
        labels: {spillway.dev/private-ports: SparkCluster}
        name: spark-master-ports
        namespace: data
      spec:
        ingress:
          - {from: [{podSelector: {}}], ports: [{port: 6066, protocol: TCP}, {port: 7077, protocol: TCP}, {port: 8080, protocol: TCP}]}
          - &a2
            ports:
              - {endPort: 6065, port: 1, protocol: TCP}
              - {endPort: 7076, port: 6067, protocol: TCP}
              - {endPort: 8079, port: 7078, protocol: TCP}
              - {endPort: 65535, port: 8081, protocol: TCP}
              - {protocol: UDP}
              - {protocol: SCTP}
        podSelector: {matchExpressions: [{key: spark-role, operator: In, values: [master]}], matchLabels: {spark.operator/spark-cluster-name: spark}}
        policyTypes: [Ingress]
    - &a6
      apiVersion: v1
      data:
        spark.properties: |
          spark.kubernetes.container.image=apache/spark:4.0.0
          spark.kubernetes.namespace=data
          spark.shuffle.service.enabled=true
          spark.worker.initialRegistrationRetries=60
          spark.worker.maxRegistrationRetries=70
          spark.worker.preferConfiguredMasterAddress=true
      kind: ConfigMap
      metadata:
        labels: {spark.operator/name: spark-kubernetes-operator, spark.operator/spark-cluster-name: spark}
        name: spark-cluster-properties
        namespace: data
    - &a7
      apiVersion: v1
      kind: Service
      metadata:
        labels:
          spark-role: master
          spark-version: 4.0.0
          spark.operator/name: spark-kubernetes-operator
          spark.operator/spark-cluster-name: spark
        name: spark-master-svc
        namespace: data
      spec:
        clusterIP: None
        ports:
          - {name: web, port: 8080, targetPort: web}
          - {name: spark, port: 7077, targetPort: spark}
          - {name: rest, port: 6066, targetPort: rest}
        publishNotReadyAddresses: true
        selector: {spark-role: master, spark.operator/spark-cluster-name: spark}
    - &a8
      apiVersion: v1
      kind: Service
      metadata:
        labels:
          spark-role: worker
          spark-version: 4.0.0
          spark.operator/name: spark-kubernetes-operator
          spark.operator/spark-cluster-name: spark
        name: spark-worker-svc
        namespace: data
      spec:
        clusterIP: None
        ports: [{name: web, port: 8081, targetPort: web}]
        selector: {spark-role: worker, spark.operator/spark-cluster-name: spark}
    - &a3
      apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata:
        labels: {spark-version: 4.0.0, spark.operator/name: spark-kubernetes-operator, spark.operator/spark-cluster-name: spark}
        name: spark-worker
        namespace: data
      spec:
        ingress: [{from: [{podSelector: {matchLabels: {spark.operator/spark-cluster-name: spark}}}, {podSelector: {matchLabels: {spark-role: driver}}}]}]
        podSelector: {matchLabels: {spark-role: worker, spark.operator/spark-cluster-name: spark}}
        policyTypes: [Ingress]
    - &a9
      apiVersion: apps/v1
      kind: StatefulSet
      metadata:
        annotations: {spillway.dev/spec: 1645276623e2c63d}
        labels:
          spark-role: master
          spark-version: 4.0.0
          spark.operator/name: spark-kubernetes-operator
          spark.operator/spark-cluster-name: spark
        name: spark-master
        namespace: data
      spec:
        podManagementPolicy: Parallel
        replicas: 1
        selector: {matchLabels: {spark-role: master, spark.operator/spark-cluster-name: spark}}
        serviceName: spark-master-svc
        template:
          metadata:
            annotations: {spillway.dev/spec: 1645276623e2c63d}
            labels:
              spark-role: master
              spark-version: 4.0.0
              spark.operator/name: spark-kubernetes-operator
              spark.operator/spark-cluster-name: spark
          spec:
            containers:
              - args: [org.apache.spark.deploy.master.Master, --port, "7077", --properties-file, /opt/spark/cluster-conf/spark.properties]
                command: [/opt/spark/bin/spark-class]
                image: apache/spark:4.0.0
                name: master
                ports: [{containerPort: 8080, name: web}, {containerPort: 7077, name: spark}, {containerPort: 6066, name: rest}]
                readinessProbe: {periodSeconds: 2, tcpSocket: {port: web}}
                securityContext: {allowPrivilegeEscalation: false}
                volumeMounts: [{mountPath: /opt/spark/cluster-conf, name: spark-cluster-conf}]
            enableServiceLinks: false
            volumes: [{configMap: {name: spark-cluster-properties}, name: spark-cluster-conf}]
    - &a10
      apiVersion: apps/v1
      kind: StatefulSet
      metadata:
        annotations: {spillway.dev/spec: 1645276623e2c63d}
        labels:
          spark-role: worker
          spark-version: 4.0.0
          spark.operator/name: spark-kubernetes-operator
          spark.operator/spark-cluster-name: spark
        name: spark-worker
        namespace: data
      spec:
        podManagementPolicy: Parallel
        replicas: 1
        selector: {matchLabels: {spark-role: worker, spark.operator/spark-cluster-name: spark}}
        serviceName: spark-worker-svc
        template:
          metadata:
            annotations: {spillway.dev/spec: 1645276623e2c63d}
            labels:
              spark-role: worker
              spark-version: 4.0.0
              spark.operator/name: spark-kubernetes-operator
              spark.operator/spark-cluster-name: spark
          spec:
            containers:
              - args:
                  - org.apache.spark.deploy.worker.Worker
                  - --properties-file
                  - /opt/spark/cluster-conf/spark.properties
                  - spark://spark-master-svc:7077
                command: [/opt/spark/bin/spark-class]
                image: apache/spark:4.0.0
                name: worker
                ports: [{containerPort: 8081, name: web}]
                readinessProbe: {periodSeconds: 2, tcpSocket: {port: web}}
                securityContext: {allowPrivilegeEscalation: false}
                volumeMounts: [{mountPath: /opt/spark/cluster-conf, name: spark-cluster-conf}]
            enableServiceLinks: false
            volumes: [{configMap: {name: spark-cluster-properties}, name: spark-cluster-conf}]
    - &a4
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata:
        labels: {spark-version: 4.0.0, spark.operator/name: spark-kubernetes-operator, spark.operator/spark-cluster-name: spark}
        name: spark-worker-pdb
        namespace: data
      spec: {minAvailable: 1, selector: {matchLabels: {spark-role: worker, spark.operator/spark-cluster-name: spark}}}
  findings: []
full:
  children:
    - apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: *a1
      spec:
        ingress:
          - from: [{podSelector: {}}, {podSelector: {matchLabels: {team: a}}}, {ipBlock: {cidr: 192.0.2.0/24}}]
            ports: [{port: 6066, protocol: TCP}, {port: 7077, protocol: TCP}, {port: 8080, protocol: TCP}]
          - *a2
        podSelector: {matchExpressions: [{key: spark-role, operator: In, values: [master]}], matchLabels: {spark.operator/spark-cluster-name: spark}}
        policyTypes: [Ingress]
    - apiVersion: v1
      data:
        spark.properties: |
          spark.kubernetes.container.image=apache/spark:4.0.0
          spark.kubernetes.namespace=data
          spark.kubernetes.scheduler.name=scheduler
          spark.master.ui.title=a "b"
          spark.shuffle.service.enabled=true
          spark.worker.initialRegistrationRetries=60
          spark.worker.maxRegistrationRetries=70
          spark.worker.preferConfiguredMasterAddress=true
      kind: ConfigMap
      metadata:
        labels: {spark.operator/name: spark-kubernetes-operator, spark.operator/spark-cluster-name: spark}
        name: spark-cluster-properties
        namespace: data
    - apiVersion: v1
      kind: Service
      metadata:
        annotations: {note: master-service}
        labels:
          spark-role: master
          spark-version: 4.0.0
          spark.operator/name: spark-kubernetes-operator
          spark.operator/spark-cluster-name: spark
          team: master-service
        name: spark-master-svc
        namespace: data
      spec:
        clusterIP: None
        ports:
          - {name: web, port: 8080, targetPort: web}
          - {name: spark, port: 7077, targetPort: spark}
          - {name: rest, port: 6066, targetPort: rest}
          - {name: debug, port: 5005}
        publishNotReadyAddresses: true
        selector: {spark-role: master, spark.operator/spark-cluster-name: spark}
    - apiVersion: v1
      kind: Service
      metadata:
        annotations: {note: worker-service}
        labels:
          spark-role: worker
          spark-version: 4.0.0
          spark.operator/name: spark-kubernetes-operator
          spark.operator/spark-cluster-name: spark
          team: worker-service
        name: spark-worker-svc
        namespace: data
      spec:
        clusterIP: None
        ports: [{name: web, port: 8081, targetPort: web}, {name: debug, port: 5005}]
        selector: {spark-role: worker, spark.operator/spark-cluster-name: spark}
    - *a3
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata:
        annotations: {note: master-set, spillway.dev/conf-version: 1-67b33542bfd6d09c, spillway.dev/spec: 2df75a4dc8d63f9a}
        labels:
          spark-role: master
          spark-version: 4.0.0
          spark.operator/name: spark-kubernetes-operator
          spark.operator/spark-cluster-name: spark
          team: master-set
        name: spark-master
        namespace: data
      spec:
        podManagementPolicy: Parallel
        replicas: 1
        selector: {matchLabels: {spark-role: master, spark.operator/spark-cluster-name: spark}}
        serviceName: spark-master-svc
        template:
          metadata:
            annotations: {note: master, spillway.dev/conf-secret: spark-cluster-properties, spillway.dev/spec: 2df75a4dc8d63f9a}
            labels:
              spark-role: master
              spark-version: 4.0.0
              spark.operator/name: spark-kubernetes-operator
              spark.operator/spark-cluster-name: spark
              team: master
          spec:
            affinity:
              nodeAffinity:
                preferredDuringSchedulingIgnoredDuringExecution: [{preference: {matchExpressions: [{key: disk, operator: In, values: [master]}]}, weight: 10}]
              podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchLabels: {role: master}}, topologyKey: zone}]}
            containers:
              - args: [org.apache.spark.deploy.master.Master, --port, "7077", --properties-file, /opt/spark/cluster-conf/spark.properties]
                command:
                  - bash
                  - -c
                  - export SPARK_DAEMON_JAVA_OPTS+=" @/opt/spark/cluster-conf/java-options"; exec "$0" "$@"
                  - /opt/spark/bin/spark-class
                env: [{name: ROLE, value: master}]
                image: apache/spark:4.0.0
                name: master
                ports:
                  - {containerPort: 8080, name: web}
                  - {containerPort: 7077, name: spark}
                  - {containerPort: 6066, name: rest}
                  - {containerPort: 5005, name: debug}
                readinessProbe: {periodSeconds: 2, tcpSocket: {port: web}}
                resources: {limits: {memory: 2Gi}, requests: {cpu: 0.5}}
                securityContext: {allowPrivilegeEscalation: false}
                volumeMounts: [{mountPath: /scratch, name: master-scratch}, {mountPath: /opt/spark/cluster-conf, name: spark-cluster-secret}]
              - env: [{name: OWN, value: master-shipper}]
                image: example/master-shipper:1
                name: master-shipper
                securityContext: {allowPrivilegeEscalation: false}
            enableServiceLinks: false
            hostAliases: [{hostnames: [master], ip: 192.0.2.7}]
            imagePullSecrets: [{name: master}]
            initContainers:
              - env: [{name: OWN, value: master-init}]
                image: example/master-init:1
                name: master-init
                securityContext: {allowPrivilegeEscalation: false}
            nodeSelector: {pool: master}
            priorityClassName: master
            schedulerName: scheduler
            securityContext: {fsGroup: 6}
            serviceAccountName: master
            terminationGracePeriodSeconds: 60
            tolerations: [{effect: NoSchedule, key: master, operator: Exists}]
            volumes:
              - {emptyDir: {}, name: master-scratch}
              - {configMap: {name: spark-cluster-properties}, name: spark-cluster-conf}
              - {name: spark-cluster-secret, secret: {secretName: spark-cluster-properties}}
        volumeClaimTemplates: [{metadata: {name: work}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: fast}}]
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata:
        annotations: {note: worker-set, spillway.dev/conf-version: 1-67b33542bfd6d09c, spillway.dev/spec: bee947da02fe5eae}
        labels:
          spark-role: worker
          spark-version: 4.0.0
          spark.operator/name: spark-kubernetes-operator
          spark.operator/spark-cluster-name: spark
          team: worker-set
        name: spark-worker
        namespace: data
      spec:
        podManagementPolicy: Parallel
        replicas: 2
        selector: {matchLabels: {spark-role: worker, spark.operator/spark-cluster-name: spark}}
        serviceName: spark-worker-svc
        template:
          metadata:
            annotations: {note: worker, spillway.dev/conf-secret: spark-cluster-properties, spillway.dev/spec: bee947da02fe5eae}
            labels:
              spark-role: worker
              spark-version: 4.0.0
              spark.operator/name: spark-kubernetes-operator
              spark.operator/spark-cluster-name: spark
              team: worker
          spec:
            affinity:
              nodeAffinity:
                preferredDuringSchedulingIgnoredDuringExecution: [{preference: {matchExpressions: [{key: disk, operator: In, values: [worker]}]}, weight: 10}]
              podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchLabels: {role: worker}}, topologyKey: zone}]}
            containers:
              - args:
                  - org.apache.spark.deploy.worker.Worker
                  - --properties-file
                  - /opt/spark/cluster-conf/spark.properties
                  - spark://spark-master-svc:7077
                command:
                  - bash
                  - -c
                  - export SPARK_DAEMON_JAVA_OPTS+=" @/opt/spark/cluster-conf/java-options"; exec "$0" "$@"
                  - /opt/spark/bin/spark-class
                env: [{name: ROLE, value: worker}]
                image: apache/spark:4.0.0
                name: worker
                ports: [{containerPort: 8081, name: web}, {containerPort: 5005, name: debug}]
                readinessProbe: {periodSeconds: 2, tcpSocket: {port: web}}
                resources: {limits: {memory: 2Gi}, requests: {cpu: 0.5}}
                securityContext: {allowPrivilegeEscalation: false}
                volumeMounts: [{mountPath: /scratch, name: worker-scratch}, {mountPath: /opt/spark/cluster-conf, name: spark-cluster-secret}]
              - env: [{name: OWN, value: worker-shipper}]
                image: example/worker-shipper:1
                name: worker-shipper
                securityContext: {allowPrivilegeEscalation: false}
            enableServiceLinks: false
            hostAliases: [{hostnames: [worker], ip: 192.0.2.7}]
            imagePullSecrets: [{name: worker}]
            initContainers:
              - env: [{name: OWN, value: worker-init}]
                image: example/worker-init:1
                name: worker-init
                securityContext: {allowPrivilegeEscalation: false}
            nodeSelector: {pool: worker}
            priorityClassName: worker
            schedulerName: scheduler
            securityContext: {fsGroup: 6}
            serviceAccountName: worker
            terminationGracePeriodSeconds: 60
            tolerations: [{effect: NoSchedule, key: worker, operator: Exists}]
            volumes:
              - {emptyDir: {}, name: worker-scratch}
              - {configMap: {name: spark-cluster-properties}, name: spark-cluster-conf}
              - {name: spark-cluster-secret, secret: {secretName: spark-cluster-properties}}
        volumeClaimTemplates: [{metadata: {name: work}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: fast}}]
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: &a11
        labels: {spark-version: 4.0.0, spark.operator/name: spark-kubernetes-operator, spark.operator/spark-cluster-name: spark}
        name: spark-worker-hpa
        namespace: data
      spec:
        maxReplicas: 4
        metrics: [{resource: {name: memory, target: {averageValue: 1024Mi, type: AverageValue}}, type: Resource}]
        minReplicas: 1
        scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: spark-worker}
    - *a4
  findings:
    - "ignored spec.workerSpec.horizontalPodAutoscalerSpec.minReplicas: the autoscaler scales the workers, from minWorkers to maxWorkers"
    - "ignored spec.workerSpec.horizontalPodAutoscalerSpec.maxReplicas: the autoscaler scales the workers, from minWorkers to maxWorkers"
elastic:
  children:
    - *a5
    - *a6
    - *a7
    - *a8
    - *a3
    - *a9
    - *a10
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: *a11
      spec:
        behavior:
          scaleDown: {policies: [{periodSeconds: 600, type: Pods, value: 1}]}
          scaleUp: {policies: [{periodSeconds: 60, type: Pods, value: 1}]}
        maxReplicas: 3
        metrics:
          - containerResource: {container: worker, name: cpu, target: {averageUtilization: 30, type: Utilization}}
            type: ContainerResource
        minReplicas: 1
        scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: spark-worker}
    - *a4
  findings:
    - "warning spec.clusterTolerations.instanceConfig.maxWorkers: the autoscaler goes by CPU use, so give the worker container a CPU request"
suspended: *a12
clashes:
  findings:
    - "ignored spec.masterSpec.statefulSetSpec.replicas: the operator sets this: there is one master"
    - "ignored spec.masterSpec.statefulSetSpec.serviceName: the operator sets this: it is this cluster's Service"
    - "invalid spec.clusterTolerations.instanceConfig.minWorkers: must not be above maxWorkers"
