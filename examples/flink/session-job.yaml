# A session cluster, and a job on it from an OCI registry. Push your jar first:
#   oras push registry.example.com/jobs/counter:1.0 counter.jar
apiVersion: flinkoperator.k8s.io/v1beta1
kind: FlinkCluster
metadata:
  name: session
spec:
  image:
    name: flink:1.20.0
  envVars:
    - { name: ENABLE_BUILT_IN_PLUGINS, value: flink-s3-fs-presto-1.20.0.jar }
  flinkProperties:
    execution.checkpointing.interval: 30s
    execution.checkpointing.dir: s3://my-bucket/checkpoints
    execution.checkpointing.savepoint-dir: s3://my-bucket/savepoints
  taskManager:
    replicas: 2
---
apiVersion: spillway.dev/v1
kind: FlinkJob
metadata:
  name: counter
spec:
  flinkCluster: session
  jarRef: registry.example.com/jobs/counter:1.0
  jarPullSecret: registry-login
  args: { label: v1, rate: 100 }
  parallelism: 2
  savepointInterval: 1h
  savepointHistoryLimit: 24
