# Apply this to a hub, beside ../flink/counter.yaml. The job runs on one member, with its ConfigMap and claim.
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: counter
spec:
  resourceSelectors:
    - { apiVersion: flinkoperator.k8s.io/v1beta1, kind: FlinkCluster, name: counter }
  propagateDeps: true
  placement:
    clusterAffinities:
      - { affinityName: primary, clusterNames: [east] }
      - { affinityName: backup, clusterNames: [west] }
    spreadConstraints:
      - { spreadByField: cluster, minGroups: 1, maxGroups: 1 }
---
apiVersion: policy.karmada.io/v1alpha1
kind: OverridePolicy
metadata:
  name: counter
spec:
  resourceSelectors:
    - { apiVersion: flinkoperator.k8s.io/v1beta1, kind: FlinkCluster, name: counter }
  overrideRules:
    - targetCluster: { clusterNames: [east] }
      overriders:
        plaintext:
          - { operator: replace, path: /spec/flinkProperties/pipeline.name, value: counter-east }
