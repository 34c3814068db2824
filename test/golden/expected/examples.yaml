flink/counter FlinkCluster counter:
  children:
    - NetworkPolicy/counter-flink-ports 0dbc5ef9a1f8
    - ConfigMap/counter-configmap 019fb7092422
    - ConfigMap/counter-launch-permit 543ed478a8b3
    - Service/counter-jobmanager ea3c529ce324
    - Service/counter-taskmanager 677c9a6cf5ca
    - StatefulSet/counter-jobmanager fe8e71099469
    - StatefulSet/counter-taskmanager ac27fa9cda76
  findings: []
flink/session-job FlinkCluster session:
  children:
    - NetworkPolicy/session-flink-ports 04fb69d08374
    - ConfigMap/session-configmap 381d91272fb3
    - Service/session-jobmanager 700c2a6d4e50
    - Service/session-taskmanager 954454701e62
    - StatefulSet/session-jobmanager 4e87c71d9f9b
    - StatefulSet/session-taskmanager f65a11230cc3
  findings: []
flink/session-job FlinkJob counter: {children: [], findings: []}
kafka/cluster KafkaCluster kafka:
  children:
    - apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata:
        annotations: {spillway.dev/closed-ports: "29093"}
        labels: {spillway.dev/private-ports: KafkaCluster}
        name: kafka-kafka-ports
        namespace: default
      spec:
        ingress: &a5
          - {from: [{podSelector: {}}], ports: [{port: 29093, protocol: TCP}]}
          - ports:
              - {endPort: 29092, port: 1, protocol: TCP}
              - {endPort: 65535, port: 29094, protocol: TCP}
              - {protocol: UDP}
              - {protocol: SCTP}
        podSelector: {matchExpressions: [{key: app, operator: In, values: [kafka]}], matchLabels: {app: kafka, kafka_cr: kafka}}
        policyTypes: [Ingress]
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        annotations: {mountPath: /kafka-logs, spillway.dev/cluster-id: chosen-at-first-launch, spillway.dev/quorum: "0,1,2"}
        labels: {app: kafka, brokerId: "0", kafka_cr: kafka}
        name: kafka-0-storage-0
        namespace: default
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        annotations: {mountPath: /kafka-logs, spillway.dev/cluster-id: chosen-at-first-launch, spillway.dev/quorum: "0,1,2"}
        labels: {app: kafka, brokerId: "1", kafka_cr: kafka}
        name: kafka-1-storage-0
        namespace: default
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        annotations: {mountPath: /kafka-logs, spillway.dev/cluster-id: chosen-at-first-launch, spillway.dev/quorum: "0,1,2"}
        labels: {app: kafka, brokerId: "2", kafka_cr: kafka}
        name: kafka-2-storage-0
        namespace: default
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    - apiVersion: v1
      kind: Service
      metadata: {labels: {app: kafka, kafka_cr: kafka}, name: kafka-headless, namespace: default}
      spec:
        clusterIP: None
        ports: &a1
          - {name: tcp-internal, port: 29092, protocol: TCP, targetPort: 29092}
          - {name: tcp-controller, port: 29093, protocol: TCP, targetPort: 29093}
          - {name: metrics, port: 9020, protocol: TCP, targetPort: 9020}
        publishNotReadyAddresses: true
        selector: {app: kafka, isBrokerNode: "true", kafka_cr: kafka}
        type: ClusterIP
    - apiVersion: v1
      kind: Service
      metadata: {labels: {app: kafka, kafka_cr: kafka}, name: kafka-controller-headless, namespace: default}
      spec:
        clusterIP: None
        ports: *a1
        publishNotReadyAddresses: true
        selector: {app: kafka, isControllerNode: "true", kafka_cr: kafka}
        type: ClusterIP
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {labels: {app: kafka, kafka_cr: kafka}, name: kafka-pdb, namespace: default}
      spec: {minAvailable: 2, selector: {matchLabels: {app: kafka, kafka_cr: kafka}}}
    - apiVersion: v1
      data:
        broker-config: |
          auto.create.topics.enable=false
          controller.listener.names=CONTROLLER
          controller.quorum.voters=0@kafka-0.kafka-headless.default.svc.cluster.local:29093,1@kafka-1.kafka-headless.default.svc.cluster.local:29093,2@kafka-2.kafka-headless.default.svc.cluster.local:29093
          default.replication.factor=3
          inter.broker.listener.name=INTERNAL
          listener.security.protocol.map=INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
          listeners=INTERNAL://:29092,CONTROLLER://:29093
          log.dirs=/kafka-logs/kafka
          min.insync.replicas=2
          node.id=0
          process.roles=broker,controller
          advertised.listeners=INTERNAL://kafka-0.kafka-headless.default.svc.cluster.local:29092
          #since-3.9 advertised.listeners=INTERNAL://kafka-0.kafka-headless.default.svc.cluster.local:29092,CONTROLLER://kafka-0.kafka-headless.default.svc.cluster.local:29093
        jmx-exporter.yaml: |-
          {
           "lowercaseOutputName": true,
           "includeObjectNames": [
            "kafka.*:*"
           ],
           "rules": [
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+)><>Value:",
             "name": "kafka_$1_$2_$3",
             "type": "GAUGE",
             "labels": {}
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+)><>Count:",
             "name": "kafka_$1_$2_$3_total",
             "type": "COUNTER",
             "labels": {}
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+), ([^,=>]+)=([^,>]+)><>Value:",
             "name": "kafka_$1_$2_$3",
             "type": "GAUGE",
             "labels": {
              "$4": "$5"
             }
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+), ([^,=>]+)=([^,>]+)><>Count:",
             "name": "kafka_$1_$2_$3_total",
             "type": "COUNTER",
             "labels": {
              "$4": "$5"
             }
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+), ([^,=>]+)=([^,>]+), ([^,=>]+)=([^,>]+)><>Value:",
             "name": "kafka_$1_$2_$3",
             "type": "GAUGE",
             "labels": {
              "$4": "$5",
              "$6": "$7"
             }
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+), ([^,=>]+)=([^,>]+), ([^,=>]+)=([^,>]+)><>Count:",
             "name": "kafka_$1_$2_$3_total",
             "type": "COUNTER",
             "labels": {
              "$4": "$5",
              "$6": "$7"
             }
            },
            {
             "pattern": "kafka\\.server<type=(raft-metrics|broker-metadata-metrics)><>([a-z-]+): [\\d.-]",
             "name": "kafka_server_$1_$2",
             "type": "GAUGE"
            }
           ]
          }
      kind: ConfigMap
      metadata: {labels: {app: kafka, brokerId: "0", kafka_cr: kafka}, name: kafka-config-0, namespace: default}
    - apiVersion: v1
      kind: Pod
      metadata:
        annotations: {spillway.dev/admin: '{"listener":"internal","type":"plaintext","port":29092}', spillway.dev/revision: c541171968bd}
        labels:
          app: kafka
          brokerId: "0"
          isBrokerNode: "true"
          isControllerNode: "true"
          kafka_cr: kafka
          processRoles: broker_controller
        name: kafka-0
        namespace: default
      spec:
        affinity: &a2
          podAntiAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
              - podAffinityTerm: {labelSelector: {matchLabels: {app: kafka, kafka_cr: kafka}}, topologyKey: kubernetes.io/hostname}
                weight: 100
        containers: &a3
          - command: &a7
              - bash
              - -c
              - |
                set -eu
                trap 'exit 143' TERM
                id=$$1; shift
                file=/var/run/spillway/scratch/server.properties
                if [ -d /var/run/spillway/placement ]; then
                  until [ -s /var/run/spillway/placement/config ]; do sleep 0.5; done
                fi
                umask 077
                cat /config/broker-config /var/run/spillway/secret/config >$$file
                [ ! -d /var/run/spillway/placement ] || cat /var/run/spillway/placement/config >>$$file
                case $$(echo /opt/kafka/libs/kafka-clients-*.jar) in
                  *-clients-3.[0-8].*) ;;
                  *) sed -i 's/^#since-3.9 //' $$file ;;
                esac
                umask 002
                if [ -n "$$id" ]; then
                  unformatted=
                  for dir; do
                    [ -f "$$dir/meta.properties" ] || unformatted=yes
                    # The metadata log stays on its disk, though another be listed first.
                    [ ! -d "$$dir/__cluster_metadata-0" ] || grep -q '^metadata.log.dir=' $$file || echo "metadata.log.dir=$$dir" >>$$file
                  done
                  [ -z "$$unformatted" ] || /opt/kafka/bin/kafka-storage.sh format --cluster-id="$$id" --ignore-formatted -c $$file
                fi
                export KAFKA_OPTS="-javaagent:/var/run/spillway/scratch/exporter.jar=9020:/config/jmx-exporter.yaml $${KAFKA_OPTS:-}"
                exec /opt/kafka/bin/kafka-server-start.sh $$file
              - start
              - chosen-at-first-launch
              - /kafka-logs/kafka
            env: &a8
              - {name: KAFKA_HEAP_OPTS, value: -Xmx384m}
              - {name: KAFKA_JVM_PERFORMANCE_OPTS, value: -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Dsun.net.inetaddr.ttl=5}
              - {name: CLASSPATH, value: /opt/kafka/libs/extensions/*}
            image: apache/kafka:4.1.1
            name: kafka
            ports:
              - {containerPort: 29092, name: tcp-internal}
              - {containerPort: 29093, name: tcp-controller}
              - {containerPort: 9020, name: metrics}
            readinessProbe: {periodSeconds: 2, tcpSocket: {port: 29092}, timeoutSeconds: 5}
            resources: {requests: {cpu: 200m, memory: 512Mi}}
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
              - {mountPath: /config, name: broker-config}
              - {mountPath: /var/run/spillway/secret, name: spillway-secret}
              - {mountPath: /var/run/spillway/scratch, name: spillway-scratch}
              - {mountPath: /kafka-logs, name: kafka-data-0}
        enableServiceLinks: false
        hostname: kafka-0
        initContainers: &a4
          - command: [cp, /jmx_prometheus_javaagent.jar, /var/run/spillway/scratch/exporter.jar]
            image: ghcr.io/adobe/koperator/jmx-javaagent:1.5.0
            name: jmx-exporter
            resources: {limits: {cpu: 100m, memory: 100Mi}, requests: {cpu: 100m, memory: 100Mi}}
            volumeMounts: [{mountPath: /var/run/spillway/scratch, name: spillway-scratch}]
        restartPolicy: Always
        securityContext: {fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch}
        subdomain: kafka-headless
        terminationGracePeriodSeconds: 120
        volumes:
          - {configMap: {name: kafka-config-0}, name: broker-config}
          - {name: spillway-secret, secret: {items: [{key: secret-config, path: config}], secretName: kafka-config-0}}
          - {emptyDir: {}, name: spillway-scratch}
          - {name: kafka-data-0, persistentVolumeClaim: {claimName: kafka-0-storage-0}}
    - apiVersion: v1
      data:
        broker-config: |
          auto.create.topics.enable=false
          controller.listener.names=CONTROLLER
          controller.quorum.voters=0@kafka-0.kafka-headless.default.svc.cluster.local:29093,1@kafka-1.kafka-headless.default.svc.cluster.local:29093,2@kafka-2.kafka-headless.default.svc.cluster.local:29093
          default.replication.factor=3
          inter.broker.listener.name=INTERNAL
          listener.security.protocol.map=INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
          listeners=INTERNAL://:29092,CONTROLLER://:29093
          log.dirs=/kafka-logs/kafka
          min.insync.replicas=2
          node.id=1
          process.roles=broker,controller
          advertised.listeners=INTERNAL://kafka-1.kafka-headless.default.svc.cluster.local:29092
          #since-3.9 advertised.listeners=INTERNAL://kafka-1.kafka-headless.default.svc.cluster.local:29092,CONTROLLER://kafka-1.kafka-headless.default.svc.cluster.local:29093
        jmx-exporter.yaml: |-
          {
           "lowercaseOutputName": true,
           "includeObjectNames": [
            "kafka.*:*"
           ],
           "rules": [
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+)><>Value:",
             "name": "kafka_$1_$2_$3",
             "type": "GAUGE",
             "labels": {}
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+)><>Count:",
             "name": "kafka_$1_$2_$3_total",
             "type": "COUNTER",
             "labels": {}
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+), ([^,=>]+)=([^,>]+)><>Value:",
             "name": "kafka_$1_$2_$3",
             "type": "GAUGE",
             "labels": {
              "$4": "$5"
             }
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+), ([^,=>]+)=([^,>]+)><>Count:",
             "name": "kafka_$1_$2_$3_total",
             "type": "COUNTER",
             "labels": {
              "$4": "$5"
             }
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+), ([^,=>]+)=([^,>]+), ([^,=>]+)=([^,>]+)><>Value:",
             "name": "kafka_$1_$2_$3",
             "type": "GAUGE",
             "labels": {
              "$4": "$5",
              "$6": "$7"
             }
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+), ([^,=>]+)=([^,>]+), ([^,=>]+)=([^,>]+)><>Count:",
             "name": "kafka_$1_$2_$3_total",
             "type": "COUNTER",
             "labels": {
              "$4": "$5",
              "$6": "$7"
             }
            },
            {
             "pattern": "kafka\\.server<type=(raft-metrics|broker-metadata-metrics)><>([a-z-]+): [\\d.-]",
             "name": "kafka_server_$1_$2",
             "type": "GAUGE"
            }
           ]
          }
      kind: ConfigMap
      metadata: {labels: {app: kafka, brokerId: "1", kafka_cr: kafka}, name: kafka-config-1, namespace: default}
    - apiVersion: v1
      kind: Pod
      metadata:
        annotations: {spillway.dev/admin: '{"listener":"internal","type":"plaintext","port":29092}', spillway.dev/revision: f70cefeb4c4e}
        labels:
          app: kafka
          brokerId: "1"
          isBrokerNode: "true"
          isControllerNode: "true"
          kafka_cr: kafka
          processRoles: broker_controller
        name: kafka-1
        namespace: default
      spec:
        affinity: *a2
        containers: *a3
        enableServiceLinks: false
        hostname: kafka-1
        initContainers: *a4
        restartPolicy: Always
        securityContext: {fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch}
        subdomain: kafka-headless
        terminationGracePeriodSeconds: 120
        volumes:
          - {configMap: {name: kafka-config-1}, name: broker-config}
          - {name: spillway-secret, secret: {items: [{key: secret-config, path: config}], secretName: kafka-config-1}}
          - {emptyDir: {}, name: spillway-scratch}
          - {name: kafka-data-0, persistentVolumeClaim: {claimName: kafka-1-storage-0}}
    - apiVersion: v1
      data:
        broker-config: |
          auto.create.topics.enable=false
          controller.listener.names=CONTROLLER
          controller.quorum.voters=0@kafka-0.kafka-headless.default.svc.cluster.local:29093,1@kafka-1.kafka-headless.default.svc.cluster.local:29093,2@kafka-2.kafka-headless.default.svc.cluster.local:29093
          default.replication.factor=3
          inter.broker.listener.name=INTERNAL
          listener.security.protocol.map=INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
          listeners=INTERNAL://:29092,CONTROLLER://:29093
          log.dirs=/kafka-logs/kafka
          min.insync.replicas=2
          node.id=2
          process.roles=broker,controller
          advertised.listeners=INTERNAL://kafka-2.kafka-headless.default.svc.cluster.local:29092
          #since-3.9 advertised.listeners=INTERNAL://kafka-2.kafka-headless.default.svc.cluster.local:29092,CONTROLLER://kafka-2.kafka-headless.default.svc.cluster.local:29093
        jmx-exporter.yaml: |-
          {
           "lowercaseOutputName": true,
           "includeObjectNames": [
            "kafka.*:*"
           ],
           "rules": [
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+)><>Value:",
             "name": "kafka_$1_$2_$3",
             "type": "GAUGE",
             "labels": {}
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+)><>Count:",
             "name": "kafka_$1_$2_$3_total",
             "type": "COUNTER",
             "labels": {}
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+), ([^,=>]+)=([^,>]+)><>Value:",
             "name": "kafka_$1_$2_$3",
             "type": "GAUGE",
             "labels": {
              "$4": "$5"
             }
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+), ([^,=>]+)=([^,>]+)><>Count:",
             "name": "kafka_$1_$2_$3_total",
             "type": "COUNTER",
             "labels": {
              "$4": "$5"
             }
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+), ([^,=>]+)=([^,>]+), ([^,=>]+)=([^,>]+)><>Value:",
             "name": "kafka_$1_$2_$3",
             "type": "GAUGE",
             "labels": {
              "$4": "$5",
              "$6": "$7"
             }
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+), ([^,=>]+)=([^,>]+), ([^,=>]+)=([^,>]+)><>Count:",
             "name": "kafka_$1_$2_$3_total",
             "type": "COUNTER",
             "labels": {
              "$4": "$5",
              "$6": "$7"
             }
            },
            {
             "pattern": "kafka\\.server<type=(raft-metrics|broker-metadata-metrics)><>([a-z-]+): [\\d.-]",
             "name": "kafka_server_$1_$2",
             "type": "GAUGE"
            }
           ]
          }
      kind: ConfigMap
      metadata: {labels: {app: kafka, brokerId: "2", kafka_cr: kafka}, name: kafka-config-2, namespace: default}
    - apiVersion: v1
      kind: Pod
      metadata:
        annotations: {spillway.dev/admin: '{"listener":"internal","type":"plaintext","port":29092}', spillway.dev/revision: fb8e01c78aff}
        labels:
          app: kafka
          brokerId: "2"
          isBrokerNode: "true"
          isControllerNode: "true"
          kafka_cr: kafka
          processRoles: broker_controller
        name: kafka-2
        namespace: default
      spec:
        affinity: *a2
        containers: *a3
        enableServiceLinks: false
        hostname: kafka-2
        initContainers: *a4
        restartPolicy: Always
        securityContext: {fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch}
        subdomain: kafka-headless
        terminationGracePeriodSeconds: 120
        volumes:
          - {configMap: {name: kafka-config-2}, name: broker-config}
          - {name: spillway-secret, secret: {items: [{key: secret-config, path: config}], secretName: kafka-config-2}}
          - {emptyDir: {}, name: spillway-scratch}
          - {name: kafka-data-0, persistentVolumeClaim: {claimName: kafka-2-storage-0}}
  findings: []
kafka/cluster KafkaTopic orders: {children: [], findings: []}
kafka/tls KafkaCluster secure:
  children:
    - apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata:
        annotations: {spillway.dev/closed-ports: "29093"}
        labels: {spillway.dev/private-ports: KafkaCluster}
        name: secure-kafka-ports
        namespace: default
      spec:
        ingress: *a5
        podSelector: {matchExpressions: [{key: app, operator: In, values: [kafka]}], matchLabels: {app: kafka, kafka_cr: secure}}
        policyTypes: [Ingress]
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        annotations: {mountPath: /kafka-logs, spillway.dev/cluster-id: chosen-at-first-launch, spillway.dev/quorum: "0"}
        labels: {app: kafka, brokerId: "0", kafka_cr: secure}
        name: secure-0-storage-0
        namespace: default
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    - apiVersion: v1
      kind: Service
      metadata: {labels: {app: kafka, kafka_cr: secure}, name: secure-headless, namespace: default}
      spec:
        clusterIP: None
        ports: &a6
          - {name: tcp-internal, port: 29092, protocol: TCP, targetPort: 29092}
          - {name: tcp-controller, port: 29093, protocol: TCP, targetPort: 29093}
          - {name: tcp-outside, port: 9094, protocol: TCP, targetPort: 9094}
          - {name: metrics, port: 9020, protocol: TCP, targetPort: 9020}
        publishNotReadyAddresses: true
        selector: {app: kafka, isBrokerNode: "true", kafka_cr: secure}
        type: ClusterIP
    - apiVersion: v1
      kind: Service
      metadata: {labels: {app: kafka, kafka_cr: secure}, name: secure-controller-headless, namespace: default}
      spec:
        clusterIP: None
        ports: *a6
        publishNotReadyAddresses: true
        selector: {app: kafka, isControllerNode: "true", kafka_cr: secure}
        type: ClusterIP
    - apiVersion: v1
      kind: Service
      metadata: {labels: {app: kafka, brokerId: "0", kafka_cr: secure}, name: secure-0-outside, namespace: default}
      spec:
        ports: [{name: broker-0, port: 9094, protocol: TCP, targetPort: 9094}]
        publishNotReadyAddresses: true
        selector: {app: kafka, brokerId: "0", kafka_cr: secure}
        type: NodePort
    - apiVersion: v1
      data:
        broker-config: |
          authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
          auto.create.topics.enable=false
          config.providers=spillway
          config.providers.spillway.class=org.apache.kafka.common.config.provider.DirectoryConfigProvider
          controller.listener.names=CONTROLLER
          controller.quorum.voters=0@secure-0.secure-headless.default.svc.cluster.local:29093
          inter.broker.listener.name=INTERNAL
          listener.name.controller.ssl.client.auth=required
          listener.name.controller.ssl.keystore.certificate.chain=${spillway:/var/run/secrets/java.io/keystores/server/controller:tls.crt}
          listener.name.controller.ssl.keystore.key=${spillway:/var/run/secrets/java.io/keystores/server/controller:tls.key}
          listener.name.controller.ssl.keystore.type=PEM
          listener.name.controller.ssl.truststore.certificates=${spillway:/var/run/secrets/java.io/keystores/server/controller:ca.crt}
          listener.name.controller.ssl.truststore.type=PEM
          listener.name.internal.ssl.client.auth=required
          listener.name.internal.ssl.keystore.certificate.chain=${spillway:/var/run/secrets/java.io/keystores/server/internal:tls.crt}
          listener.name.internal.ssl.keystore.key=${spillway:/var/run/secrets/java.io/keystores/server/internal:tls.key}
          listener.name.internal.ssl.keystore.type=PEM
          listener.name.internal.ssl.truststore.certificates=${spillway:/var/run/secrets/java.io/keystores/server/internal:ca.crt}
          listener.name.internal.ssl.truststore.type=PEM
          listener.name.outside.ssl.client.auth=required
          listener.name.outside.ssl.keystore.certificate.chain=${spillway:/var/run/secrets/java.io/keystores/server/outside:tls.crt}
          listener.name.outside.ssl.keystore.key=${spillway:/var/run/secrets/java.io/keystores/server/outside:tls.key}
          listener.name.outside.ssl.keystore.type=PEM
          listener.name.outside.ssl.truststore.certificates=${spillway:/var/run/secrets/java.io/keystores/server/outside:ca.crt}
          listener.name.outside.ssl.truststore.type=PEM
          listener.security.protocol.map=INTERNAL:SSL,CONTROLLER:SSL,OUTSIDE:SSL
          listeners=OUTSIDE://:9094,INTERNAL://:29092,CONTROLLER://:29093
          log.dirs=/kafka-logs/kafka
          node.id=0
          offsets.topic.replication.factor=1
          process.roles=broker,controller
        jmx-exporter.yaml: |-
          {
           "lowercaseOutputName": true,
           "includeObjectNames": [
            "kafka.*:*"
           ],
           "rules": [
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+)><>Value:",
             "name": "kafka_$1_$2_$3",
             "type": "GAUGE",
             "labels": {}
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+)><>Count:",
             "name": "kafka_$1_$2_$3_total",
             "type": "COUNTER",
             "labels": {}
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+), ([^,=>]+)=([^,>]+)><>Value:",
             "name": "kafka_$1_$2_$3",
             "type": "GAUGE",
             "labels": {
              "$4": "$5"
             }
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+), ([^,=>]+)=([^,>]+)><>Count:",
             "name": "kafka_$1_$2_$3_total",
             "type": "COUNTER",
             "labels": {
              "$4": "$5"
             }
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+), ([^,=>]+)=([^,>]+), ([^,=>]+)=([^,>]+)><>Value:",
             "name": "kafka_$1_$2_$3",
             "type": "GAUGE",
             "labels": {
              "$4": "$5",
              "$6": "$7"
             }
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+), ([^,=>]+)=([^,>]+), ([^,=>]+)=([^,>]+)><>Count:",
             "name": "kafka_$1_$2_$3_total",
             "type": "COUNTER",
             "labels": {
              "$4": "$5",
              "$6": "$7"
             }
            },
            {
             "pattern": "kafka\\.server<type=(raft-metrics|broker-metadata-metrics)><>([a-z-]+): [\\d.-]",
             "name": "kafka_server_$1_$2",
             "type": "GAUGE"
            }
           ]
          }
      kind: ConfigMap
      metadata: {labels: {app: kafka, brokerId: "0", kafka_cr: secure}, name: secure-config-0, namespace: default}
    - apiVersion: v1
      kind: Pod
      metadata:
        annotations:
          spillway.dev/admin: '{"listener":"internal","type":"ssl","port":29092,"serverName":"secure-0.secure-headless.default.svc.cluster.local","tlsSecret":"secure-controller"}'
          spillway.dev/certificates: ""
          spillway.dev/revision: 49db251fe26c
        labels:
          app: kafka
          brokerId: "0"
          isBrokerNode: "true"
          isControllerNode: "true"
          kafka_cr: secure
          processRoles: broker_controller
        name: secure-0
        namespace: default
      spec:
        affinity:
          podAntiAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
              - podAffinityTerm: {labelSelector: {matchLabels: {app: kafka, kafka_cr: secure}}, topologyKey: kubernetes.io/hostname}
                weight: 100
        containers:
          - command: *a7
            env: *a8
            image: apache/kafka:4.1.1
            name: kafka
            ports: &a10
              - {containerPort: 9094, name: b0-9094}
              - {containerPort: 29092, name: tcp-internal}
              - {containerPort: 29093, name: tcp-controller}
              - {containerPort: 9020, name: metrics}
            readinessProbe: {periodSeconds: 2, tcpSocket: {port: 29092}, timeoutSeconds: 5}
            resources: {requests: {cpu: 200m, memory: 512Mi}}
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
              - {mountPath: /config, name: broker-config}
              - {mountPath: /var/run/spillway/secret, name: spillway-secret}
              - {mountPath: /var/run/spillway/scratch, name: spillway-scratch}
              - {mountPath: /var/run/spillway/placement, name: spillway-placement}
              - {mountPath: /kafka-logs, name: kafka-data-0}
              - {mountPath: /var/run/secrets/java.io/keystores/server/internal, name: spillway-tls-29092}
              - {mountPath: /var/run/secrets/java.io/keystores/server/controller, name: spillway-tls-29093}
              - {mountPath: /var/run/secrets/java.io/keystores/server/outside, name: spillway-tls-9094}
        enableServiceLinks: false
        hostname: secure-0
        initContainers: *a4
        restartPolicy: Always
        securityContext: {fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch}
        subdomain: secure-headless
        terminationGracePeriodSeconds: 120
        volumes:
          - {configMap: {name: secure-config-0}, name: broker-config}
          - {name: spillway-secret, secret: {items: [{key: secret-config, path: config}], secretName: secure-config-0}}
          - {emptyDir: {}, name: spillway-scratch}
          - downwardAPI: {items: [{fieldRef: {fieldPath: "metadata.annotations['spillway.dev/placement']"}, path: config}]}
            name: spillway-placement
          - {name: kafka-data-0, persistentVolumeClaim: {claimName: secure-0-storage-0}}
          - {name: spillway-tls-29092, secret: {secretName: secure-server-certificate}}
          - {name: spillway-tls-29093, secret: {secretName: secure-server-certificate}}
          - {name: spillway-tls-9094, secret: {secretName: secure-server-certificate}}
  findings: []
kafka/tls KafkaTopic payments: {children: [], findings: []}
kafka/tls KafkaUser billing: {children: [], findings: []}
pipeline/job FlinkCluster order-totals:
  children:
    - NetworkPolicy/order-totals-flink-ports 371a3680eac5
    - ConfigMap/order-totals-configmap d29cfd727028
    - ConfigMap/order-totals-launch-permit 0fc39c424c1d
    - Service/order-totals-jobmanager 9011131abbe8
    - Service/order-totals-taskmanager 14adc5ed95d0
    - StatefulSet/order-totals-jobmanager 1336836247b1
    - StatefulSet/order-totals-taskmanager 9317e17a5593
  findings: []
pipeline/kafka KafkaCluster pipeline:
  children:
    - apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata:
        annotations: {spillway.dev/closed-ports: "29093"}
        labels: {spillway.dev/private-ports: KafkaCluster}
        name: pipeline-kafka-ports
        namespace: default
      spec:
        ingress: *a5
        podSelector: {matchExpressions: [{key: app, operator: In, values: [kafka]}], matchLabels: {app: kafka, kafka_cr: pipeline}}
        policyTypes: [Ingress]
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        annotations: {mountPath: /kafka-logs, spillway.dev/cluster-id: chosen-at-first-launch, spillway.dev/quorum: "0,1,2"}
        labels: {app: kafka, brokerId: "0", kafka_cr: pipeline}
        name: pipeline-0-storage-0
        namespace: default
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        annotations: {mountPath: /kafka-logs, spillway.dev/cluster-id: chosen-at-first-launch, spillway.dev/quorum: "0,1,2"}
        labels: {app: kafka, brokerId: "1", kafka_cr: pipeline}
        name: pipeline-1-storage-0
        namespace: default
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        annotations: {mountPath: /kafka-logs, spillway.dev/cluster-id: chosen-at-first-launch, spillway.dev/quorum: "0,1,2"}
        labels: {app: kafka, brokerId: "2", kafka_cr: pipeline}
        name: pipeline-2-storage-0
        namespace: default
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    - apiVersion: v1
      kind: Service
      metadata: {labels: {app: kafka, kafka_cr: pipeline}, name: pipeline-headless, namespace: default}
      spec:
        clusterIP: None
        ports: &a9
          - {name: tcp-internal, port: 29092, protocol: TCP, targetPort: 29092}
          - {name: tcp-controller, port: 29093, protocol: TCP, targetPort: 29093}
          - {name: tcp-fleet, port: 9094, protocol: TCP, targetPort: 9094}
          - {name: metrics, port: 9020, protocol: TCP, targetPort: 9020}
        publishNotReadyAddresses: true
        selector: {app: kafka, isBrokerNode: "true", kafka_cr: pipeline}
        type: ClusterIP
    - apiVersion: v1
      kind: Service
      metadata: {labels: {app: kafka, kafka_cr: pipeline}, name: pipeline-controller-headless, namespace: default}
      spec:
        clusterIP: None
        ports: *a9
        publishNotReadyAddresses: true
        selector: {app: kafka, isControllerNode: "true", kafka_cr: pipeline}
        type: ClusterIP
    - apiVersion: v1
      kind: Service
      metadata: {labels: {app: kafka, brokerId: "0", kafka_cr: pipeline}, name: pipeline-0-fleet, namespace: default}
      spec:
        ports: [{name: broker-0, nodePort: 30090, port: 9094, protocol: TCP, targetPort: 9094}]
        publishNotReadyAddresses: true
        selector: {app: kafka, brokerId: "0", kafka_cr: pipeline}
        type: NodePort
    - apiVersion: v1
      kind: Service
      metadata: {labels: {app: kafka, brokerId: "1", kafka_cr: pipeline}, name: pipeline-1-fleet, namespace: default}
      spec:
        ports: [{name: broker-1, nodePort: 30091, port: 9094, protocol: TCP, targetPort: 9094}]
        publishNotReadyAddresses: true
        selector: {app: kafka, brokerId: "1", kafka_cr: pipeline}
        type: NodePort
    - apiVersion: v1
      kind: Service
      metadata: {labels: {app: kafka, brokerId: "2", kafka_cr: pipeline}, name: pipeline-2-fleet, namespace: default}
      spec:
        ports: [{name: broker-2, nodePort: 30092, port: 9094, protocol: TCP, targetPort: 9094}]
        publishNotReadyAddresses: true
        selector: {app: kafka, brokerId: "2", kafka_cr: pipeline}
        type: NodePort
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {labels: {app: kafka, kafka_cr: pipeline}, name: pipeline-pdb, namespace: default}
      spec: {minAvailable: 2, selector: {matchLabels: {app: kafka, kafka_cr: pipeline}}}
    - apiVersion: v1
      data:
        broker-config: |
          auto.create.topics.enable=false
          controller.listener.names=CONTROLLER
          controller.quorum.voters=0@pipeline-0.pipeline-headless.default.svc.cluster.local:29093,1@pipeline-1.pipeline-headless.default.svc.cluster.local:29093,2@pipeline-2.pipeline-headless.default.svc.cluster.local:29093
          default.replication.factor=3
          inter.broker.listener.name=INTERNAL
          listener.security.protocol.map=INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT,FLEET:PLAINTEXT
          listeners=FLEET://:9094,INTERNAL://:29092,CONTROLLER://:29093
          log.dirs=/kafka-logs/kafka
          min.insync.replicas=2
          node.id=0
          offsets.topic.num.partitions=6
          process.roles=broker,controller
          transaction.max.timeout.ms=86400000
          transaction.state.log.num.partitions=6
        jmx-exporter.yaml: |-
          {
           "lowercaseOutputName": true,
           "includeObjectNames": [
            "kafka.*:*"
           ],
           "rules": [
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+)><>Value:",
             "name": "kafka_$1_$2_$3",
             "type": "GAUGE",
             "labels": {}
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+)><>Count:",
             "name": "kafka_$1_$2_$3_total",
             "type": "COUNTER",
             "labels": {}
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+), ([^,=>]+)=([^,>]+)><>Value:",
             "name": "kafka_$1_$2_$3",
             "type": "GAUGE",
             "labels": {
              "$4": "$5"
             }
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+), ([^,=>]+)=([^,>]+)><>Count:",
             "name": "kafka_$1_$2_$3_total",
             "type": "COUNTER",
             "labels": {
              "$4": "$5"
             }
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+), ([^,=>]+)=([^,>]+), ([^,=>]+)=([^,>]+)><>Value:",
             "name": "kafka_$1_$2_$3",
             "type": "GAUGE",
             "labels": {
              "$4": "$5",
              "$6": "$7"
             }
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+), ([^,=>]+)=([^,>]+), ([^,=>]+)=([^,>]+)><>Count:",
             "name": "kafka_$1_$2_$3_total",
             "type": "COUNTER",
             "labels": {
              "$4": "$5",
              "$6": "$7"
             }
            },
            {
             "pattern": "kafka\\.server<type=(raft-metrics|broker-metadata-metrics)><>([a-z-]+): [\\d.-]",
             "name": "kafka_server_$1_$2",
             "type": "GAUGE"
            }
           ]
          }
      kind: ConfigMap
      metadata: {labels: {app: kafka, brokerId: "0", kafka_cr: pipeline}, name: pipeline-config-0, namespace: default}
    - apiVersion: v1
      kind: Pod
      metadata:
        annotations: {spillway.dev/admin: '{"listener":"internal","type":"plaintext","port":29092}', spillway.dev/revision: 5c54eaea9fbd}
        labels:
          app: kafka
          brokerId: "0"
          isBrokerNode: "true"
          isControllerNode: "true"
          kafka_cr: pipeline
          processRoles: broker_controller
        name: pipeline-0
        namespace: default
      spec:
        affinity: &a11
          podAntiAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
              - podAffinityTerm: {labelSelector: {matchLabels: {app: kafka, kafka_cr: pipeline}}, topologyKey: kubernetes.io/hostname}
                weight: 100
        containers:
          - command: *a7
            env: *a8
            image: apache/kafka:4.1.1
            name: kafka
            ports: *a10
            readinessProbe: {periodSeconds: 2, tcpSocket: {port: 29092}, timeoutSeconds: 5}
            resources: {requests: {cpu: 200m, memory: 512Mi}}
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts: &a12
              - {mountPath: /config, name: broker-config}
              - {mountPath: /var/run/spillway/secret, name: spillway-secret}
              - {mountPath: /var/run/spillway/scratch, name: spillway-scratch}
              - {mountPath: /var/run/spillway/placement, name: spillway-placement}
              - {mountPath: /kafka-logs, name: kafka-data-0}
        enableServiceLinks: false
        hostname: pipeline-0
        initContainers: *a4
        restartPolicy: Always
        securityContext: {fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch}
        subdomain: pipeline-headless
        terminationGracePeriodSeconds: 120
        volumes:
          - {configMap: {name: pipeline-config-0}, name: broker-config}
          - {name: spillway-secret, secret: {items: [{key: secret-config, path: config}], secretName: pipeline-config-0}}
          - {emptyDir: {}, name: spillway-scratch}
          - downwardAPI: {items: [{fieldRef: {fieldPath: "metadata.annotations['spillway.dev/placement']"}, path: config}]}
            name: spillway-placement
          - {name: kafka-data-0, persistentVolumeClaim: {claimName: pipeline-0-storage-0}}
    - apiVersion: v1
      data:
        broker-config: |
          auto.create.topics.enable=false
          controller.listener.names=CONTROLLER
          controller.quorum.voters=0@pipeline-0.pipeline-headless.default.svc.cluster.local:29093,1@pipeline-1.pipeline-headless.default.svc.cluster.local:29093,2@pipeline-2.pipeline-headless.default.svc.cluster.local:29093
          default.replication.factor=3
          inter.broker.listener.name=INTERNAL
          listener.security.protocol.map=INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT,FLEET:PLAINTEXT
          listeners=FLEET://:9094,INTERNAL://:29092,CONTROLLER://:29093
          log.dirs=/kafka-logs/kafka
          min.insync.replicas=2
          node.id=1
          offsets.topic.num.partitions=6
          process.roles=broker,controller
          transaction.max.timeout.ms=86400000
          transaction.state.log.num.partitions=6
        jmx-exporter.yaml: |-
          {
           "lowercaseOutputName": true,
           "includeObjectNames": [
            "kafka.*:*"
           ],
           "rules": [
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+)><>Value:",
             "name": "kafka_$1_$2_$3",
             "type": "GAUGE",
             "labels": {}
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+)><>Count:",
             "name": "kafka_$1_$2_$3_total",
             "type": "COUNTER",
             "labels": {}
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+), ([^,=>]+)=([^,>]+)><>Value:",
             "name": "kafka_$1_$2_$3",
             "type": "GAUGE",
             "labels": {
              "$4": "$5"
             }
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+), ([^,=>]+)=([^,>]+)><>Count:",
             "name": "kafka_$1_$2_$3_total",
             "type": "COUNTER",
             "labels": {
              "$4": "$5"
             }
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+), ([^,=>]+)=([^,>]+), ([^,=>]+)=([^,>]+)><>Value:",
             "name": "kafka_$1_$2_$3",
             "type": "GAUGE",
             "labels": {
              "$4": "$5",
              "$6": "$7"
             }
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+), ([^,=>]+)=([^,>]+), ([^,=>]+)=([^,>]+)><>Count:",
             "name": "kafka_$1_$2_$3_total",
             "type": "COUNTER",
             "labels": {
              "$4": "$5",
              "$6": "$7"
             }
            },
            {
             "pattern": "kafka\\.server<type=(raft-metrics|broker-metadata-metrics)><>([a-z-]+): [\\d.-]",
             "name": "kafka_server_$1_$2",
             "type": "GAUGE"
            }
           ]
          }
      kind: ConfigMap
      metadata: {labels: {app: kafka, brokerId: "1", kafka_cr: pipeline}, name: pipeline-config-1, namespace: default}
    - apiVersion: v1
      kind: Pod
      metadata:
        annotations: {spillway.dev/admin: '{"listener":"internal","type":"plaintext","port":29092}', spillway.dev/revision: ba022c5de6c1}
        labels:
          app: kafka
          brokerId: "1"
          isBrokerNode: "true"
          isControllerNode: "true"
          kafka_cr: pipeline
          processRoles: broker_controller
        name: pipeline-1
        namespace: default
      spec:
        affinity: *a11
        containers:
          - command: *a7
            env: *a8
            image: apache/kafka:4.1.1
            name: kafka
            ports:
              - {containerPort: 9094, name: b1-9094}
              - {containerPort: 29092, name: tcp-internal}
              - {containerPort: 29093, name: tcp-controller}
              - {containerPort: 9020, name: metrics}
            readinessProbe: {periodSeconds: 2, tcpSocket: {port: 29092}, timeoutSeconds: 5}
            resources: {requests: {cpu: 200m, memory: 512Mi}}
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts: *a12
        enableServiceLinks: false
        hostname: pipeline-1
        initContainers: *a4
        restartPolicy: Always
        securityContext: {fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch}
        subdomain: pipeline-headless
        terminationGracePeriodSeconds: 120
        volumes:
          - {configMap: {name: pipeline-config-1}, name: broker-config}
          - {name: spillway-secret, secret: {items: [{key: secret-config, path: config}], secretName: pipeline-config-1}}
          - {emptyDir: {}, name: spillway-scratch}
          - downwardAPI: {items: [{fieldRef: {fieldPath: "metadata.annotations['spillway.dev/placement']"}, path: config}]}
            name: spillway-placement
          - {name: kafka-data-0, persistentVolumeClaim: {claimName: pipeline-1-storage-0}}
    - apiVersion: v1
      data:
        broker-config: |
          auto.create.topics.enable=false
          controller.listener.names=CONTROLLER
          controller.quorum.voters=0@pipeline-0.pipeline-headless.default.svc.cluster.local:29093,1@pipeline-1.pipeline-headless.default.svc.cluster.local:29093,2@pipeline-2.pipeline-headless.default.svc.cluster.local:29093
          default.replication.factor=3
          inter.broker.listener.name=INTERNAL
          listener.security.protocol.map=INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT,FLEET:PLAINTEXT
          listeners=FLEET://:9094,INTERNAL://:29092,CONTROLLER://:29093
          log.dirs=/kafka-logs/kafka
          min.insync.replicas=2
          node.id=2
          offsets.topic.num.partitions=6
          process.roles=broker,controller
          transaction.max.timeout.ms=86400000
          transaction.state.log.num.partitions=6
        jmx-exporter.yaml: |-
          {
           "lowercaseOutputName": true,
           "includeObjectNames": [
            "kafka.*:*"
           ],
           "rules": [
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+)><>Value:",
             "name": "kafka_$1_$2_$3",
             "type": "GAUGE",
             "labels": {}
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+)><>Count:",
             "name": "kafka_$1_$2_$3_total",
             "type": "COUNTER",
             "labels": {}
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+), ([^,=>]+)=([^,>]+)><>Value:",
             "name": "kafka_$1_$2_$3",
             "type": "GAUGE",
             "labels": {
              "$4": "$5"
             }
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+), ([^,=>]+)=([^,>]+)><>Count:",
             "name": "kafka_$1_$2_$3_total",
             "type": "COUNTER",
             "labels": {
              "$4": "$5"
             }
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+), ([^,=>]+)=([^,>]+), ([^,=>]+)=([^,>]+)><>Value:",
             "name": "kafka_$1_$2_$3",
             "type": "GAUGE",
             "labels": {
              "$4": "$5",
              "$6": "$7"
             }
            },
            {
             "pattern": "kafka\\.(\\w+)<type=([^,>]+), name=([^,>]+), ([^,=>]+)=([^,>]+), ([^,=>]+)=([^,>]+)><>Count:",
             "name": "kafka_$1_$2_$3_total",
             "type": "COUNTER",
             "labels": {
              "$4": "$5",
              "$6": "$7"
             }
            },
            {
             "pattern": "kafka\\.server<type=(raft-metrics|broker-metadata-metrics)><>([a-z-]+): [\\d.-]",
             "name": "kafka_server_$1_$2",
             "type": "GAUGE"
            }
           ]
          }
      kind: ConfigMap
      metadata: {labels: {app: kafka, brokerId: "2", kafka_cr: pipeline}, name: pipeline-config-2, namespace: default}
    - apiVersion: v1
      kind: Pod
      metadata:
        annotations: {spillway.dev/admin: '{"listener":"internal","type":"plaintext","port":29092}', spillway.dev/revision: 88584cfed4d9}
        labels:
          app: kafka
          brokerId: "2"
          isBrokerNode: "true"
          isControllerNode: "true"
          kafka_cr: pipeline
          processRoles: broker_controller
        name: pipeline-2
        namespace: default
      spec:
        affinity: *a11
        containers:
          - command: *a7
            env: *a8
            image: apache/kafka:4.1.1
            name: kafka
            ports:
              - {containerPort: 9094, name: b2-9094}
              - {containerPort: 29092, name: tcp-internal}
              - {containerPort: 29093, name: tcp-controller}
              - {containerPort: 9020, name: metrics}
            readinessProbe: {periodSeconds: 2, tcpSocket: {port: 29092}, timeoutSeconds: 5}
            resources: {requests: {cpu: 200m, memory: 512Mi}}
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts: *a12
        enableServiceLinks: false
        hostname: pipeline-2
        initContainers: *a4
        restartPolicy: Always
        securityContext: {fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch}
        subdomain: pipeline-headless
        terminationGracePeriodSeconds: 120
        volumes:
          - {configMap: {name: pipeline-config-2}, name: broker-config}
          - {name: spillway-secret, secret: {items: [{key: secret-config, path: config}], secretName: pipeline-config-2}}
          - {emptyDir: {}, name: spillway-scratch}
          - downwardAPI: {items: [{fieldRef: {fieldPath: "metadata.annotations['spillway.dev/placement']"}, path: config}]}
            name: spillway-placement
          - {name: kafka-data-0, persistentVolumeClaim: {claimName: pipeline-2-storage-0}}
  findings: []
pipeline/kafka KafkaTopic pipeline-orders: {children: [], findings: []}
pipeline/kafka KafkaTopic pipeline-totals: {children: [], findings: []}
spark/cluster SparkCluster shared:
  children:
    - apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata:
        annotations: {spillway.dev/closed-ports: "6066,7077,8080"}
        labels: {spillway.dev/private-ports: SparkCluster}
        name: shared-master-ports
        namespace: default
      spec:
        ingress:
          - {from: [{podSelector: {}}], ports: [{port: 6066, protocol: TCP}, {port: 7077, protocol: TCP}, {port: 8080, protocol: TCP}]}
          - ports:
              - {endPort: 6065, port: 1, protocol: TCP}
              - {endPort: 7076, port: 6067, protocol: TCP}
              - {endPort: 8079, port: 7078, protocol: TCP}
              - {endPort: 65535, port: 8081, protocol: TCP}
              - {protocol: UDP}
              - {protocol: SCTP}
        podSelector:
          matchExpressions: [{key: spark-role, operator: In, values: [master]}]
          matchLabels: {spark.operator/spark-cluster-name: shared}
        policyTypes: [Ingress]
    - apiVersion: v1
      data:
        spark.properties: |
          spark.kubernetes.namespace=default
          spark.shuffle.service.enabled=true
          spark.worker.initialRegistrationRetries=60
          spark.worker.maxRegistrationRetries=70
          spark.worker.preferConfiguredMasterAddress=true
      kind: ConfigMap
      metadata:
        labels: {spark.operator/name: spark-kubernetes-operator, spark.operator/spark-cluster-name: shared}
        name: shared-cluster-properties
        namespace: default
    - apiVersion: v1
      kind: Service
      metadata:
        labels:
          spark-role: master
          spark-version: 4.1.2
          spark.operator/name: spark-kubernetes-operator
          spark.operator/spark-cluster-name: shared
        name: shared-master-svc
        namespace: default
      spec:
        clusterIP: None
        ports:
          - {name: web, port: 8080, targetPort: web}
          - {name: spark, port: 7077, targetPort: spark}
          - {name: rest, port: 6066, targetPort: rest}
        publishNotReadyAddresses: true
        selector: {spark-role: master, spark.operator/spark-cluster-name: shared}
    - apiVersion: v1
      kind: Service
      metadata:
        labels:
          spark-role: worker
          spark-version: 4.1.2
          spark.operator/name: spark-kubernetes-operator
          spark.operator/spark-cluster-name: shared
        name: shared-worker-svc
        namespace: default
      spec:
        clusterIP: None
        ports: [{name: web, port: 8081, targetPort: web}]
        selector: {spark-role: worker, spark.operator/spark-cluster-name: shared}
    - apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata:
        labels: {spark-version: 4.1.2, spark.operator/name: spark-kubernetes-operator, spark.operator/spark-cluster-name: shared}
        name: shared-worker
        namespace: default
      spec:
        ingress: [{from: [{podSelector: {matchLabels: {spark.operator/spark-cluster-name: shared}}}, {podSelector: {matchLabels: {spark-role: driver}}}]}]
        podSelector: {matchLabels: {spark-role: worker, spark.operator/spark-cluster-name: shared}}
        policyTypes: [Ingress]
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata:
        annotations: {spillway.dev/spec: 08e1abc07960bfd0}
        labels:
          spark-role: master
          spark-version: 4.1.2
          spark.operator/name: spark-kubernetes-operator
          spark.operator/spark-cluster-name: shared
        name: shared-master
        namespace: default
      spec:
        podManagementPolicy: Parallel
        replicas: 1
        selector: {matchLabels: {spark-role: master, spark.operator/spark-cluster-name: shared}}
        serviceName: shared-master-svc
        template:
          metadata:
            annotations: {spillway.dev/spec: 08e1abc07960bfd0}
            labels:
              spark-role: master
              spark-version: 4.1.2
              spark.operator/name: spark-kubernetes-operator
              spark.operator/spark-cluster-name: shared
          spec:
            containers:
              - args: [org.apache.spark.deploy.master.Master, --port, "7077", --properties-file, /opt/spark/cluster-conf/spark.properties]
                command: [/opt/spark/bin/spark-class]
                image: apache/spark:4.1.2
                name: master
                ports: [{containerPort: 8080, name: web}, {containerPort: 7077, name: spark}, {containerPort: 6066, name: rest}]
                readinessProbe: {periodSeconds: 2, tcpSocket: {port: web}}
                securityContext: {allowPrivilegeEscalation: false}
                volumeMounts: [{mountPath: /opt/spark/cluster-conf, name: spark-cluster-conf}]
            enableServiceLinks: false
            volumes: [{configMap: {name: shared-cluster-properties}, name: spark-cluster-conf}]
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata:
        annotations: {spillway.dev/spec: 3f43a2b59eb5161d}
        labels:
          spark-role: worker
          spark-version: 4.1.2
          spark.operator/name: spark-kubernetes-operator
          spark.operator/spark-cluster-name: shared
        name: shared-worker
        namespace: default
      spec:
        podManagementPolicy: Parallel
        replicas: 1
        selector: {matchLabels: {spark-role: worker, spark.operator/spark-cluster-name: shared}}
        serviceName: shared-worker-svc
        template:
          metadata:
            annotations: {spillway.dev/spec: 3f43a2b59eb5161d}
            labels:
              spark-role: worker
              spark-version: 4.1.2
              spark.operator/name: spark-kubernetes-operator
              spark.operator/spark-cluster-name: shared
          spec:
            containers:
              - args:
                  - org.apache.spark.deploy.worker.Worker
                  - --properties-file
                  - /opt/spark/cluster-conf/spark.properties
                  - spark://shared-master-svc:7077
                command: [/opt/spark/bin/spark-class]
                env: [{name: SPARK_WORKER_CORES, value: "1"}, {name: SPARK_WORKER_MEMORY, value: 1g}]
                image: apache/spark:4.1.2
                name: worker
                ports: [{containerPort: 8081, name: web}]
                readinessProbe: {periodSeconds: 2, tcpSocket: {port: web}}
                securityContext: {allowPrivilegeEscalation: false}
                volumeMounts: [{mountPath: /opt/spark/cluster-conf, name: spark-cluster-conf}]
            enableServiceLinks: false
            volumes: [{configMap: {name: shared-cluster-properties}, name: spark-cluster-conf}]
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata:
        labels: {spark-version: 4.1.2, spark.operator/name: spark-kubernetes-operator, spark.operator/spark-cluster-name: shared}
        name: shared-worker-pdb
        namespace: default
      spec: {minAvailable: 1, selector: {matchLabels: {spark-role: worker, spark.operator/spark-cluster-name: shared}}}
  findings: []
spark/cluster SparkApplication pi-on-shared:
  children:
    - apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata:
        annotations: {spillway.dev/closed-ports: "4040,7078,7079,15002"}
        labels: {spillway.dev/private-ports: SparkApplication}
        name: pi-on-shared-driver-ports
        namespace: default
      spec:
        ingress: &a14
          - from: [{podSelector: {}}]
            ports: [{port: 4040, protocol: TCP}, {port: 7078, protocol: TCP}, {port: 7079, protocol: TCP}, {port: 15002, protocol: TCP}]
          - ports:
              - {endPort: 4039, port: 1, protocol: TCP}
              - {endPort: 7077, port: 4041, protocol: TCP}
              - {endPort: 15001, port: 7080, protocol: TCP}
              - {endPort: 65535, port: 15003, protocol: TCP}
              - {protocol: UDP}
              - {protocol: SCTP}
        podSelector:
          matchExpressions: [{key: spark-role, operator: In, values: [driver]}]
          matchLabels: {spark.operator/spark-app-name: pi-on-shared}
        policyTypes: [Ingress]
    - apiVersion: v1
      kind: Service
      metadata:
        labels: &a13
          spark-app-name: pi-on-shared
          spark-app-selector: pi-on-shared-0
          spark-role: driver
          spark-version: 4.1.2
          spark.operator/name: spark-kubernetes-operator
          spark.operator/spark-app-name: pi-on-shared
        name: pi-on-shared-0-driver-svc
        namespace: default
      spec:
        clusterIP: None
        ipFamilyPolicy: SingleStack
        ports: &a15
          - {name: driver-rpc-port, port: 7078, targetPort: 7078}
          - {name: blockmanager, port: 7079, targetPort: 7079}
          - {name: spark-ui, port: 4040, targetPort: 4040}
          - {name: spark-connect, port: 15002, targetPort: 15002}
        selector: *a13
    - apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: {labels: *a13, name: pi-on-shared-0-policy, namespace: default}
      spec:
        ingress: [{from: [{podSelector: {matchLabels: {spark-app-selector: pi-on-shared-0}}}]}]
        podSelector: {matchLabels: {spark-app-selector: pi-on-shared-0, spark-role: executor}}
        policyTypes: [Ingress]
    - apiVersion: v1
      data:
        executor-pod.json: '{"apiVersion":"v1","kind":"Pod","metadata":{},"spec":{"enableServiceLinks":false,"containers":[]}}'
        spark.properties: |
          spark.app.id=pi-on-shared-0
          spark.app.name=pi-on-shared
          spark.driver.blockManager.port=7079
          spark.driver.host=pi-on-shared-0-driver-svc.default.svc
          spark.driver.memory=512m
          spark.driver.port=7078
          spark.executor.memory=512m
          spark.jars=local:///opt/spark/examples/jars/spark-examples.jar
          spark.kubernetes.container.image=apache/spark:4.1.2
          spark.kubernetes.driver.annotateExitException=true
          spark.kubernetes.driver.label.spark.operator/name=spark-kubernetes-operator
          spark.kubernetes.driver.label.spark.operator/spark-app-name=pi-on-shared
          spark.kubernetes.driver.pod.name=pi-on-shared-0-driver
          spark.kubernetes.driver.request.cores=200m
          spark.kubernetes.driver.service.label.spark.operator/name=spark-kubernetes-operator
          spark.kubernetes.driver.service.label.spark.operator/spark-app-name=pi-on-shared
          spark.kubernetes.executor.label.spark.operator/name=spark-kubernetes-operator
          spark.kubernetes.executor.label.spark.operator/spark-app-name=pi-on-shared
          spark.kubernetes.executor.podTemplateFile=/opt/spark/conf/executor-pod.json
          spark.kubernetes.executor.useDriverPodIP=true
          spark.kubernetes.memoryOverheadFactor=0.1
          spark.kubernetes.namespace=default
          spark.kubernetes.resource.type=java
          spark.kubernetes.submitInDriver=true
          spark.master=spark://shared-master-svc:7077
      immutable: true
      kind: ConfigMap
      metadata: {labels: *a13, name: pi-on-shared-0-spark-drv-conf-map, namespace: default}
    - apiVersion: v1
      kind: Pod
      metadata:
        annotations: {spillway.dev/attempt: "0", spillway.dev/spec: dca35d34af6a3ee1}
        labels: *a13
        name: pi-on-shared-0-driver
        namespace: default
      spec:
        containers:
          - args: &a17
              - driver
              - --properties-file
              - /opt/spark/conf/spark.properties
              - --class
              - org.apache.spark.examples.SparkPi
              - local:///opt/spark/examples/jars/spark-examples.jar
            env:
              - {name: SPARK_USER, value: spark}
              - {name: SPARK_APPLICATION_ID, value: pi-on-shared-0}
              - {name: SPARK_DRIVER_BIND_ADDRESS, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: status.podIP}}}
              - {name: SPARK_LOCAL_DIRS, value: /var/data/spark-db59e59cc6606aac}
              - {name: SPARK_CONF_DIR, value: /opt/spark/conf}
            image: apache/spark:4.1.2
            imagePullPolicy: IfNotPresent
            name: spark-kubernetes-driver
            ports: &a18
              - {containerPort: 7078, name: driver-rpc-port, protocol: TCP}
              - {containerPort: 7079, name: blockmanager, protocol: TCP}
              - {containerPort: 4040, name: spark-ui, protocol: TCP}
              - {containerPort: 15002, name: spark-connect, protocol: TCP}
            resources: {limits: {memory: 896Mi}, requests: {cpu: 200m, memory: 896Mi}}
            securityContext: {allowPrivilegeEscalation: false}
            volumeMounts:
              - {mountPath: /var/data/spark-db59e59cc6606aac, name: spark-local-dir-1}
              - {mountPath: /opt/spark/conf, name: spark-conf-volume-driver}
        enableServiceLinks: false
        restartPolicy: Never
        schedulingGates: [{name: spillway.dev/recorded}]
        volumes:
          - {emptyDir: {}, name: spark-local-dir-1}
          - configMap:
              items: [{key: spark.properties, mode: 420, path: spark.properties}, {key: executor-pod.json, mode: 420, path: executor-pod.json}]
              name: pi-on-shared-0-spark-drv-conf-map
            name: spark-conf-volume-driver
  findings: []
spark/pi SparkApplication pi:
  children:
    - apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata:
        annotations: {spillway.dev/closed-ports: "4040,7078,7079,15002"}
        labels: {spillway.dev/private-ports: SparkApplication}
        name: pi-driver-ports
        namespace: default
      spec:
        ingress: *a14
        podSelector: {matchExpressions: [{key: spark-role, operator: In, values: [driver]}], matchLabels: {spark.operator/spark-app-name: pi}}
        policyTypes: [Ingress]
    - apiVersion: v1
      kind: Service
      metadata:
        labels: &a16
          spark-app-name: pi
          spark-app-selector: pi-0
          spark-role: driver
          spark-version: 4.1.2
          spark.operator/name: spark-kubernetes-operator
          spark.operator/spark-app-name: pi
        name: pi-0-driver-svc
        namespace: default
      spec: {clusterIP: None, ipFamilyPolicy: SingleStack, ports: *a15, selector: *a16}
    - apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: {labels: *a16, name: pi-0-policy, namespace: default}
      spec:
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
          spark.driver.host=pi-0-driver-svc.default.svc
          spark.driver.memory=512m
          spark.driver.port=7078
          spark.executor.instances=1
          spark.executor.memory=512m
          spark.io.encryption.enabled=true
          spark.jars=local:///opt/spark/examples/jars/spark-examples.jar
          spark.kubernetes.authenticate.driver.serviceAccountName=spark
          spark.kubernetes.container.image=apache/spark:4.1.2
          spark.kubernetes.driver.annotateExitException=true
          spark.kubernetes.driver.label.spark.operator/name=spark-kubernetes-operator
          spark.kubernetes.driver.label.spark.operator/spark-app-name=pi
          spark.kubernetes.driver.pod.name=pi-0-driver
          spark.kubernetes.driver.request.cores=200m
          spark.kubernetes.driver.service.label.spark.operator/name=spark-kubernetes-operator
          spark.kubernetes.driver.service.label.spark.operator/spark-app-name=pi
          spark.kubernetes.executor.deleteOnTermination=false
          spark.kubernetes.executor.label.spark.operator/name=spark-kubernetes-operator
          spark.kubernetes.executor.label.spark.operator/spark-app-name=pi
          spark.kubernetes.executor.podTemplateFile=/opt/spark/conf/executor-pod.json
          spark.kubernetes.executor.request.cores=200m
          spark.kubernetes.executor.useDriverPodIP=true
          spark.kubernetes.memoryOverheadFactor=0.1
          spark.kubernetes.namespace=default
          spark.kubernetes.resource.type=java
          spark.kubernetes.submitInDriver=true
          spark.master=k8s://https://kubernetes.default.svc
      immutable: true
      kind: ConfigMap
      metadata: {labels: *a16, name: pi-0-spark-drv-conf-map, namespace: default}
    - apiVersion: v1
      kind: Pod
      metadata:
        annotations: {spillway.dev/attempt: "0", spillway.dev/spec: ec78e17d5301ebe5}
        labels: *a16
        name: pi-0-driver
        namespace: default
      spec:
        containers:
          - args: *a17
            env:
              - {name: SPARK_USER, value: spark}
              - {name: SPARK_APPLICATION_ID, value: pi-0}
              - {name: SPARK_DRIVER_BIND_ADDRESS, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: status.podIP}}}
              - {name: SPARK_LOCAL_DIRS, value: /var/data/spark-79646d209c68c0f1}
              - {name: SPARK_CONF_DIR, value: /opt/spark/conf}
            image: apache/spark:4.1.2
            imagePullPolicy: IfNotPresent
            name: spark-kubernetes-driver
            ports: *a18
            resources: {limits: {memory: 896Mi}, requests: {cpu: 200m, memory: 896Mi}}
            securityContext: {allowPrivilegeEscalation: false}
            volumeMounts:
              - {mountPath: /var/data/spark-79646d209c68c0f1, name: spark-local-dir-1}
              - {mountPath: /opt/spark/conf, name: spark-conf-volume-driver}
        enableServiceLinks: false
        restartPolicy: Never
        schedulingGates: [{name: spillway.dev/recorded}]
        serviceAccountName: spark
        volumes:
          - {emptyDir: {}, name: spark-local-dir-1}
          - configMap:
              items: [{key: spark.properties, mode: 420, path: spark.properties}, {key: executor-pod.json, mode: 420, path: executor-pod.json}]
              name: pi-0-spark-drv-conf-map
            name: spark-conf-volume-driver
  findings: []
spark/pi-python SparkApplication pi-python:
  children:
    - apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata:
        annotations: {spillway.dev/closed-ports: "4040,7078,7079,15002"}
        labels: {spillway.dev/private-ports: SparkApplication}
        name: pi-python-driver-ports
        namespace: default
      spec:
        ingress: *a14
        podSelector: {matchExpressions: [{key: spark-role, operator: In, values: [driver]}], matchLabels: {spark.operator/spark-app-name: pi-python}}
        policyTypes: [Ingress]
    - apiVersion: v1
      kind: Service
      metadata:
        labels: &a19
          spark-app-name: pi-python
          spark-app-selector: pi-python-0
          spark-role: driver
          spark-version: 4.1.2
          spark.operator/name: spark-kubernetes-operator
          spark.operator/spark-app-name: pi-python
        name: pi-python-0-driver-svc
        namespace: default
      spec: {clusterIP: None, ipFamilyPolicy: SingleStack, ports: *a15, selector: *a19}
    - apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: {labels: *a19, name: pi-python-0-policy, namespace: default}
      spec:
        ingress: [{from: [{podSelector: {matchLabels: {spark-app-selector: pi-python-0}}}]}]
        podSelector: {matchLabels: {spark-app-selector: pi-python-0, spark-role: executor}}
        policyTypes: [Ingress]
    - apiVersion: v1
      data:
        executor-pod.json: '{"apiVersion":"v1","kind":"Pod","metadata":{},"spec":{"enableServiceLinks":false,"containers":[]}}'
        spark.properties: |
          spark.app.id=pi-python-0
          spark.app.name=pi-python
          spark.authenticate=true
          spark.driver.blockManager.port=7079
          spark.driver.host=pi-python-0-driver-svc.default.svc
          spark.driver.memory=512m
          spark.driver.port=7078
          spark.executor.instances=1
          spark.executor.memory=512m
          spark.io.encryption.enabled=true
          spark.kubernetes.authenticate.driver.serviceAccountName=spark
          spark.kubernetes.container.image=apache/spark:4.1.2
          spark.kubernetes.driver.annotateExitException=true
          spark.kubernetes.driver.label.spark.operator/name=spark-kubernetes-operator
          spark.kubernetes.driver.label.spark.operator/spark-app-name=pi-python
          spark.kubernetes.driver.pod.name=pi-python-0-driver
          spark.kubernetes.driver.request.cores=200m
          spark.kubernetes.driver.service.label.spark.operator/name=spark-kubernetes-operator
          spark.kubernetes.driver.service.label.spark.operator/spark-app-name=pi-python
          spark.kubernetes.executor.deleteOnTermination=false
          spark.kubernetes.executor.label.spark.operator/name=spark-kubernetes-operator
          spark.kubernetes.executor.label.spark.operator/spark-app-name=pi-python
          spark.kubernetes.executor.podTemplateFile=/opt/spark/conf/executor-pod.json
          spark.kubernetes.executor.request.cores=200m
          spark.kubernetes.executor.useDriverPodIP=true
          spark.kubernetes.memoryOverheadFactor=0.4
          spark.kubernetes.namespace=default
          spark.kubernetes.resource.type=python
          spark.kubernetes.submitInDriver=true
          spark.master=k8s://https://kubernetes.default.svc
      immutable: true
      kind: ConfigMap
      metadata: {labels: *a19, name: pi-python-0-spark-drv-conf-map, namespace: default}
    - apiVersion: v1
      kind: Pod
      metadata:
        annotations: {spillway.dev/attempt: "0", spillway.dev/spec: e2b9f2e8936135c1}
        labels: *a19
        name: pi-python-0-driver
        namespace: default
      spec:
        containers:
          - args:
              - driver
              - --properties-file
              - /opt/spark/conf/spark.properties
              - --class
              - org.apache.spark.deploy.PythonRunner
              - local:///opt/spark/examples/src/main/python/pi.py
            env:
              - {name: SPARK_USER, value: spark}
              - {name: SPARK_APPLICATION_ID, value: pi-python-0}
              - {name: SPARK_DRIVER_BIND_ADDRESS, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: status.podIP}}}
              - {name: SPARK_LOCAL_DIRS, value: /var/data/spark-9654c1b00dfb697e}
              - {name: SPARK_CONF_DIR, value: /opt/spark/conf}
            image: apache/spark:4.1.2
            imagePullPolicy: IfNotPresent
            name: spark-kubernetes-driver
            ports: *a18
            resources: {limits: {memory: 896Mi}, requests: {cpu: 200m, memory: 896Mi}}
            securityContext: {allowPrivilegeEscalation: false}
            volumeMounts:
              - {mountPath: /var/data/spark-9654c1b00dfb697e, name: spark-local-dir-1}
              - {mountPath: /opt/spark/conf, name: spark-conf-volume-driver}
        enableServiceLinks: false
        restartPolicy: Never
        schedulingGates: [{name: spillway.dev/recorded}]
        serviceAccountName: spark
        volumes:
          - {emptyDir: {}, name: spark-local-dir-1}
          - configMap:
              items: [{key: spark.properties, mode: 420, path: spark.properties}, {key: executor-pod.json, mode: 420, path: executor-pod.json}]
              name: pi-python-0-spark-drv-conf-map
            name: spark-conf-volume-driver
  findings: []
spark/secrets SparkApplication pi-with-secrets:
  children:
    - apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata:
        annotations: {spillway.dev/closed-ports: "4040,7078,7079,15002"}
        labels: {spillway.dev/private-ports: SparkApplication}
        name: pi-with-secrets-driver-ports
        namespace: default
      spec:
        ingress: *a14
        podSelector:
          matchExpressions: [{key: spark-role, operator: In, values: [driver]}]
          matchLabels: {spark.operator/spark-app-name: pi-with-secrets}
        policyTypes: [Ingress]
    - apiVersion: v1
      kind: Service
      metadata:
        labels: &a20
          spark-app-name: pi-with-secrets
          spark-app-selector: pi-with-secrets-0
          spark-role: driver
          spark-version: 4.1.2
          spark.operator/name: spark-kubernetes-operator
          spark.operator/spark-app-name: pi-with-secrets
        name: pi-with-secrets-0-driver-svc
        namespace: default
      spec: {clusterIP: None, ipFamilyPolicy: SingleStack, ports: *a15, selector: *a20}
    - apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: {labels: *a20, name: pi-with-secrets-0-policy, namespace: default}
      spec:
        ingress: [{from: [{podSelector: {matchLabels: {spark-app-selector: pi-with-secrets-0}}}]}]
        podSelector: {matchLabels: {spark-app-selector: pi-with-secrets-0, spark-role: executor}}
        policyTypes: [Ingress]
    - apiVersion: v1
      data:
        executor-pod.json: '{"apiVersion":"v1","kind":"Pod","metadata":{},"spec":{"enableServiceLinks":false,"containers":[{"env":[{"name":"_SPARK_AUTH_SECRET","valueFrom":{"secretKeyRef":{"name":"pi-with-secrets-0-spark-drv-secret","key":"value-1"}}}]}]}}'
        spark.properties: |
          spark.app.id=pi-with-secrets-0
          spark.app.name=pi-with-secrets
          spark.authenticate=true
          spark.driver.blockManager.port=7079
          spark.driver.host=pi-with-secrets-0-driver-svc.default.svc
          spark.driver.memory=512m
          spark.driver.port=7078
          spark.executor.instances=1
          spark.executor.memory=512m
          spark.io.encryption.enabled=true
          spark.jars=local:///opt/spark/examples/jars/spark-examples.jar
          spark.kubernetes.authenticate.driver.serviceAccountName=spark
          spark.kubernetes.container.image=apache/spark:4.1.2
          spark.kubernetes.driver.annotateExitException=true
          spark.kubernetes.driver.label.spark.operator/name=spark-kubernetes-operator
          spark.kubernetes.driver.label.spark.operator/spark-app-name=pi-with-secrets
          spark.kubernetes.driver.pod.name=pi-with-secrets-0-driver
          spark.kubernetes.driver.request.cores=200m
          spark.kubernetes.driver.service.label.spark.operator/name=spark-kubernetes-operator
          spark.kubernetes.driver.service.label.spark.operator/spark-app-name=pi-with-secrets
          spark.kubernetes.executor.deleteOnTermination=false
          spark.kubernetes.executor.label.spark.operator/name=spark-kubernetes-operator
          spark.kubernetes.executor.label.spark.operator/spark-app-name=pi-with-secrets
          spark.kubernetes.executor.podTemplateFile=/opt/spark/conf/executor-pod.json
          spark.kubernetes.executor.request.cores=200m
          spark.kubernetes.executor.useDriverPodIP=true
          spark.kubernetes.memoryOverheadFactor=0.1
          spark.kubernetes.namespace=default
          spark.kubernetes.resource.type=java
          spark.kubernetes.submitInDriver=true
          spark.master=k8s://https://kubernetes.default.svc
      immutable: true
      kind: ConfigMap
      metadata: {labels: *a20, name: pi-with-secrets-0-spark-drv-conf-map, namespace: default}
    - apiVersion: v1
      kind: Pod
      metadata:
        annotations: {spillway.dev/attempt: "0", spillway.dev/conf-secret: pi-with-secrets-0-spark-drv-secret, spillway.dev/spec: 6e852a6bec322861}
        labels: *a20
        name: pi-with-secrets-0-driver
        namespace: default
      spec:
        containers:
          - args: *a17
            env:
              - {name: SPARK_USER, value: spark}
              - {name: SPARK_APPLICATION_ID, value: pi-with-secrets-0}
              - {name: SPARK_DRIVER_BIND_ADDRESS, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: status.podIP}}}
              - {name: SPARK_LOCAL_DIRS, value: /var/data/spark-3c99cf62e10ea80b}
              - {name: SPARK_CONF_DIR, value: /opt/spark/conf}
            image: apache/spark:4.1.2
            imagePullPolicy: IfNotPresent
            name: spark-kubernetes-driver
            ports: *a18
            resources: {limits: {memory: 896Mi}, requests: {cpu: 200m, memory: 896Mi}}
            securityContext: {allowPrivilegeEscalation: false}
            volumeMounts:
              - {mountPath: /var/data/spark-3c99cf62e10ea80b, name: spark-local-dir-1}
              - {mountPath: /opt/spark/conf, name: spark-conf-volume-driver}
        enableServiceLinks: false
        restartPolicy: Never
        schedulingGates: [{name: spillway.dev/recorded}]
        serviceAccountName: spark
        volumes:
          - {emptyDir: {}, name: spark-local-dir-1}
          - name: spark-conf-volume-driver
            projected:
              sources:
                - configMap: {items: [{key: executor-pod.json, mode: 420, path: executor-pod.json}], name: pi-with-secrets-0-spark-drv-conf-map}
                - secret:
                    items:
                      - {key: spark.properties, mode: 420, path: spark.properties}
                      - {key: java-options, mode: 420, path: secrets/java-options}
                      - {key: auth-secret, mode: 420, path: secrets/auth-secret}
                    name: pi-with-secrets-0-spark-drv-secret
  findings: []
