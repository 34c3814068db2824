least: &a13
  children:
    - &a9
      apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata:
        annotations: {spillway.dev/closed-ports: "4040,7078,7079,15002"}
        labels: {spillway.dev/private-ports: SparkApplication}
        name: pi-driver-ports
        namespace: data
      spec:
        ingress:
          - from: [{podSelector: {}}]
            ports: [{port: 4040, protocol: TCP}, {port: 7078, protocol: TCP}, {port: 7079, protocol: TCP}, {port: 15002, protocol: TCP}]
          - ports:
              - {endPort: 4039, port: 1, protocol: TCP}
              - {endPort: 7077, port: 4041, protocol: TCP}
              - {endPort: 15001, port: 7080, protocol: TCP}
              - {endPort: 65535, port: 15003, protocol: TCP}
              - {protocol: UDP}
              - {protocol: SCTP}
        podSelector: {matchExpressions: [{key: spark-role, operator: In, values: [driver]}], matchLabels: {spark.operator/spark-app-name: pi}}
        policyTypes: [Ingress]
    - &a2
      apiVersion: v1
      kind: Service
      metadata:
        labels: &a1
          spark-app-name: pi
          spark-app-selector: pi-0
          spark-role: driver
          spark-version: 4.0.0
          spark.operator/name: spark-kubernetes-operator
          spark.operator/spark-app-name: pi
        name: pi-0-driver-svc
        namespace: data
      spec:
        clusterIP: None
        ipFamilyPolicy: SingleStack
        ports:
          - {name: driver-rpc-port, port: 7078, targetPort: 7078}
          - {name: blockmanager, port: 7079, targetPort: 7079}
          - {name: spark-ui, port: 4040, targetPort: 4040}
          - {name: spark-connect, port: 15002, targetPort: 15002}
        selector: *a1
    - &a3
      apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: {labels: *a1, name: pi-0-policy, namespace: data}
      spec: &a7
        ingress: [{from: [{podSelector: {matchLabels: {spark-app-selector: pi-0}}}]}]
        podSelector: {matchLabels: {spark-app-selector: pi-0, spark-role: executor}}
        policyTypes: [Ingress]
    - apiVersion: v1
      data:
        executor-pod.json: '{"apiVersion":"v1","kind":"Pod","metadata":{},"spec":{"enableServiceLinks":false,"containers":[]}}'
        spark.properties: |
          spark.app.id=pi-0
          spark.app.name=pi
          spark.authenticate=true
          spark.driver.blockManager.port=7079
          spark.driver.host=pi-0-driver-svc.data.svc
          spark.driver.port=7078
          spark.io.encryption.enabled=true
          spark.jars=local:///pi.jar
          spark.kubernetes.container.image=apache/spark:4.0.0
          spark.kubernetes.driver.annotateExitException=true
          spark.kubernetes.driver.label.spark.operator/name=spark-kubernetes-operator
          spark.kubernetes.driver.label.spark.operator/spark-app-name=pi
          spark.kubernetes.driver.pod.name=pi-0-driver
          spark.kubernetes.driver.service.label.spark.operator/name=spark-kubernetes-operator
          spark.kubernetes.driver.service.label.spark.operator/spark-app-name=pi
          spark.kubernetes.executor.deleteOnTermination=false
          spark.kubernetes.executor.label.spark.operator/name=spark-kubernetes-operator
          spark.kubernetes.executor.label.spark.operator/spark-app-name=pi
          spark.kubernetes.executor.podTemplateFile=/opt/spark/conf/executor-pod.json
          spark.kubernetes.executor.useDriverPodIP=true
          spark.kubernetes.memoryOverheadFactor=0.1
          spark.kubernetes.namespace=data
          spark.kubernetes.resource.type=java
          spark.kubernetes.submitInDriver=true
          spark.master=k8s://https://kubernetes.default.svc
      immutable: true
      kind: ConfigMap
      metadata: &a4 {labels: *a1, name: pi-0-spark-drv-conf-map, namespace: data}
    - apiVersion: v1
      kind: Pod
      metadata: {annotations: {spillway.dev/attempt: "0", spillway.dev/spec: 20478ede186449ac}, labels: *a1, name: pi-0-driver, namespace: data}
      spec:
        containers:
          - args: [driver, --properties-file, /opt/spark/conf/spark.properties, --class, example.Pi, local:///pi.jar]
            env: &a12
              - {name: SPARK_USER, value: spark}
              - {name: SPARK_APPLICATION_ID, value: pi-0}
              - {name: SPARK_DRIVER_BIND_ADDRESS, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: status.podIP}}}
              - {name: SPARK_LOCAL_DIRS, value: /var/data/spark-911e45ecf6d27486}
              - {name: SPARK_CONF_DIR, value: /opt/spark/conf}
            image: apache/spark:4.0.0
            imagePullPolicy: IfNotPresent
            name: spark-kubernetes-driver
            ports: &a10
              - {containerPort: 7078, name: driver-rpc-port, protocol: TCP}
              - {containerPort: 7079, name: blockmanager, protocol: TCP}
              - {containerPort: 4040, name: spark-ui, protocol: TCP}
              - {containerPort: 15002, name: spark-connect, protocol: TCP}
            resources: {limits: {memory: 1408Mi}, requests: {cpu: "1", memory: 1408Mi}}
            securityContext: {allowPrivilegeEscalation: false}
            volumeMounts:
              - {mountPath: /var/data/spark-911e45ecf6d27486, name: spark-local-dir-1}
              - {mountPath: /opt/spark/conf, name: spark-conf-volume-driver}
        enableServiceLinks: false
        restartPolicy: Never
        schedulingGates: [{name: spillway.dev/recorded}]
        volumes: &a11
          - {emptyDir: {}, name: spark-local-dir-1}
          - configMap:
              items: [{key: spark.properties, mode: 420, path: spark.properties}, {key: executor-pod.json, mode: 420, path: executor-pod.json}]
              name: pi-0-spark-drv-conf-map
            name: spark-conf-volume-driver
  findings: []
full:
  children:
    - apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata:
        annotations: {spillway.dev/closed-ports: "7078,7079,15002"}
        labels: {spillway.dev/private-ports: SparkApplication}
        name: pi-driver-ports
        namespace: data
      spec:
        ingress:
          - from: [{podSelector: {}}, {podSelector: {matchLabels: {team: a}}}, {ipBlock: {cidr: 192.0.2.0/24}}]
            ports: [{port: 7078, protocol: TCP}, {port: 7079, protocol: TCP}, {port: 15002, protocol: TCP}]
          - ports:
              - {endPort: 7077, port: 1, protocol: TCP}
              - {endPort: 15001, port: 7080, protocol: TCP}
              - {endPort: 65535, port: 15003, protocol: TCP}
              - {protocol: UDP}
              - {protocol: SCTP}
        podSelector: {matchExpressions: [{key: spark-role, operator: In, values: [driver]}], matchLabels: {spark.operator/spark-app-name: pi}}
        policyTypes: [Ingress]
    - apiVersion: v1
      data: {a: b}
      kind: ConfigMap
      metadata:
        annotations: {note: extra}
        labels:
          spark-app-name: pi
          spark-app-selector: pi-0
          spark-role: driver
          spark-version: 4.0.0
          spark.operator/name: spark-kubernetes-operator
          spark.operator/spark-app-name: pi
          team: extra
        name: extra
        namespace: data
    - *a2
    - *a3
    - apiVersion: v1
      data:
        podspec-configmap-key: '{"apiVersion":"v1","kind":"Pod","metadata":{"labels":{"team":"executor"},"annotations":{"note":"executor"}},"spec":{"enableServiceLinks":false,"containers":[{"name":"spark-kubernetes-executor","env":[{"name":"ROLE","value":"executor"},{"name":"_SPARK_AUTH_SECRET","valueFrom":{"secretKeyRef":{"name":"pi-0-spark-drv-secret","key":"value-1"}}}],"ports":[{"name":"debug","containerPort":5005}],"resources":{"requests":{"cpu":0.5},"limits":{"memory":"2Gi"}},"volumeMounts":[{"name":"executor-scratch","mountPath":"/scratch"}]},{"name":"executor-shipper","image":"example/executor-shipper:1","env":[{"name":"OWN","value":"executor-shipper"}]}],"serviceAccountName":"executor","priorityClassName":"executor","terminationGracePeriodSeconds":80,"nodeSelector":{"pool":"executor"},"tolerations":[{"key":"executor","operator":"Exists","effect":"NoSchedule"}],"affinity":{"nodeAffinity":{"preferredDuringSchedulingIgnoredDuringExecution":[{"weight":10,"preference":{"matchExpressions":[{"key":"disk","operator":"In","values":["executor"]}]}}]},"podAntiAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":[{"topologyKey":"zone","labelSelector":{"matchLabels":{"role":"executor"}}}]}},"securityContext":{"fsGroup":8},"imagePullSecrets":[{"name":"executor"}],"hostAliases":[{"ip":"192.0.2.7","hostnames":["executor"]}],"volumes":[{"name":"executor-scratch","emptyDir":{}}],"initContainers":[{"name":"executor-init","image":"example/executor-init:1","env":[{"name":"OWN","value":"executor-init"}]}]}}'
      immutable: true
      kind: ConfigMap
      metadata: {labels: *a1, name: pi-0-driver-podspec-conf-map, namespace: data}
    - apiVersion: v1
      data:
        spark.properties: |
          spark.app.id=pi-0
          spark.app.name=pi
          spark.authenticate=true
          spark.driver.blockManager.port=7079
          spark.driver.host=pi-0-driver-svc.data.svc
          spark.driver.port=7078
          spark.files=local:///a.txt
          spark.io.encryption.enabled=true
          spark.jars=local:///pi.jar
          spark.kubernetes.container.image=apache/spark:4.0.0
          spark.kubernetes.driver.annotateExitException=true
          spark.kubernetes.driver.label.spark.operator/name=spark-kubernetes-operator
          spark.kubernetes.driver.label.spark.operator/spark-app-name=pi
          spark.kubernetes.driver.pod.name=pi-0-driver
          spark.kubernetes.driver.service.label.spark.operator/name=spark-kubernetes-operator
          spark.kubernetes.driver.service.label.spark.operator/spark-app-name=pi
          spark.kubernetes.executor.label.spark.operator/name=spark-kubernetes-operator
          spark.kubernetes.executor.label.spark.operator/spark-app-name=pi
          spark.kubernetes.executor.podTemplateFile=/opt/spark/pod-template/pod-spec-template.yml
          spark.kubernetes.executor.useDriverPodIP=true
          spark.kubernetes.memoryOverheadFactor=0.1
          spark.kubernetes.namespace=data
          spark.kubernetes.resource.type=java
          spark.kubernetes.submitInDriver=true
          spark.master=k8s://https://kubernetes.default.svc
      immutable: true
      kind: ConfigMap
      metadata: *a4
    - apiVersion: v1
      kind: Service
      metadata:
        annotations: {note: a}
        labels: &a6
          spark-app-name: pi
          spark-app-selector: pi-0
          spark-role: driver
          spark-version: 4.0.0
          spark.operator/name: spark-kubernetes-operator
          spark.operator/spark-app-name: pi
          team: a
        name: a
        namespace: data
      spec: &a5 {ports: [{port: 4040}], selector: *a1}
    - apiVersion: v1
      kind: Service
      metadata:
        annotations: {note: b}
        labels:
          spark-app-name: pi
          spark-app-selector: pi-0
          spark-role: driver
          spark-version: 4.0.0
          spark.operator/name: spark-kubernetes-operator
          spark.operator/spark-app-name: pi
          team: b
        name: b
        namespace: data
      spec: *a5
    - apiVersion: v1
      kind: Service
      metadata:
        annotations: {note: c}
        labels:
          spark-app-name: pi
          spark-app-selector: pi-0
          spark-role: driver
          spark-version: 4.0.0
          spark.operator/name: spark-kubernetes-operator
          spark.operator/spark-app-name: pi
          team: c
        name: c
        namespace: data
      spec: *a5
    - apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {labels: *a1, name: a, namespace: data}
      spec: {rules: [{http: {paths: [{backend: {service: {name: a, port: {number: 4040}}}, path: /, pathType: ImplementationSpecific}]}}]}
    - apiVersion: gateway.networking.k8s.io/v1
      kind: HTTPRoute
      metadata: {labels: *a1, name: b, namespace: data}
      spec:
        hostnames: [pi.example.com]
        parentRefs: [{name: gateway}]
        rules: [{backendRefs: [{name: b, port: 4040}], matches: [{path: {type: PathPrefix, value: /}}]}]
    - apiVersion: gateway.networking.k8s.io/v1
      kind: GRPCRoute
      metadata: {labels: *a1, name: c, namespace: data}
      spec: {hostnames: [pi.example.com], parentRefs: [{name: gateway}], rules: [{backendRefs: [{name: c, port: 4040}]}]}
    - apiVersion: v1
      kind: Pod
      metadata:
        annotations:
          note: driver
          spillway.dev/attempt: "0"
          spillway.dev/conf-secret: pi-0-spark-drv-secret
          spillway.dev/spec: 84e71627ed670434
        labels:
          spark-app-name: pi
          spark-app-selector: pi-0
          spark-role: driver
          spark-version: 4.0.0
          spark.operator/name: spark-kubernetes-operator
          spark.operator/spark-app-name: pi
          team: driver
        name: pi-0-driver
        namespace: data
      spec:
        affinity:
          nodeAffinity:
            preferredDuringSchedulingIgnoredDuringExecution: [{preference: {matchExpressions: [{key: disk, operator: In, values: [driver]}]}, weight: 10}]
          podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchLabels: {role: driver}}, topologyKey: zone}]}
        containers:
          - env: [{name: OWN, value: driver-shipper}]
            image: example/driver-shipper:1
            name: driver-shipper
            securityContext: {allowPrivilegeEscalation: false}
          - args:
              - driver
              - --proxy-user
              - alice
              - --properties-file
              - /opt/spark/conf/spark.properties
              - --class
              - example.Pi
              - local:///pi.jar
              - "10"
              - $$(HOME) a
            env:
              - {name: ROLE, value: driver}
              - {name: SPARK_USER, value: spark}
              - {name: SPARK_APPLICATION_ID, value: pi-0}
              - {name: SPARK_DRIVER_BIND_ADDRESS, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: status.podIP}}}
              - {name: SPARK_LOCAL_DIRS, value: /var/data/spark-911e45ecf6d27486}
              - {name: SPARK_CONF_DIR, value: /opt/spark/conf}
            image: apache/spark:4.0.0
            imagePullPolicy: IfNotPresent
            name: spark-kubernetes-driver
            ports:
              - {containerPort: 5005, name: debug}
              - {containerPort: 7078, name: driver-rpc-port, protocol: TCP}
              - {containerPort: 7079, name: blockmanager, protocol: TCP}
              - {containerPort: 4040, name: spark-ui, protocol: TCP}
              - {containerPort: 15002, name: spark-connect, protocol: TCP}
            resources: {limits: {memory: 1408Mi}, requests: {cpu: "1", memory: 1408Mi}}
            securityContext: {allowPrivilegeEscalation: false}
            volumeMounts:
              - {mountPath: /scratch, name: driver-scratch}
              - {mountPath: /opt/spark/pod-template, name: pod-template-volume}
              - {mountPath: /var/data/spark-911e45ecf6d27486, name: spark-local-dir-1}
              - {mountPath: /opt/spark/conf, name: spark-conf-volume-driver}
        enableServiceLinks: false
        hostAliases: [{hostnames: [driver], ip: 192.0.2.7}]
        imagePullSecrets: [{name: driver}]
        initContainers:
          - env: [{name: OWN, value: driver-init}]
            image: example/driver-init:1
            name: driver-init
            securityContext: {allowPrivilegeEscalation: false}
        nodeSelector: {pool: driver}
        priorityClassName: driver
        restartPolicy: Never
        schedulingGates: [{name: spillway.dev/recorded}]
        securityContext: {fsGroup: 6}
        serviceAccountName: driver
        terminationGracePeriodSeconds: 60
        tolerations: [{effect: NoSchedule, key: driver, operator: Exists}]
        volumes:
          - {emptyDir: {}, name: driver-scratch}
          - configMap: {items: [{key: podspec-configmap-key, path: pod-spec-template.yml}], name: pi-0-driver-podspec-conf-map}
            name: pod-template-volume
          - {emptyDir: {}, name: spark-local-dir-1}
          - name: spark-conf-volume-driver
            projected:
              sources:
                - &a8
                  secret:
                    items:
                      - {key: spark.properties, mode: 420, path: spark.properties}
                      - {key: java-options, mode: 420, path: secrets/java-options}
                      - {key: auth-secret, mode: 420, path: secrets/auth-secret}
                    name: pi-0-spark-drv-secret
  findings:
    - "ignored spec.driverSpec.podTemplateSpec.spec.containers[0].resources.requests.cpu: Spark sets this itself; use spark.kubernetes.driver.request.cores"
    - "ignored spec.driverSpec.podTemplateSpec.spec.containers[0].resources: Spark sets this itself; for memory, use spark.driver.memory"
conf:
  children:
    - apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata:
        annotations: {spillway.dev/closed-ports: "4041,7000,7079,15002"}
        labels: {spillway.dev/private-ports: SparkApplication}
        name: pi-driver-ports
        namespace: data
      spec:
        ingress:
          - from: [{podSelector: {}}]
            ports: [{port: 4041, protocol: TCP}, {port: 7000, protocol: TCP}, {port: 7079, protocol: TCP}, {port: 15002, protocol: TCP}]
          - ports:
              - {endPort: 4040, port: 1, protocol: TCP}
              - {endPort: 6999, port: 4042, protocol: TCP}
              - {endPort: 7078, port: 7001, protocol: TCP}
              - {endPort: 15001, port: 7080, protocol: TCP}
              - {endPort: 65535, port: 15003, protocol: TCP}
              - {protocol: UDP}
              - {protocol: SCTP}
        podSelector: {matchExpressions: [{key: spark-role, operator: In, values: [driver]}], matchLabels: {spark.operator/spark-app-name: pi}}
        policyTypes: [Ingress]
    - apiVersion: v1
      kind: Service
      metadata: {annotations: {note: a}, labels: *a6, name: pi-0-driver-svc, namespace: data}
      spec:
        clusterIP: None
        ipFamilyPolicy: SingleStack
        ports:
          - {name: driver-rpc-port, port: 7000, targetPort: 7000}
          - {name: blockmanager, port: 7079, targetPort: 7079}
          - {name: spark-ui, port: 4041, targetPort: 4041}
          - {name: spark-connect, port: 15002, targetPort: 15002}
        selector: *a6
    - {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {labels: *a6, name: pi-0-policy, namespace: data}, spec: *a7}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {labels: *a6, name: pi-0-driver-pvc-0, namespace: data}
      spec: {accessModes: [ReadWriteOncePod], resources: {requests: {storage: 1Gi}}, storageClassName: fast}
    - apiVersion: v1
      data:
        executor-pod.json: '{"apiVersion":"v1","kind":"Pod","metadata":{},"spec":{"enableServiceLinks":false,"containers":[{"env":[{"name":"_SPARK_AUTH_SECRET","valueFrom":{"secretKeyRef":{"name":"pi-0-spark-drv-secret","key":"value-1"}}}]}]}}'
        spark.properties: |
          spark.app.id=pi-0
          spark.app.name=Pi
          spark.authenticate=true
          spark.driver.blockManager.port=7079
          spark.driver.cores=2
          spark.driver.host=pi-0-driver-svc.data.svc
          spark.driver.memory=2g
          spark.driver.memoryOverheadFactor=0.2
          spark.driver.port=7000
          spark.driver.resource.gpu.amount=1
          spark.driver.resource.gpu.vendor=example.com
          spark.executor.instances=2
          spark.io.encryption.enabled=true
          spark.jars=local:///pi.jar
          spark.kubernetes.authenticate.driver.serviceAccountName=spark
          spark.kubernetes.container.image=apache/spark:4.0.0
          spark.kubernetes.container.image.pullPolicy=Always
          spark.kubernetes.container.image.pullSecrets=pull
          spark.kubernetes.driver.annotateExitException=true
          spark.kubernetes.driver.annotation.note={{APP_ID}}
          spark.kubernetes.driver.label.spark.operator/name=spark-kubernetes-operator
          spark.kubernetes.driver.label.spark.operator/spark-app-name=pi
          spark.kubernetes.driver.label.team=a
          spark.kubernetes.driver.limit.cores=3
          spark.kubernetes.driver.node.selector.disk=ssd
          spark.kubernetes.driver.pod.name=pi-0-driver
          spark.kubernetes.driver.request.cores=500m
          spark.kubernetes.driver.secretKeyRef.TOKEN=tokens:key
          spark.kubernetes.driver.secrets.keys=/keys
          spark.kubernetes.driver.service.annotation.note=a
          spark.kubernetes.driver.service.label.spark.operator/name=spark-kubernetes-operator
          spark.kubernetes.driver.service.label.spark.operator/spark-app-name=pi
          spark.kubernetes.driver.service.label.team=a
          spark.kubernetes.driver.volumes.hostPath.host.mount.path=/host
          spark.kubernetes.driver.volumes.hostPath.host.mount.subPath=part
          spark.kubernetes.driver.volumes.hostPath.host.options.path=/data
          spark.kubernetes.driver.volumes.persistentVolumeClaim.data.mount.path=/data
          spark.kubernetes.driver.volumes.persistentVolumeClaim.data.options.claimName=OnDemand
          spark.kubernetes.driver.volumes.persistentVolumeClaim.data.options.sizeLimit=1Gi
          spark.kubernetes.driver.volumes.persistentVolumeClaim.data.options.storageClass=fast
          spark.kubernetes.driverEnv.REGION=north
          spark.kubernetes.executor.deleteOnTermination=false
          spark.kubernetes.executor.hadoopConfigMapName=hadoop
          spark.kubernetes.executor.label.spark.operator/name=spark-kubernetes-operator
          spark.kubernetes.executor.label.spark.operator/spark-app-name=pi
          spark.kubernetes.executor.podTemplateFile=/opt/spark/conf/executor-pod.json
          spark.kubernetes.executor.useDriverPodIP=true
          spark.kubernetes.hadoop.configMapName=hadoop
          spark.kubernetes.kerberos.krb5.configMapName=krb5
          spark.kubernetes.kerberos.tokenSecret.itemKey=key
          spark.kubernetes.kerberos.tokenSecret.name=tokens
          spark.kubernetes.memoryOverheadFactor=0.1
          spark.kubernetes.namespace=data
          spark.kubernetes.node.selector.pool=a
          spark.kubernetes.resource.type=java
          spark.kubernetes.scheduler.name=scheduler
          spark.kubernetes.submitInDriver=true
          spark.local.dir=/local-a,/local-b
          spark.master=k8s://https://kubernetes.default.svc
          spark.ui.port=4041
      immutable: true
      kind: ConfigMap
      metadata: {labels: *a6, name: pi-0-spark-drv-conf-map, namespace: data}
    - apiVersion: v1
      kind: Pod
      metadata:
        annotations:
          note: pi-0
          spillway.dev/attempt: "0"
          spillway.dev/conf-secret: pi-0-spark-drv-secret
          spillway.dev/spec: 52cacc678d1efbd8
        labels: *a6
        name: pi-0-driver
        namespace: data
      spec:
        containers:
          - args: [driver, --properties-file, /opt/spark/conf/spark.properties, --class, example.Pi, local:///pi.jar]
            env:
              - {name: SPARK_USER, value: spark}
              - {name: SPARK_APPLICATION_ID, value: pi-0}
              - {name: SPARK_DRIVER_BIND_ADDRESS, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: status.podIP}}}
              - {name: TOKEN, valueFrom: {secretKeyRef: {key: key, name: tokens}}}
              - {name: HADOOP_CONF_DIR, value: /opt/hadoop/conf}
              - {name: HADOOP_TOKEN_FILE_LOCATION, value: /mnt/secrets/hadoop-credentials/key}
              - {name: SPARK_LOCAL_DIRS, value: "/local-a,/local-b"}
              - {name: SPARK_CONF_DIR, value: /opt/spark/conf}
              - {name: REGION, value: north}
            image: apache/spark:4.0.0
            imagePullPolicy: Always
            name: spark-kubernetes-driver
            ports:
              - {containerPort: 7000, name: driver-rpc-port, protocol: TCP}
              - {containerPort: 7079, name: blockmanager, protocol: TCP}
              - {containerPort: 4041, name: spark-ui, protocol: TCP}
              - {containerPort: 15002, name: spark-connect, protocol: TCP}
            resources: {limits: {cpu: "3", example.com/gpu: "1", memory: 2457Mi}, requests: {cpu: 500m, memory: 2457Mi}}
            securityContext: {allowPrivilegeEscalation: false}
            volumeMounts:
              - {mountPath: /keys, name: keys-volume}
              - {mountPath: /host, name: host, readOnly: false, subPath: part}
              - {mountPath: /data, name: data, readOnly: false}
              - {mountPath: /opt/hadoop/conf, name: hadoop-properties}
              - {mountPath: /etc/krb5.conf, name: krb5-file, subPath: krb5.conf}
              - {mountPath: /mnt/secrets/hadoop-credentials, name: hadoop-secret}
              - {mountPath: /local-a, name: spark-local-dir-1}
              - {mountPath: /local-b, name: spark-local-dir-2}
              - {mountPath: /opt/spark/conf, name: spark-conf-volume-driver}
        enableServiceLinks: false
        imagePullSecrets: [{name: pull}]
        nodeSelector: {disk: ssd, pool: a}
        restartPolicy: Never
        schedulerName: scheduler
        schedulingGates: [{name: spillway.dev/recorded}]
        serviceAccountName: spark
        volumes:
          - {name: keys-volume, secret: {secretName: keys}}
          - {hostPath: {path: /data}, name: host}
          - {name: data, persistentVolumeClaim: {claimName: pi-0-driver-pvc-0, readOnly: false}}
          - {configMap: {name: hadoop}, name: hadoop-properties}
          - {configMap: {name: krb5}, name: krb5-file}
          - {name: hadoop-secret, secret: {secretName: tokens}}
          - {emptyDir: {}, name: spark-local-dir-1}
          - {emptyDir: {}, name: spark-local-dir-2}
          - name: spark-conf-volume-driver
            projected: {sources: [{configMap: {items: [{key: executor-pod.json, mode: 420, path: executor-pod.json}], name: pi-0-spark-drv-conf-map}}, *a8]}
  findings: []
python:
  children:
    - *a9
    - *a2
    - *a3
    - apiVersion: v1
      data:
        executor-pod.json: '{"apiVersion":"v1","kind":"Pod","metadata":{},"spec":{"enableServiceLinks":false,"containers":[]}}'
        spark.properties: |
          spark.app.id=pi-0
          spark.app.name=pi
          spark.authenticate=true
          spark.driver.blockManager.port=7079
          spark.driver.host=pi-0-driver-svc.data.svc
          spark.driver.port=7078
          spark.io.encryption.enabled=true
          spark.kubernetes.container.image=apache/spark:4.0.0
          spark.kubernetes.driver.annotateExitException=true
          spark.kubernetes.driver.label.spark.operator/name=spark-kubernetes-operator
          spark.kubernetes.driver.label.spark.operator/spark-app-name=pi
          spark.kubernetes.driver.pod.name=own-name
          spark.kubernetes.driver.service.label.spark.operator/name=spark-kubernetes-operator
          spark.kubernetes.driver.service.label.spark.operator/spark-app-name=pi
          spark.kubernetes.executor.deleteOnTermination=false
          spark.kubernetes.executor.label.spark.operator/name=spark-kubernetes-operator
          spark.kubernetes.executor.label.spark.operator/spark-app-name=pi
          spark.kubernetes.executor.podTemplateFile=/opt/spark/conf/executor-pod.json
          spark.kubernetes.executor.useDriverPodIP=true
          spark.kubernetes.memoryOverheadFactor=0.4
          spark.kubernetes.namespace=data
          spark.kubernetes.resource.type=python
          spark.kubernetes.submitInDriver=true
          spark.master=k8s://https://kubernetes.default.svc
          spark.pyspark.python=python3
          spark.submit.pyFiles=local:///lib.py
      immutable: true
      kind: ConfigMap
      metadata: *a4
    - apiVersion: v1
      kind: Pod
      metadata: {annotations: {spillway.dev/attempt: "0", spillway.dev/spec: 8dcb697bb7ce7417}, labels: *a1, name: own-name, namespace: data}
      spec:
        containers:
          - args: [driver, --properties-file, /opt/spark/conf/spark.properties, --class, org.apache.spark.deploy.PythonRunner, local:///pi.py]
            env:
              - {name: SPARK_USER, value: spark}
              - {name: SPARK_APPLICATION_ID, value: pi-0}
              - {name: SPARK_DRIVER_BIND_ADDRESS, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: status.podIP}}}
              - {name: SPARK_LOCAL_DIRS, value: /var/data/spark-911e45ecf6d27486}
              - {name: SPARK_CONF_DIR, value: /opt/spark/conf}
              - {name: PYSPARK_PYTHON, value: python3}
              - {name: PYSPARK_DRIVER_PYTHON, value: python3}
            image: apache/spark:4.0.0
            imagePullPolicy: IfNotPresent
            name: spark-kubernetes-driver
            ports: *a10
            resources: {limits: {memory: 1433Mi}, requests: {cpu: "1", memory: 1433Mi}}
            securityContext: {allowPrivilegeEscalation: false}
            volumeMounts:
              - {mountPath: /var/data/spark-911e45ecf6d27486, name: spark-local-dir-1}
              - {mountPath: /opt/spark/conf, name: spark-conf-volume-driver}
        enableServiceLinks: false
        restartPolicy: Never
        schedulingGates: [{name: spillway.dev/recorded}]
        volumes: *a11
  findings: []
r:
  children:
    - *a9
    - *a2
    - *a3
    - apiVersion: v1
      data:
        executor-pod.json: '{"apiVersion":"v1","kind":"Pod","metadata":{},"spec":{"enableServiceLinks":false,"containers":[]}}'
        spark.properties: |
          spark.app.id=pi-0
          spark.app.name=pi
          spark.authenticate=true
          spark.driver.blockManager.port=7079
          spark.driver.host=pi-0-driver-svc.data.svc
          spark.driver.port=7078
          spark.io.encryption.enabled=true
          spark.kubernetes.container.image=apache/spark:4.0.0
          spark.kubernetes.driver.annotateExitException=true
          spark.kubernetes.driver.label.spark.operator/name=spark-kubernetes-operator
          spark.kubernetes.driver.label.spark.operator/spark-app-name=pi
          spark.kubernetes.driver.pod.name=pi-0-driver
          spark.kubernetes.driver.service.label.spark.operator/name=spark-kubernetes-operator
          spark.kubernetes.driver.service.label.spark.operator/spark-app-name=pi
          spark.kubernetes.executor.deleteOnTermination=false
          spark.kubernetes.executor.label.spark.operator/name=spark-kubernetes-operator
          spark.kubernetes.executor.label.spark.operator/spark-app-name=pi
          spark.kubernetes.executor.podTemplateFile=/opt/spark/conf/executor-pod.json
          spark.kubernetes.executor.useDriverPodIP=true
          spark.kubernetes.memoryOverheadFactor=0.4
          spark.kubernetes.namespace=data
          spark.kubernetes.resource.type=r
          spark.kubernetes.submitInDriver=true
          spark.master=k8s://https://kubernetes.default.svc
      immutable: true
      kind: ConfigMap
      metadata: *a4
    - apiVersion: v1
      kind: Pod
      metadata: {annotations: {spillway.dev/attempt: "0", spillway.dev/spec: 05f43573ad52cc17}, labels: *a1, name: pi-0-driver, namespace: data}
      spec:
        containers:
          - args: [driver, --properties-file, /opt/spark/conf/spark.properties, --class, org.apache.spark.deploy.RRunner, local:///pi.R]
            env: *a12
            image: apache/spark:4.0.0
            imagePullPolicy: IfNotPresent
            name: spark-kubernetes-driver
            ports: *a10
            resources: {limits: {memory: 1433Mi}, requests: {cpu: "1", memory: 1433Mi}}
            securityContext: {allowPrivilegeEscalation: false}
            volumeMounts:
              - {mountPath: /var/data/spark-911e45ecf6d27486, name: spark-local-dir-1}
              - {mountPath: /opt/spark/conf, name: spark-conf-volume-driver}
        enableServiceLinks: false
        restartPolicy: Never
        schedulingGates: [{name: spillway.dev/recorded}]
        volumes: *a11
  findings: []
suspended: *a13
clashes:
  findings:
    - "refused spec.pyFiles: the operator cannot read a submitter's files; write local:///path for a file in the image, or a URI that the driver can fetch"
    - 'invalid spec.sparkConf["spark.driver.memory"]: must be a size such as 512m or 2g, with no fraction and, before Spark 4.2, no "i"'
    - "refused spec.sparkConf[\"spark.kubernetes.driver.podTemplateFile\"]: the operator cannot read a submitter's files; use spec.driverSpec.podTemplateSpec"
    - "ignored spec.sparkConf[\"spark.kubernetes.namespace\"]: the driver runs in the resource's namespace"
    - 'invalid spec.sparkConf["spark.kubernetes.driver.label.spark-role"]: pods are found by this label; choose another'
    - 'invalid spec.sparkConf["spark.kubernetes.container.image"]: the driver needs an image; add one'
    - "ignored spec.applicationTolerations.instanceConfig: only executor pods can be counted, and this master makes none"
