# Reads the topic orders, and writes each customer's running total to the topic totals, exactly once.
# It needs a bucket in place of my-bucket, with the jar from job/ in it, and the Secret pipeline-s3.
# docs/pipeline.md has the steps.
apiVersion: flinkoperator.k8s.io/v1beta1
kind: FlinkCluster
metadata:
  name: order-totals
spec:
  image:
    name: flink:1.20.0
    pullPolicy: IfNotPresent
  envVars:
    - { name: ENABLE_BUILT_IN_PLUGINS, value: flink-s3-fs-presto-1.20.0.jar }
  envFrom:
    - secretRef: { name: pipeline-s3 }
  job:
    mode: Application
    jarFile: s3://my-bucket/order-totals.jar
    className: dev.spillway.examples.OrderTotals
    args:
      # In a fleet: the addresses of Kafka's listener "fleet".
      - --brokers
      - pipeline-headless:29092
      - --input
      - orders
      - --output
      - totals
      - --group
      - order-totals
      # The same in every member and every version, and no other job's. By it, a restored job finds and
      # aborts what the run before it left open.
      - --transactional-id-prefix
      - order-totals
      # 24 hours. After a longer outage, Kafka has aborted output that the last checkpoint counts as written.
      - --transaction-timeout-ms
      - '86400000'
    parallelism: 2
    savepointsDir: s3://my-bucket/savepoints
    restartPolicy: FromSavepointOnFailure
    # Short, to show it. The default is 30 s.
    failoverLeaseSeconds: 15
  flinkProperties:
    pipeline.name: order-totals
    taskmanager.numberOfTaskSlots: '2'
    # Consumers see output only when a checkpoint completes, so this is the pipeline's latency too.
    execution.checkpointing.interval: 5s
    execution.checkpointing.dir: s3://my-bucket/checkpoints
    # For a store other than AWS's:
    # s3.endpoint: http://my-store:9000
    # s3.path.style.access: 'true'
    # Starts faster on a small machine. Leave it out where throughput matters.
    env.java.opts.all: -XX:TieredStopAtLevel=1
  jobManager:
    resources:
      requests: { cpu: 100m, memory: 1Gi }
      limits: { memory: 1Gi }
  taskManager:
    replicas: 1
    resources:
      requests: { cpu: 100m, memory: 1536Mi }
      limits: { memory: 1536Mi }
