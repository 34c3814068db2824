least:
  children:
    - &a2
      apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata:
        annotations: {spillway.dev/closed-ports: "29093"}
        labels: {spillway.dev/private-ports: KafkaCluster}
        name: kafka-kafka-ports
        namespace: data
      spec:
        ingress:
          - {from: [{podSelector: {}}], ports: [{port: 29093, protocol: TCP}]}
          - ports:
              - {endPort: 29092, port: 1, protocol: TCP}
              - {endPort: 65535, port: 29094, protocol: TCP}
              - {protocol: UDP}
              - {protocol: SCTP}
        podSelector: {matchExpressions: [{key: app, operator: In, values: [kafka]}], matchLabels: {app: kafka, kafka_cr: kafka}}
        policyTypes: [Ingress]
    - &a15
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        annotations: {mountPath: /logs, spillway.dev/cluster-id: chosen-at-first-launch, spillway.dev/quorum: "0"}
        labels: {app: kafka, brokerId: "0", kafka_cr: kafka}
        name: kafka-0-storage-0
        namespace: data
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: fast}
    - &a3
      apiVersion: v1
      kind: Service
      metadata: {labels: {app: kafka, kafka_cr: kafka, owner: me}, name: kafka-headless, namespace: data}
      spec:
        clusterIP: None
        ports: &a1
          - {name: tcp-internal, port: 29092, protocol: TCP, targetPort: 29092}
          - {name: tcp-controller, port: 29093, protocol: TCP, targetPort: 29093}
          - {name: metrics, port: 9020, protocol: TCP, targetPort: 9020}
        publishNotReadyAddresses: true
        selector: {app: kafka, isBrokerNode: "true", kafka_cr: kafka}
        type: ClusterIP
    - &a4
      apiVersion: v1
      kind: Service
      metadata: {labels: {app: kafka, kafka_cr: kafka, owner: me}, name: kafka-controller-headless, namespace: data}
      spec:
        clusterIP: None
        ports: *a1
        publishNotReadyAddresses: true
        selector: {app: kafka, isControllerNode: "true", kafka_cr: kafka}
        type: ClusterIP
    - apiVersion: v1
      data:
        broker-config: |
          controller.listener.names=CONTROLLER
          controller.quorum.voters=0@kafka-0.kafka-headless.data.svc.cluster.local:29093
          inter.broker.listener.name=INTERNAL
          listener.security.protocol.map=INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
          listeners=INTERNAL://:29092,CONTROLLER://:29093
          log.dirs=/logs/kafka
          node.id=0
          process.roles=broker,controller
          advertised.listeners=INTERNAL://kafka-0.kafka-headless.data.svc.cluster.local:29092
          #since-3.9 advertised.listeners=INTERNAL://kafka-0.kafka-headless.data.svc.cluster.local:29092,CONTROLLER://kafka-0.kafka-headless.data.svc.cluster.local:29093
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
      metadata: {labels: {app: kafka, brokerId: "0", kafka_cr: kafka}, name: kafka-config-0, namespace: data}
    - apiVersion: v1
      kind: Pod
      metadata:
        annotations: {spillway.dev/admin: '{"listener":"internal","type":"plaintext","port":29092}', spillway.dev/revision: 77da64c95cda}
        labels:
          app: kafka
          brokerId: "0"
          isBrokerNode: "true"
          isControllerNode: "true"
          kafka_cr: kafka
          processRoles: broker_controller
        name: kafka-0
        namespace: data
      spec: &a5
        affinity: &a6
          podAntiAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
              - podAffinityTerm: {labelSelector: {matchLabels: {app: kafka, kafka_cr: kafka}}, topologyKey: kubernetes.io/hostname}
                weight: 100
        containers: &a7
          - command: &a10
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
              - /logs/kafka
            env: &a14
              - {name: KAFKA_HEAP_OPTS, value: -Xmx2G -Xms2G}
              - &a11
                name: KAFKA_JVM_PERFORMANCE_OPTS
                value: -server -XX:+UseG1GC -XX:MaxGCPauseMillis=20 -XX:InitiatingHeapOccupancyPercent=35 -XX:+ExplicitGCInvokesConcurrent -Djava.awt.headless=true -Dsun.net.inetaddr.ttl=10
              - {name: CLASSPATH, value: /opt/kafka/libs/extensions/*}
            image: apache/kafka:4.0.0
            name: kafka
            ports:
              - {containerPort: 29092, name: tcp-internal}
              - {containerPort: 29093, name: tcp-controller}
              - {containerPort: 9020, name: metrics}
            readinessProbe: {periodSeconds: 2, tcpSocket: {port: 29092}, timeoutSeconds: 5}
            resources: {limits: {cpu: 1500m, memory: 3Gi}, requests: {cpu: 1000m, memory: 2Gi}}
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts: &a12
              - {mountPath: /config, name: broker-config}
              - {mountPath: /var/run/spillway/secret, name: spillway-secret}
              - {mountPath: /var/run/spillway/scratch, name: spillway-scratch}
              - {mountPath: /logs, name: kafka-data-0}
        enableServiceLinks: false
        hostname: kafka-0
        initContainers: &a8
          - command: [cp, /jmx_prometheus_javaagent.jar, /var/run/spillway/scratch/exporter.jar]
            image: ghcr.io/adobe/koperator/jmx-javaagent:1.5.0
            name: jmx-exporter
            resources: {limits: {cpu: 100m, memory: 100Mi}, requests: {cpu: 100m, memory: 100Mi}}
            volumeMounts: [{mountPath: /var/run/spillway/scratch, name: spillway-scratch}]
        restartPolicy: Always
        securityContext: {fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch}
        subdomain: kafka-headless
        terminationGracePeriodSeconds: 120
        volumes: &a13
          - {configMap: {name: kafka-config-0}, name: broker-config}
          - {name: spillway-secret, secret: {items: [{key: secret-config, path: config}], secretName: kafka-config-0}}
          - {emptyDir: {}, name: spillway-scratch}
          - {name: kafka-data-0, persistentVolumeClaim: {claimName: kafka-0-storage-0}}
  findings: []
three:
  children:
    - *a2
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        annotations: {mountPath: /logs, spillway.dev/cluster-id: chosen-at-first-launch, spillway.dev/quorum: "0,1,2"}
        labels: {app: kafka, brokerId: "0", kafka_cr: kafka}
        name: kafka-0-storage-0
        namespace: data
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: fast}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        annotations: {mountPath: /logs, spillway.dev/cluster-id: chosen-at-first-launch, spillway.dev/quorum: "0,1,2"}
        labels: {app: kafka, brokerId: "1", kafka_cr: kafka}
        name: kafka-1-storage-0
        namespace: data
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: fast}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        annotations: {mountPath: /logs, spillway.dev/cluster-id: chosen-at-first-launch, spillway.dev/quorum: "0,1,2"}
        labels: {app: kafka, brokerId: "2", kafka_cr: kafka}
        name: kafka-2-storage-0
        namespace: data
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: fast}
    - *a3
    - *a4
    - apiVersion: v1
      data:
        broker-config: |
          controller.listener.names=CONTROLLER
          controller.quorum.voters=0@kafka-0.kafka-headless.data.svc.cluster.local:29093,1@kafka-1.kafka-headless.data.svc.cluster.local:29093,2@kafka-2.kafka-headless.data.svc.cluster.local:29093
          inter.broker.listener.name=INTERNAL
          listener.security.protocol.map=INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
          listeners=INTERNAL://:29092,CONTROLLER://:29093
          log.dirs=/logs/kafka
          node.id=0
          process.roles=broker,controller
          advertised.listeners=INTERNAL://kafka-0.kafka-headless.data.svc.cluster.local:29092
          #since-3.9 advertised.listeners=INTERNAL://kafka-0.kafka-headless.data.svc.cluster.local:29092,CONTROLLER://kafka-0.kafka-headless.data.svc.cluster.local:29093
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
      metadata: {labels: {app: kafka, brokerId: "0", kafka_cr: kafka}, name: kafka-config-0, namespace: data}
    - apiVersion: v1
      kind: Pod
      metadata:
        annotations: {spillway.dev/admin: '{"listener":"internal","type":"plaintext","port":29092}', spillway.dev/revision: 354ab4566558}
        labels:
          app: kafka
          brokerId: "0"
          isBrokerNode: "true"
          isControllerNode: "true"
          kafka_cr: kafka
          processRoles: broker_controller
        name: kafka-0
        namespace: data
      spec: *a5
    - apiVersion: v1
      data:
        broker-config: |
          controller.listener.names=CONTROLLER
          controller.quorum.voters=0@kafka-0.kafka-headless.data.svc.cluster.local:29093,1@kafka-1.kafka-headless.data.svc.cluster.local:29093,2@kafka-2.kafka-headless.data.svc.cluster.local:29093
          inter.broker.listener.name=INTERNAL
          listener.security.protocol.map=INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
          listeners=INTERNAL://:29092,CONTROLLER://:29093
          log.dirs=/logs/kafka
          node.id=1
          process.roles=broker,controller
          advertised.listeners=INTERNAL://kafka-1.kafka-headless.data.svc.cluster.local:29092
          #since-3.9 advertised.listeners=INTERNAL://kafka-1.kafka-headless.data.svc.cluster.local:29092,CONTROLLER://kafka-1.kafka-headless.data.svc.cluster.local:29093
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
      metadata: {labels: {app: kafka, brokerId: "1", kafka_cr: kafka}, name: kafka-config-1, namespace: data}
    - apiVersion: v1
      kind: Pod
      metadata:
        annotations: {spillway.dev/admin: '{"listener":"internal","type":"plaintext","port":29092}', spillway.dev/revision: dadd7f5d9641}
        labels:
          app: kafka
          brokerId: "1"
          isBrokerNode: "true"
          isControllerNode: "true"
          kafka_cr: kafka
          processRoles: broker_controller
        name: kafka-1
        namespace: data
      spec:
        affinity: *a6
        containers: *a7
        enableServiceLinks: false
        hostname: kafka-1
        initContainers: *a8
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
          controller.listener.names=CONTROLLER
          controller.quorum.voters=0@kafka-0.kafka-headless.data.svc.cluster.local:29093,1@kafka-1.kafka-headless.data.svc.cluster.local:29093,2@kafka-2.kafka-headless.data.svc.cluster.local:29093
          inter.broker.listener.name=INTERNAL
          listener.security.protocol.map=INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
          listeners=INTERNAL://:29092,CONTROLLER://:29093
          log.dirs=/logs/kafka
          node.id=2
          process.roles=broker,controller
          advertised.listeners=INTERNAL://kafka-2.kafka-headless.data.svc.cluster.local:29092
          #since-3.9 advertised.listeners=INTERNAL://kafka-2.kafka-headless.data.svc.cluster.local:29092,CONTROLLER://kafka-2.kafka-headless.data.svc.cluster.local:29093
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
      metadata: {labels: {app: kafka, brokerId: "2", kafka_cr: kafka}, name: kafka-config-2, namespace: data}
    - apiVersion: v1
      kind: Pod
      metadata:
        annotations: {spillway.dev/admin: '{"listener":"internal","type":"plaintext","port":29092}', spillway.dev/revision: ee87d65bd92c}
        labels:
          app: kafka
          brokerId: "2"
          isBrokerNode: "true"
          isControllerNode: "true"
          kafka_cr: kafka
          processRoles: broker_controller
        name: kafka-2
        namespace: data
      spec:
        affinity: *a6
        containers: *a7
        enableServiceLinks: false
        hostname: kafka-2
        initContainers: *a8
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
full:
  children:
    - apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata:
        annotations: {spillway.dev/closed-ports: "29093"}
        labels: {spillway.dev/private-ports: KafkaCluster}
        name: kafka-kafka-ports
        namespace: data
      spec:
        ingress:
          - from: [{podSelector: {}}, {podSelector: {matchLabels: {team: a}}}, {ipBlock: {cidr: 192.0.2.0/24}}]
            ports: [{port: 29093, protocol: TCP}]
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
        annotations: {mountPath: /logs, spillway.dev/cluster-id: chosen-at-first-launch, spillway.dev/quorum: "0"}
        labels: {app: kafka, brokerId: "0", kafka_cr: kafka, owner: me}
        name: kafka-0-storage-0
        namespace: data
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: fast}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        annotations: {mountPath: /group-logs, spillway.dev/cluster-id: chosen-at-first-launch, spillway.dev/quorum: "0"}
        labels: {app: kafka, brokerId: "1", kafka_cr: kafka, owner: me}
        name: kafka-1-storage-0
        namespace: data
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10240Mi}}, storageClassName: fast}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        annotations: {mountPath: /own-logs, spillway.dev/cluster-id: chosen-at-first-launch, spillway.dev/quorum: "0"}
        labels: {app: kafka, brokerId: "2", kafka_cr: kafka, owner: me}
        name: kafka-2-storage-0
        namespace: data
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10240Mi}}, storageClassName: fast}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        annotations: {mountPath: /group-logs, spillway.dev/cluster-id: chosen-at-first-launch, spillway.dev/quorum: "0"}
        labels: {app: kafka, brokerId: "2", kafka_cr: kafka, owner: me}
        name: kafka-2-storage-1
        namespace: data
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10240Mi}}, storageClassName: fast}
    - apiVersion: v1
      kind: Service
      metadata: {annotations: {e: f}, labels: {app: kafka, kafka_cr: kafka, owner: me}, name: kafka-headless, namespace: data}
      spec:
        clusterIP: None
        ports: &a9
          - {name: tcp-internal, port: 29092, protocol: TCP, targetPort: 29092}
          - {name: tcp-controller, port: 29093, protocol: TCP, targetPort: 29093}
          - {name: tcp-balanced, port: 9095, protocol: TCP, targetPort: 9095}
          - {name: tcp-outside, port: 9094, protocol: TCP, targetPort: 9094}
          - {name: debug, port: 5005, protocol: TCP, targetPort: 5005}
          - {name: metrics, port: 9020, protocol: TCP, targetPort: 9020}
        publishNotReadyAddresses: true
        selector: {app: kafka, isBrokerNode: "true", kafka_cr: kafka}
        type: ClusterIP
    - apiVersion: v1
      kind: Service
      metadata:
        annotations: {e: f}
        labels: {app: kafka, kafka_cr: kafka, owner: me}
        name: kafka-controller-headless
        namespace: data
      spec:
        clusterIP: None
        ports: *a9
        publishNotReadyAddresses: true
        selector: {app: kafka, isControllerNode: "true", kafka_cr: kafka}
        type: ClusterIP
    - apiVersion: v1
      kind: Service
      metadata:
        annotations: {a: b, g: h}
        labels: {app: kafka, brokerId: "1", kafka_cr: kafka, owner: me}
        name: kafka-1-balanced
        namespace: data
      spec:
        externalTrafficPolicy: Local
        loadBalancerSourceRanges: [198.51.100.0/24]
        ports: [{name: broker-1, port: 19091, protocol: TCP, targetPort: 9095}]
        publishNotReadyAddresses: true
        selector: {app: kafka, brokerId: "1", kafka_cr: kafka}
        type: LoadBalancer
    - apiVersion: v1
      kind: Service
      metadata:
        annotations: {a: b, g: h}
        labels: {app: kafka, brokerId: "2", kafka_cr: kafka, owner: me}
        name: kafka-2-balanced
        namespace: data
      spec:
        externalTrafficPolicy: Local
        loadBalancerSourceRanges: [198.51.100.0/24]
        ports: [{name: broker-2, port: 19092, protocol: TCP, targetPort: 9095}]
        publishNotReadyAddresses: true
        selector: {app: kafka, brokerId: "2", kafka_cr: kafka}
        type: LoadBalancer
    - apiVersion: v1
      kind: Service
      metadata:
        annotations: {a: b, g: h}
        labels: {app: kafka, kafka_cr: kafka, owner: me}
        name: kafka-balanced-bootstrap
        namespace: data
      spec:
        externalTrafficPolicy: Local
        loadBalancerSourceRanges: [198.51.100.0/24]
        ports:
          - {name: tcp-all-broker, port: 29099, protocol: TCP, targetPort: 9095}
          - {name: broker-1, port: 19091, protocol: TCP, targetPort: b1-9095}
          - {name: broker-2, port: 19092, protocol: TCP, targetPort: b2-9095}
        selector: {app: kafka, isBrokerNode: "true", kafka_cr: kafka}
        type: LoadBalancer
    - apiVersion: v1
      kind: Service
      metadata: {labels: {app: kafka, brokerId: "1", kafka_cr: kafka, owner: me}, name: kafka-1-outside, namespace: data}
      spec:
        ports: [{name: broker-1, nodePort: 30091, port: 9094, protocol: TCP, targetPort: 9094}]
        publishNotReadyAddresses: true
        selector: {app: kafka, brokerId: "1", kafka_cr: kafka}
        type: NodePort
    - apiVersion: v1
      kind: Service
      metadata: {labels: {app: kafka, brokerId: "2", kafka_cr: kafka, owner: me}, name: kafka-2-outside, namespace: data}
      spec:
        externalIPs: [192.0.2.9]
        ports: [{name: broker-2, nodePort: 30092, port: 9094, protocol: TCP, targetPort: 9094}]
        publishNotReadyAddresses: true
        selector: {app: kafka, brokerId: "2", kafka_cr: kafka}
        type: NodePort
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {annotations: {e: f}, labels: {app: kafka, kafka_cr: kafka, owner: me}, name: kafka-pdb, namespace: data}
      spec: {minAvailable: 2, selector: {matchLabels: {app: kafka, isBrokerNode: "true", kafka_cr: kafka}}}
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {annotations: {e: f}, labels: {app: kafka, kafka_cr: kafka, owner: me}, name: kafka-controller-pdb, namespace: data}
      spec: {minAvailable: 1, selector: {matchLabels: {app: kafka, isControllerNode: "true", kafka_cr: kafka}}}
    - apiVersion: v1
      data:
        broker-config: |
          auto.create.topics.enable=false
          controller.listener.names=CONTROLLER
          controller.quorum.voters=0@kafka-0.kafka-controller-headless.data.svc.example.local:29093
          inter.broker.listener.name=INTERNAL
          listener.security.protocol.map=INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT,BALANCED:PLAINTEXT,OUTSIDE:PLAINTEXT
          listeners=CONTROLLER://:29093
          log.dirs=/logs/kafka
          node.id=0
          num.io.threads=2
          process.roles=controller
          #since-3.9 advertised.listeners=CONTROLLER://kafka-0.kafka-controller-headless.data.svc.example.local:29093
        jmx-exporter.yaml: |
          rules: []
      kind: ConfigMap
      metadata: {labels: {app: kafka, brokerId: "0", kafka_cr: kafka, owner: me}, name: kafka-config-0, namespace: data}
    - apiVersion: v1
      kind: Pod
      metadata:
        annotations: {spillway.dev/revision: c616f42fe839}
        labels:
          app: kafka
          brokerId: "0"
          isBrokerNode: "false"
          isControllerNode: "true"
          kafka_cr: kafka
          owner: me
          processRoles: controller
        name: kafka-0
        namespace: data
      spec:
        affinity:
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchLabels: {app: kafka, kafka_cr: kafka}}, topologyKey: kubernetes.io/hostname}]
        containers:
          - command: *a10
            env:
              - {name: KAFKA_HEAP_OPTS, value: -Xmx2G -Xms2G}
              - *a11
              - {name: CLASSPATH, value: /opt/kafka/libs/extensions/*}
              - {name: REGION, value: north}
              - {name: KAFKA_OPTS, value: -Dall}
            image: apache/kafka:4.0.0
            name: kafka
            ports: [{containerPort: 29093, name: tcp-controller}, {containerPort: 5005, name: debug}, {containerPort: 9020, name: metrics}]
            readinessProbe: {periodSeconds: 2, tcpSocket: {port: 29093}, timeoutSeconds: 5}
            resources: {limits: {cpu: 1500m, memory: 3Gi}, requests: {cpu: 1000m, memory: 2Gi}}
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts: *a12
        enableServiceLinks: false
        hostname: kafka-0
        initContainers:
          - command: [cp, /jmx.jar, /var/run/spillway/scratch/exporter.jar]
            image: example/jmx:1
            name: jmx-exporter
            resources: {limits: {cpu: 100m, memory: 100Mi}, requests: {cpu: 100m, memory: 100Mi}}
            volumeMounts: [{mountPath: /var/run/spillway/scratch, name: spillway-scratch}]
        restartPolicy: Always
        securityContext: {fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch}
        subdomain: kafka-controller-headless
        terminationGracePeriodSeconds: 120
        volumes: *a13
    - apiVersion: v1
      data:
        broker-config: |
          auto.create.topics.enable=false
          controller.listener.names=CONTROLLER
          controller.quorum.voters=0@kafka-0.kafka-controller-headless.data.svc.example.local:29093
          inter.broker.listener.name=INTERNAL
          listener.security.protocol.map=INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT,BALANCED:PLAINTEXT,OUTSIDE:PLAINTEXT
          listeners=BALANCED://:9095,OUTSIDE://:9094,INTERNAL://:29092
          log.dirs=/group-logs/kafka
          node.id=1
          num.io.threads=2
          process.roles=broker
        jmx-exporter.yaml: |
          rules: []
        log4j.properties: log4j.rootLogger=INFO, group
      kind: ConfigMap
      metadata: {labels: {app: kafka, brokerId: "1", kafka_cr: kafka, owner: me}, name: kafka-config-1, namespace: data}
    - apiVersion: v1
      kind: Pod
      metadata:
        annotations:
          group: a
          note: group
          spillway.dev/admin: '{"listener":"internal","type":"plaintext","port":29092}'
          spillway.dev/revision: 090f551c355d
        labels:
          app: kafka
          brokerId: "1"
          group: a
          isBrokerNode: "true"
          isControllerNode: "false"
          kafka_cr: kafka
          owner: me
          processRoles: broker
          team: group
        name: kafka-1
        namespace: data
      spec:
        affinity:
          nodeAffinity:
            preferredDuringSchedulingIgnoredDuringExecution: [{preference: {matchExpressions: [{key: disk, operator: In, values: [group]}]}, weight: 10}]
          podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchLabels: {role: group}}, topologyKey: zone}]}
        containers:
          - command:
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
              - /group-logs/kafka
            env:
              - {name: KAFKA_HEAP_OPTS, value: -Xmx500m}
              - {name: KAFKA_JVM_PERFORMANCE_OPTS, value: -server -Drole=group}
              - {name: CLASSPATH, value: /opt/kafka/libs/extensions/*}
              - {name: KAFKA_LOG4J_OPTS, value: -Dlog4j.configuration=file:/config/log4j.properties}
              - {name: REGION, value: north}
              - {name: KAFKA_OPTS, value: -Dall -Dgroup}
              - {name: ROLE, value: group}
            image: example/kafka-group:4.0.0
            name: kafka
            ports:
              - {containerPort: 9095, name: b1-9095}
              - {containerPort: 9094, name: b1-9094}
              - {containerPort: 29092, name: tcp-internal}
              - {containerPort: 5005, name: debug}
              - {containerPort: 9020, name: metrics}
            readinessProbe: {periodSeconds: 2, tcpSocket: {port: 29092}, timeoutSeconds: 5}
            resources: {limits: {memory: 5Gi}, requests: {cpu: 0.5, memory: 2Gi}}
            securityContext: {runAsUser: 1005}
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
              - {mountPath: /config, name: broker-config}
              - {mountPath: /var/run/spillway/secret, name: spillway-secret}
              - {mountPath: /var/run/spillway/scratch, name: spillway-scratch}
              - {mountPath: /var/run/spillway/placement, name: spillway-placement}
              - {mountPath: /group-logs, name: kafka-data-0}
              - {mountPath: /group-scratch, name: group-scratch}
          - {env: [{name: OWN, value: group-shipper}], image: example/group-shipper:1, name: group-shipper}
        enableServiceLinks: false
        hostname: kafka-1
        imagePullSecrets: [{name: group}]
        initContainers:
          - command: [cp, /jmx.jar, /var/run/spillway/scratch/exporter.jar]
            image: example/jmx:1
            name: jmx-exporter
            resources: {limits: {cpu: 100m, memory: 100Mi}, requests: {cpu: 100m, memory: 100Mi}}
            securityContext: {runAsUser: 1005}
            volumeMounts: [{mountPath: /var/run/spillway/scratch, name: spillway-scratch}]
          - {env: [{name: OWN, value: group-init}], image: example/group-init:1, name: group-init}
        nodeSelector: {pool: group}
        priorityClassName: group
        restartPolicy: Always
        securityContext: {fsGroup: 5}
        serviceAccountName: group
        subdomain: kafka-headless
        terminationGracePeriodSeconds: 50
        tolerations: [{effect: NoSchedule, key: group, operator: Exists}]
        volumes:
          - {configMap: {name: kafka-config-1}, name: broker-config}
          - {name: spillway-secret, secret: {items: [{key: secret-config, path: config}], secretName: kafka-config-1}}
          - {emptyDir: {}, name: spillway-scratch}
          - downwardAPI: {items: [{fieldRef: {fieldPath: "metadata.annotations['spillway.dev/placement']"}, path: config}]}
            name: spillway-placement
          - {name: kafka-data-0, persistentVolumeClaim: {claimName: kafka-1-storage-0}}
          - {emptyDir: {}, name: group-scratch}
    - apiVersion: v1
      data:
        broker-config: |
          auto.create.topics.enable=false
          controller.listener.names=CONTROLLER
          controller.quorum.voters=0@kafka-0.kafka-controller-headless.data.svc.example.local:29093
          inter.broker.listener.name=INTERNAL
          listener.security.protocol.map=INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT,BALANCED:PLAINTEXT,OUTSIDE:PLAINTEXT
          listeners=BALANCED://:9095,OUTSIDE://:9094,INTERNAL://:29092
          log.dirs=/own-logs/kafka,/group-logs/kafka
          node.id=2
          num.io.threads=4
          process.roles=broker
          advertised.listeners=BALANCED://kafka.example.com:19092,OUTSIDE://192.0.2.9:9094,INTERNAL://kafka-2.kafka-headless.data.svc.example.local:29092
        jmx-exporter.yaml: |
          rules: []
        log4j.properties: log4j.rootLogger=INFO, own
      kind: ConfigMap
      metadata: {labels: {app: kafka, brokerId: "2", kafka_cr: kafka, owner: me}, name: kafka-config-2, namespace: data}
    - apiVersion: v1
      kind: Pod
      metadata:
        annotations:
          group: a
          note: own
          own: a
          spillway.dev/admin: '{"listener":"internal","type":"plaintext","port":29092}'
          spillway.dev/revision: 742a55b09e35
        labels:
          app: kafka
          brokerId: "2"
          group: a
          isBrokerNode: "true"
          isControllerNode: "false"
          kafka_cr: kafka
          own: a
          owner: me
          processRoles: broker
          team: own
        name: kafka-2
        namespace: data
      spec:
        affinity:
          nodeAffinity:
            preferredDuringSchedulingIgnoredDuringExecution: [{preference: {matchExpressions: [{key: disk, operator: In, values: [own]}]}, weight: 10}]
          podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchLabels: {role: own}}, topologyKey: zone}]}
        containers:
          - command:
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
              - /own-logs/kafka
              - /group-logs/kafka
            env:
              - {name: KAFKA_HEAP_OPTS, value: -Xmx300m}
              - {name: KAFKA_JVM_PERFORMANCE_OPTS, value: -server -Drole=own}
              - {name: CLASSPATH, value: /opt/kafka/libs/extensions/*}
              - {name: KAFKA_LOG4J_OPTS, value: -Dlog4j.configuration=file:/config/log4j.properties}
              - {name: REGION, value: north}
              - {name: KAFKA_OPTS, value: -Dall -Dgroup -Down}
              - {name: ROLE, value: own}
            image: example/kafka-own:4.0.0
            name: kafka
            ports:
              - {containerPort: 9095, name: b2-9095}
              - {containerPort: 9094, name: b2-9094}
              - {containerPort: 29092, name: tcp-internal}
              - {containerPort: 5005, name: debug}
              - {containerPort: 9020, name: metrics}
            readinessProbe: {periodSeconds: 2, tcpSocket: {port: 29092}, timeoutSeconds: 5}
            resources: {limits: {memory: 3Gi}, requests: {cpu: 0.5, memory: 2Gi}}
            securityContext: {runAsUser: 1003}
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
              - {mountPath: /config, name: broker-config}
              - {mountPath: /var/run/spillway/secret, name: spillway-secret}
              - {mountPath: /var/run/spillway/scratch, name: spillway-scratch}
              - {mountPath: /var/run/spillway/placement, name: spillway-placement}
              - {mountPath: /own-logs, name: kafka-data-0}
              - {mountPath: /group-logs, name: kafka-data-1}
              - {mountPath: /own-scratch, name: own-scratch}
              - {mountPath: /group-scratch, name: group-scratch}
          - {env: [{name: OWN, value: own-shipper}], image: example/own-shipper:1, name: own-shipper}
          - {env: [{name: OWN, value: group-shipper}], image: example/group-shipper:1, name: group-shipper}
        enableServiceLinks: false
        hostname: kafka-2
        imagePullSecrets: [{name: own}, {name: group}]
        initContainers:
          - command: [cp, /jmx.jar, /var/run/spillway/scratch/exporter.jar]
            image: example/jmx:1
            name: jmx-exporter
            resources: {limits: {cpu: 100m, memory: 100Mi}, requests: {cpu: 100m, memory: 100Mi}}
            securityContext: {runAsUser: 1003}
            volumeMounts: [{mountPath: /var/run/spillway/scratch, name: spillway-scratch}]
          - {env: [{name: OWN, value: own-init}], image: example/own-init:1, name: own-init}
          - {env: [{name: OWN, value: group-init}], image: example/group-init:1, name: group-init}
        nodeSelector: {pool: own}
        priorityClassName: own
        restartPolicy: Always
        securityContext: {fsGroup: 3}
        serviceAccountName: own
        subdomain: kafka-headless
        terminationGracePeriodSeconds: 30
        tolerations: [{effect: NoSchedule, key: own, operator: Exists}, {effect: NoSchedule, key: group, operator: Exists}]
        volumes:
          - {configMap: {name: kafka-config-2}, name: broker-config}
          - {name: spillway-secret, secret: {items: [{key: secret-config, path: config}], secretName: kafka-config-2}}
          - {emptyDir: {}, name: spillway-scratch}
          - downwardAPI: {items: [{fieldRef: {fieldPath: "metadata.annotations['spillway.dev/placement']"}, path: config}]}
            name: spillway-placement
          - {name: kafka-data-0, persistentVolumeClaim: {claimName: kafka-2-storage-0}}
          - {name: kafka-data-1, persistentVolumeClaim: {claimName: kafka-2-storage-1}}
          - {emptyDir: {}, name: own-scratch}
          - {emptyDir: {}, name: group-scratch}
  findings: ["warning spec.allowedNamespaces: with no authorizer, any client may use any team's topics; set authorizer.class.name"]
zookeeper:
  children:
    - *a2
    - apiVersion: v1
      kind: Service
      metadata: {labels: {app: kafka, kafka_cr: kafka}, name: kafka-all-broker, namespace: data}
      spec:
        ports:
          - {name: tcp-internal, port: 29092, protocol: TCP, targetPort: 29092}
          - {name: tcp-controller, port: 29093, protocol: TCP, targetPort: 29093}
          - {name: tcp-balanced, port: 9095, protocol: TCP, targetPort: 9095}
          - {name: tcp-outside, port: 9094, protocol: TCP, targetPort: 9094}
        selector: {app: kafka, kafka_cr: kafka}
        type: ClusterIP
    - apiVersion: v1
      kind: Service
      metadata: {labels: {app: kafka, brokerId: "0", kafka_cr: kafka}, name: kafka-0, namespace: data}
      spec:
        ports:
          - {name: tcp-internal, port: 29092, protocol: TCP, targetPort: 29092}
          - {name: tcp-controller, port: 29093, protocol: TCP, targetPort: 29093}
          - {name: tcp-balanced, port: 9095, protocol: TCP, targetPort: 9095}
          - {name: tcp-outside, port: 9094, protocol: TCP, targetPort: 9094}
          - {name: metrics, port: 9020, protocol: TCP, targetPort: 9020}
        publishNotReadyAddresses: true
        selector: {app: kafka, brokerId: "0", kafka_cr: kafka}
        type: ClusterIP
    - apiVersion: v1
      kind: Service
      metadata: {annotations: {a: b}, labels: {app: kafka, brokerId: "0", kafka_cr: kafka}, name: kafka-0-balanced, namespace: data}
      spec:
        ports: [{name: broker-0, port: 19090, protocol: TCP, targetPort: 9095}]
        publishNotReadyAddresses: true
        selector: {app: kafka, brokerId: "0", kafka_cr: kafka}
        type: ClusterIP
    - apiVersion: v1
      kind: Service
      metadata: {annotations: {a: b}, labels: {app: kafka, kafka_cr: kafka}, name: kafka-balanced-west-bootstrap, namespace: data}
      spec:
        ports:
          - {name: tcp-all-broker, port: 29099, protocol: TCP, targetPort: 9095}
          - {name: broker-0, port: 19090, protocol: TCP, targetPort: b0-9095}
        selector: {app: kafka, kafka_cr: kafka}
        type: ClusterIP
    - apiVersion: v1
      kind: Service
      metadata: {labels: {app: kafka, brokerId: "0", kafka_cr: kafka}, name: kafka-0-outside, namespace: data}
      spec:
        ports: [{name: broker-0, port: 9094, protocol: TCP, targetPort: 9094}]
        publishNotReadyAddresses: true
        selector: {app: kafka, brokerId: "0", kafka_cr: kafka}
        type: NodePort
    - apiVersion: v1
      data:
        broker-config: |
          broker.id=0
          control.plane.listener.name=CONTROLLER
          inter.broker.listener.name=INTERNAL
          listener.security.protocol.map=INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT,BALANCED:PLAINTEXT,OUTSIDE:PLAINTEXT
          listeners=BALANCED://:9095,OUTSIDE://:9094,INTERNAL://:29092,CONTROLLER://:29093
          log.dirs=/logs/kafka
          zookeeper.connect=zookeeper:2181/kafka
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
      metadata: {labels: {app: kafka, brokerId: "0", kafka_cr: kafka}, name: kafka-config-0, namespace: data}
    - apiVersion: v1
      kind: Pod
      metadata:
        annotations: {spillway.dev/admin: '{"listener":"internal","type":"plaintext","port":29092}', spillway.dev/revision: df91215a7692}
        labels: {app: kafka, brokerId: "0", isBrokerNode: "true", isControllerNode: "false", kafka_cr: kafka}
        name: kafka-0
        namespace: data
      spec:
        affinity: *a6
        containers:
          - command:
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
              - ""
              - /logs/kafka
            env: *a14
            image: apache/kafka:3.9.1
            name: kafka
            ports:
              - {containerPort: 9095, name: b0-9095}
              - {containerPort: 9094, name: b0-9094}
              - {containerPort: 29092, name: tcp-internal}
              - {containerPort: 29093, name: tcp-controller}
              - {containerPort: 9020, name: metrics}
            readinessProbe: {periodSeconds: 2, tcpSocket: {port: 29092}, timeoutSeconds: 5}
            resources: {limits: {cpu: 1500m, memory: 3Gi}, requests: {cpu: 1000m, memory: 2Gi}}
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
              - {mountPath: /config, name: broker-config}
              - {mountPath: /var/run/spillway/secret, name: spillway-secret}
              - {mountPath: /var/run/spillway/scratch, name: spillway-scratch}
              - {mountPath: /var/run/spillway/placement, name: spillway-placement}
              - {mountPath: /logs, name: kafka-data-0}
        enableServiceLinks: false
        hostname: kafka-0
        initContainers: *a8
        restartPolicy: Always
        securityContext: {fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch}
        subdomain: kafka-headless
        terminationGracePeriodSeconds: 120
        volumes:
          - {configMap: {name: kafka-config-0}, name: broker-config}
          - {name: spillway-secret, secret: {items: [{key: secret-config, path: config}], secretName: kafka-config-0}}
          - {emptyDir: {}, name: spillway-scratch}
          - downwardAPI: {items: [{fieldRef: {fieldPath: "metadata.annotations['spillway.dev/placement']"}, path: config}]}
            name: spillway-placement
          - {emptyDir: {sizeLimit: 1Gi}, name: kafka-data-0}
  findings: ["warning spec.brokers[0]: node 0 loses data whenever its pod is replaced; give it storageConfigs with a pvcSpec"]
tls:
  children:
    - *a2
    - *a15
    - *a3
    - *a4
    - apiVersion: v1
      data:
        broker-config: |
          authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
          config.providers=spillway
          config.providers.spillway.class=org.apache.kafka.common.config.provider.DirectoryConfigProvider
          controller.listener.names=CONTROLLER
          controller.quorum.voters=0@kafka-0.kafka-headless.data.svc.cluster.local:29093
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
          listener.security.protocol.map=INTERNAL:SSL,CONTROLLER:SSL
          listeners=INTERNAL://:29092,CONTROLLER://:29093
          log.dirs=/logs/kafka
          node.id=0
          process.roles=broker,controller
          advertised.listeners=INTERNAL://kafka-0.kafka-headless.data.svc.cluster.local:29092
          #since-3.9 advertised.listeners=INTERNAL://kafka-0.kafka-headless.data.svc.cluster.local:29092,CONTROLLER://kafka-0.kafka-headless.data.svc.cluster.local:29093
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
      metadata: {labels: {app: kafka, brokerId: "0", kafka_cr: kafka}, name: kafka-config-0, namespace: data}
    - apiVersion: v1
      kind: Pod
      metadata:
        annotations:
          spillway.dev/admin: '{"listener":"internal","type":"ssl","port":29092,"serverName":"kafka-0.kafka-headless.data.svc.cluster.local","tlsSecret":"kafka-controller"}'
          spillway.dev/certificates: ""
          spillway.dev/revision: c3f22ddc61ac
        labels:
          app: kafka
          brokerId: "0"
          isBrokerNode: "true"
          isControllerNode: "true"
          kafka_cr: kafka
          processRoles: broker_controller
        name: kafka-0
        namespace: data
      spec:
        affinity: *a6
        containers: &a16
          - command: *a10
            env: *a14
            image: apache/kafka:4.0.0
            name: kafka
            ports:
              - {containerPort: 29092, name: tcp-internal}
              - {containerPort: 29093, name: tcp-controller}
              - {containerPort: 9020, name: metrics}
            readinessProbe: {periodSeconds: 2, tcpSocket: {port: 29092}, timeoutSeconds: 5}
            resources: {limits: {cpu: 1500m, memory: 3Gi}, requests: {cpu: 1000m, memory: 2Gi}}
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
              - {mountPath: /config, name: broker-config}
              - {mountPath: /var/run/spillway/secret, name: spillway-secret}
              - {mountPath: /var/run/spillway/scratch, name: spillway-scratch}
              - {mountPath: /logs, name: kafka-data-0}
              - {mountPath: /var/run/secrets/java.io/keystores/server/internal, name: spillway-tls-29092}
              - {mountPath: /var/run/secrets/java.io/keystores/server/controller, name: spillway-tls-29093}
        enableServiceLinks: false
        hostname: kafka-0
        initContainers: *a8
        restartPolicy: Always
        securityContext: {fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch}
        subdomain: kafka-headless
        terminationGracePeriodSeconds: 120
        volumes:
          - {configMap: {name: kafka-config-0}, name: broker-config}
          - {name: spillway-secret, secret: {items: [{key: secret-config, path: config}], secretName: kafka-config-0}}
          - {emptyDir: {}, name: spillway-scratch}
          - {name: kafka-data-0, persistentVolumeClaim: {claimName: kafka-0-storage-0}}
          - {name: spillway-tls-29092, secret: {secretName: kafka-server-certificate}}
          - {name: spillway-tls-29093, secret: {secretName: kafka-server-certificate}}
  findings: []
own-certificates:
  children:
    - *a2
    - *a15
    - *a3
    - *a4
    - apiVersion: v1
      data:
        broker-config: |
          config.providers=spillway
          config.providers.spillway.class=org.apache.kafka.common.config.provider.DirectoryConfigProvider
          controller.listener.names=CONTROLLER
          controller.quorum.voters=0@kafka-0.kafka-headless.data.svc.cluster.local:29093
          inter.broker.listener.name=INTERNAL
          listener.name.controller.ssl.client.auth=required
          listener.name.controller.ssl.keystore.location=/var/run/secrets/java.io/keystores/server/controller/keystore.jks
          listener.name.controller.ssl.keystore.password=${spillway:/var/run/secrets/java.io/keystores/server/controller:password}
          listener.name.controller.ssl.keystore.type=JKS
          listener.name.controller.ssl.truststore.location=/var/run/secrets/java.io/keystores/server/controller/truststore.jks
          listener.name.controller.ssl.truststore.password=${spillway:/var/run/secrets/java.io/keystores/server/controller:password}
          listener.name.controller.ssl.truststore.type=JKS
          listener.name.internal.ssl.client.auth=required
          listener.name.internal.ssl.keystore.location=/var/run/secrets/java.io/keystores/server/internal/keystore.jks
          listener.name.internal.ssl.keystore.password=${spillway:/var/run/secrets/java.io/keystores/server/internal:password}
          listener.name.internal.ssl.keystore.type=JKS
          listener.name.internal.ssl.truststore.location=/var/run/secrets/java.io/keystores/server/internal/truststore.jks
          listener.name.internal.ssl.truststore.password=${spillway:/var/run/secrets/java.io/keystores/server/internal:password}
          listener.name.internal.ssl.truststore.type=JKS
          listener.security.protocol.map=INTERNAL:SSL,CONTROLLER:SSL
          listeners=INTERNAL://:29092,CONTROLLER://:29093
          log.dirs=/logs/kafka
          node.id=0
          process.roles=broker,controller
          advertised.listeners=INTERNAL://kafka-0.kafka-headless.data.svc.cluster.local:29092
          #since-3.9 advertised.listeners=INTERNAL://kafka-0.kafka-headless.data.svc.cluster.local:29092,CONTROLLER://kafka-0.kafka-headless.data.svc.cluster.local:29093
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
      metadata: {labels: {app: kafka, brokerId: "0", kafka_cr: kafka}, name: kafka-config-0, namespace: data}
    - apiVersion: v1
      kind: Pod
      metadata:
        annotations:
          spillway.dev/admin: '{"listener":"internal","type":"ssl","port":29092,"serverName":"kafka-0.kafka-headless.data.svc.cluster.local","tlsSecret":"client"}'
          spillway.dev/revision: 33d97760ebb4
        labels:
          app: kafka
          brokerId: "0"
          isBrokerNode: "true"
          isControllerNode: "true"
          kafka_cr: kafka
          processRoles: broker_controller
        name: kafka-0
        namespace: data
      spec:
        affinity: *a6
        containers: *a16
        enableServiceLinks: false
        hostname: kafka-0
        initContainers: *a8
        restartPolicy: Always
        securityContext: {fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch}
        subdomain: kafka-headless
        terminationGracePeriodSeconds: 120
        volumes:
          - {configMap: {name: kafka-config-0}, name: broker-config}
          - {name: spillway-secret, secret: {items: [{key: secret-config, path: config}], secretName: kafka-config-0}}
          - {emptyDir: {}, name: spillway-scratch}
          - {name: kafka-data-0, persistentVolumeClaim: {claimName: kafka-0-storage-0}}
          - {name: spillway-tls-29092, secret: {secretName: server}}
          - {name: spillway-tls-29093, secret: {secretName: server}}
  findings: []
sasl:
  children:
    - *a2
    - *a15
    - *a3
    - *a4
    - apiVersion: v1
      data:
        broker-config: |
          controller.listener.names=CONTROLLER
          controller.quorum.voters=0@kafka-0.kafka-headless.data.svc.cluster.local:29093
          inter.broker.listener.name=INTERNAL
          listener.security.protocol.map=INTERNAL:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT
          listeners=INTERNAL://:29092,CONTROLLER://:29093
          log.dirs=/logs/kafka
          node.id=0
          process.roles=broker,controller
          sasl.enabled.mechanisms=PLAIN
          sasl.mechanism.inter.broker.protocol=PLAIN
          advertised.listeners=INTERNAL://kafka-0.kafka-headless.data.svc.cluster.local:29092
          #since-3.9 advertised.listeners=INTERNAL://kafka-0.kafka-headless.data.svc.cluster.local:29092,CONTROLLER://kafka-0.kafka-headless.data.svc.cluster.local:29093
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
      metadata: {labels: {app: kafka, brokerId: "0", kafka_cr: kafka}, name: kafka-config-0, namespace: data}
    - apiVersion: v1
      kind: Pod
      metadata:
        annotations:
          spillway.dev/admin: '{"listener":"internal","type":"sasl_plaintext","port":29092,"saslSecret":"login"}'
          spillway.dev/revision: 9c282c773a04
        labels:
          app: kafka
          brokerId: "0"
          isBrokerNode: "true"
          isControllerNode: "true"
          kafka_cr: kafka
          processRoles: broker_controller
        name: kafka-0
        namespace: data
      spec: *a5
  findings: []
borrowed-host:
  children:
    - *a2
    - *a15
    - apiVersion: v1
      kind: Service
      metadata: {labels: {app: kafka, kafka_cr: kafka}, name: kafka-all-broker, namespace: data}
      spec:
        ports:
          - {name: tcp-internal, port: 29092, protocol: TCP, targetPort: 29092}
          - {name: tcp-controller, port: 29093, protocol: TCP, targetPort: 29093}
          - {name: tcp-balanced, port: 9095, protocol: TCP, targetPort: 9095}
        selector: {app: kafka, isBrokerNode: "true", kafka_cr: kafka}
        type: LoadBalancer
    - apiVersion: v1
      kind: Service
      metadata: {labels: {app: kafka, brokerId: "0", kafka_cr: kafka}, name: kafka-0, namespace: data}
      spec:
        ports:
          - {name: tcp-internal, port: 29092, protocol: TCP, targetPort: 29092}
          - {name: tcp-controller, port: 29093, protocol: TCP, targetPort: 29093}
          - {name: tcp-balanced, port: 9095, protocol: TCP, targetPort: 9095}
          - {name: metrics, port: 9020, protocol: TCP, targetPort: 9020}
        publishNotReadyAddresses: true
        selector: {app: kafka, brokerId: "0", kafka_cr: kafka}
        type: LoadBalancer
    - apiVersion: v1
      kind: Service
      metadata: {annotations: {a: b}, labels: {app: kafka, brokerId: "0", kafka_cr: kafka}, name: kafka-0-balanced, namespace: data}
      spec:
        externalTrafficPolicy: Local
        ports: [{name: broker-0, port: 19090, protocol: TCP, targetPort: 9095}]
        publishNotReadyAddresses: true
        selector: {app: kafka, brokerId: "0", kafka_cr: kafka}
        type: LoadBalancer
    - apiVersion: v1
      kind: Service
      metadata: {annotations: {a: b}, labels: {app: kafka, kafka_cr: kafka}, name: kafka-balanced-bootstrap, namespace: data}
      spec:
        externalTrafficPolicy: Local
        ports:
          - {name: tcp-all-broker, port: 29099, protocol: TCP, targetPort: 9095}
          - {name: broker-0, port: 19090, protocol: TCP, targetPort: b0-9095}
        selector: {app: kafka, isBrokerNode: "true", kafka_cr: kafka}
        type: LoadBalancer
    - apiVersion: v1
      data:
        broker-config: |
          controller.listener.names=CONTROLLER
          controller.quorum.voters=0@kafka-0.data.svc.cluster.local:29093
          inter.broker.listener.name=INTERNAL
          listener.security.protocol.map=INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT,BALANCED:PLAINTEXT
          listeners=BALANCED://:9095,INTERNAL://:29092,CONTROLLER://:29093
          log.dirs=/logs/kafka
          node.id=0
          process.roles=broker,controller
          advertised.listeners=BALANCED://kafka.example.com:19090,INTERNAL://kafka.example.com:20000
          #since-3.9 advertised.listeners=BALANCED://kafka.example.com:19090,INTERNAL://kafka.example.com:20000,CONTROLLER://kafka-0.data.svc.cluster.local:29093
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
      metadata: {labels: {app: kafka, brokerId: "0", kafka_cr: kafka}, name: kafka-config-0, namespace: data}
    - apiVersion: v1
      kind: Pod
      metadata:
        annotations: {spillway.dev/admin: '{"listener":"internal","type":"plaintext","port":29092}', spillway.dev/revision: 5886ae1800c6}
        labels:
          app: kafka
          brokerId: "0"
          isBrokerNode: "true"
          isControllerNode: "true"
          kafka_cr: kafka
          processRoles: broker_controller
        name: kafka-0
        namespace: data
      spec:
        affinity: *a6
        containers:
          - command: *a10
            env: *a14
            image: apache/kafka:4.0.0
            name: kafka
            ports:
              - {containerPort: 9095, name: b0-9095}
              - {containerPort: 29092, name: tcp-internal}
              - {containerPort: 29093, name: tcp-controller}
              - {containerPort: 9020, name: metrics}
            readinessProbe: {periodSeconds: 2, tcpSocket: {port: 29092}, timeoutSeconds: 5}
            resources: {limits: {cpu: 1500m, memory: 3Gi}, requests: {cpu: 1000m, memory: 2Gi}}
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts: *a12
        enableServiceLinks: false
        hostname: kafka-0
        initContainers: *a8
        restartPolicy: Always
        securityContext: {fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch}
        subdomain: kafka-headless
        terminationGracePeriodSeconds: 120
        volumes: *a13
  findings: []
clashes:
  findings:
    - "ignored spec.readOnlyConfig: the operator sets node.id from the rest of the spec"
    - "ignored spec.readOnlyConfig: the operator sets listeners from the rest of the spec"
    - "ignored spec.zkAddresses: KRaft needs no ZooKeeper"
    - "invalid spec.brokers: KRaft needs a node whose processRoles include controller"
    - "invalid spec.brokers[1].id: is that of an earlier node too"
    - 'invalid spec.brokers[0].brokerConfigGroup: brokerConfigGroups has no "absent"'
    - "invalid spec.brokers[1].brokerConfig.storageConfigs[0]: needs pvcSpec or emptyDir"
    - "warning spec.brokers[1]: node 0 loses data whenever its pod is replaced; give it storageConfigs with a pvcSpec"
    - "invalid spec.listenersConfig.internalListeners[1].name: is that of another listener too"
    - "invalid spec.listenersConfig.internalListeners[1].containerPort: 29092 is taken, by a listener or by metrics (9020)"
    - "invalid spec.listenersConfig.internalListeners[1].type: TLS needs serverSSLCertSecret here, or listenersConfig.sslSecrets"
    - "invalid spec.listenersConfig.internalListeners: under KRaft, one listener must be usedForControllerCommunication"
