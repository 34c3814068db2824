# The pipeline's Kafka and its two topics. docs/pipeline.md has the steps.
apiVersion: kafka.banzaicloud.io/v1beta1
kind: KafkaCluster
metadata:
  name: pipeline
spec:
  kRaft: true
  clusterImage: apache/kafka:4.1.1
  headlessServiceEnabled: true
  # For a laptop. In production, set it to true.
  oneBrokerPerNode: false
  # transaction.max.timeout.ms must allow the job's --transaction-timeout-ms. Its default is 15 minutes.
  readOnlyConfig: |
    auto.create.topics.enable=false
    default.replication.factor=3
    min.insync.replicas=2
    offsets.topic.num.partitions=6
    transaction.state.log.num.partitions=6
    transaction.max.timeout.ms=86400000
  disruptionBudget:
    create: true
  brokerConfigGroups:
    small:
      processRoles: [broker, controller]
      kafkaHeapOpts: -Xmx384m
      kafkaJvmPerfOpts: -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Dsun.net.inetaddr.ttl=5
      nodePortNodeAddressType: InternalIP
      resourceRequirements:
        requests: { cpu: 200m, memory: 512Mi }
      storageConfigs:
        - mountPath: /kafka-logs
          pvcSpec:
            accessModes: [ReadWriteOnce]
            resources:
              requests: { storage: 1Gi }
  brokers:
    - { id: 0, brokerConfigGroup: small }
    - { id: 1, brokerConfigGroup: small }
    - { id: 2, brokerConfigGroup: small }
  listenersConfig:
    internalListeners:
      - { name: internal, type: plaintext, containerPort: 29092, usedForInnerBrokerCommunication: true }
      - { name: controller, type: plaintext, containerPort: 29093, usedForControllerCommunication: true }
    # For a job in another cluster. Whoever can reach the nodes can read and write: keep them on a private
    # network, or see ../kafka/tls.yaml. On one cluster, remove it.
    externalListeners:
      - name: fleet
        type: plaintext
        containerPort: 9094
        accessMethod: NodePort
        externalStartingPort: 30090
---
apiVersion: kafka.banzaicloud.io/v1alpha1
kind: KafkaTopic
metadata:
  name: pipeline-orders
spec:
  clusterRef: { name: pipeline }
  name: orders
  partitions: 4
  replicationFactor: 3
---
apiVersion: kafka.banzaicloud.io/v1alpha1
kind: KafkaTopic
metadata:
  name: pipeline-totals
spec:
  clusterRef: { name: pipeline }
  name: totals
  partitions: 4
  replicationFactor: 3
