# For a hub. The job runs in east, and resumes in west if east is lost. Kafka must outlive both.
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: pipeline-kafka
spec:
  resourceSelectors:
    - { apiVersion: kafka.banzaicloud.io/v1beta1, kind: KafkaCluster, name: pipeline }
    - { apiVersion: kafka.banzaicloud.io/v1alpha1, kind: KafkaTopic, name: pipeline-orders }
    - { apiVersion: kafka.banzaicloud.io/v1alpha1, kind: KafkaTopic, name: pipeline-totals }
  # No failover: a Kafka that started elsewhere would be empty.
  placement:
    clusterAffinity: { clusterNames: [central] }
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: order-totals
spec:
  resourceSelectors:
    - { apiVersion: flinkoperator.k8s.io/v1beta1, kind: FlinkCluster, name: order-totals }
  # Takes the Secret along.
  propagateDeps: true
  failover:
    cluster: { purgeMode: Gracefully }
  placement:
    clusterAffinities:
      - { affinityName: primary, clusterNames: [east] }
      - { affinityName: backup, clusterNames: [west] }
    spreadConstraints:
      - { spreadByField: cluster, minGroups: 1, maxGroups: 1 }
    # Short, to show it. The default is 30 s.
    clusterTolerations:
      - { key: cluster.karmada.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 10 }
