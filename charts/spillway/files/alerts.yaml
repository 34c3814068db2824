# A plain Prometheus rule file. docs/alerts.md has a runbook entry under each alert's name.
# Scrape with honor_labels, so that "namespace" is the workload's. Rules drop "instance" and "pod", so that
# an alert stays the same one under a new leader, and keep whatever other labels you add.
# A series is left out while it cannot be read; last_over_time keeps one missed poll from restarting a long wait.
groups:
  - name: spillway
    rules:
      - alert: SpillwayNoLeader
        expr: max without (instance, pod) (spillway_leader) == 0 or absent(spillway_leader)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No Spillway is acting.
          description: 'No operator holds the lease, or none is scraped. Workloads run on, but nothing is repaired, upgraded or failed over, and the alerts about them are silent.'
          runbook: docs/alerts.md#spillwaynoleader
      - alert: SpillwayPassesFailing
        expr: |
          sum without (instance, pod, result) (rate(spillway_reconcile_total{result="error"}[10m]))
            / sum without (instance, pod, result) (rate(spillway_reconcile_total[10m])) > 0.25
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Passes keep failing.
          description: '{{ $value | humanizePercentage }} of the passes over {{ $labels.kind }} objects fail.'
          runbook: docs/alerts.md#spillwaypassesfailing
      - alert: SpillwayConfigRejected
        expr: max without (instance, pod) (spillway_config_rejected) == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The live configuration is rejected.
          description: 'Earlier values are in force. An operator that restarts has none to fall back on.'
          runbook: docs/alerts.md#spillwayconfigrejected
      - alert: SpillwayObjectStalled
        expr: max without (instance, pod) (spillway_object_stalled{kind!~"SparkApplication|FlinkStateSnapshot.*"})
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: An object needs attention.
          description: '{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} is Stalled with the reason {{ $labels.reason }}.'
          runbook: docs/alerts.md#spillwayobjectstalled
  - name: spillway-flink
    rules:
      - alert: FlinkJobFailed
        expr: max without (instance, pod) (spillway_flink_job_state{state=~"Failed|DeployFailed|Lost"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: A Flink job has failed.
          description: 'The job of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} is {{ $labels.state }}.'
          runbook: docs/alerts.md#flinkjobfailed
      - alert: FlinkJobNotRunning
        expr: max without (instance, pod, state) (spillway_flink_job_state{state!~"Running|Succeeded|Suspended|Cancelled"})
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: A Flink job is not processing.
          description: 'The job of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has not been seen with all its tasks running for 15 minutes.'
          runbook: docs/alerts.md#flinkjobnotrunning
      - alert: FlinkJobRestarting
        expr: |
          max without (instance, pod) (increase(spillway_flink_job_restores_total[30m])) > 3
            or max without (instance, pod) (increase(spillway_flink_job_restarts_total[30m])) > 3
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A Flink job keeps restarting.
          description: 'The job of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has restarted about {{ $value | printf "%.0f" }} times in 30 minutes.'
          runbook: docs/alerts.md#flinkjobrestarting
      - alert: FlinkCheckpointsStale
        expr: |
          max without (instance, pod) (
            last_over_time(spillway_flink_checkpoint_age_seconds[2m])
              > 300 + 3 * (
                last_over_time(spillway_flink_checkpoint_interval_seconds[2m])
                  + last_over_time(spillway_flink_checkpoint_duration_seconds[2m])
              )
          )
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: A Flink job completes no checkpoints.
          description: 'The job of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has completed no checkpoint for {{ $value | humanizeDuration }}, and its transactional sinks have committed nothing since.'
          runbook: docs/alerts.md#flinkcheckpointsstale
      # A failed snapshot stays until it is deleted, so this fires for its first hour only.
      - alert: FlinkSnapshotFailed
        expr: |
          max without (instance, pod) (spillway_object_stalled{kind=~"FlinkStateSnapshot.*"})
            unless max without (instance, pod) (max_over_time(spillway_object_stalled{kind=~"FlinkStateSnapshot.*"}[1h] offset 1h))
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: A savepoint or checkpoint was not taken.
          description: 'FlinkStateSnapshot {{ $labels.namespace }}/{{ $labels.name }} is Stalled with the reason {{ $labels.reason }}.'
          runbook: docs/alerts.md#flinksnapshotfailed
  - name: spillway-kafka
    rules:
      - alert: KafkaUnreadable
        expr: max without (instance, pod) (spillway_kafka_up) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The state of a Kafka cluster is unknown.
          description: 'KafkaCluster {{ $labels.namespace }}/{{ $labels.name }} does not answer the operator, or its spec is refused. Its other alerts are silent.'
          runbook: docs/alerts.md#kafkaunreadable
      - alert: KafkaPartitionsOffline
        expr: max without (instance, pod) (spillway_kafka_offline_partitions) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Kafka partitions have no leader.
          description: 'KafkaCluster {{ $labels.namespace }}/{{ $labels.name }} has {{ $value }} partitions that can be neither read nor written.'
          runbook: docs/alerts.md#kafkapartitionsoffline
      - alert: KafkaPartitionsUnderMinIsr
        expr: max without (instance, pod) (spillway_kafka_under_min_isr_partitions) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Kafka partitions refuse writes.
          description: 'KafkaCluster {{ $labels.namespace }}/{{ $labels.name }} has {{ $value }} partitions with fewer in-sync replicas than min.insync.replicas.'
          runbook: docs/alerts.md#kafkapartitionsunderminisr
      - alert: KafkaPartitionsUnderReplicated
        expr: max without (instance, pod) (last_over_time(spillway_kafka_under_replicated_partitions[2m])) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Kafka partitions lack replicas.
          description: 'KafkaCluster {{ $labels.namespace }}/{{ $labels.name }} has {{ $value }} partitions with a replica that is out of sync.'
          runbook: docs/alerts.md#kafkapartitionsunderreplicated
      - alert: KafkaBrokersMissing
        expr: |
          max without (instance, pod) (
            last_over_time(spillway_kafka_wanted_brokers[2m]) - last_over_time(spillway_kafka_live_brokers[2m])
          ) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Kafka brokers are down.
          description: 'KafkaCluster {{ $labels.namespace }}/{{ $labels.name }} lacks {{ $value }} of its brokers.'
          runbook: docs/alerts.md#kafkabrokersmissing
  - name: spillway-spark
    rules:
      # A failed application stays until it is deleted, so this fires for its first hour only.
      - alert: SparkApplicationFailed
        expr: |
          max without (instance, pod) (spillway_object_stalled{kind="SparkApplication"})
            unless max without (instance, pod) (max_over_time(spillway_object_stalled{kind="SparkApplication"}[1h] offset 1h))
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: A Spark application has failed.
          description: '{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has failed for good, or cannot start: {{ $labels.reason }}.'
          runbook: docs/alerts.md#sparkapplicationfailed
  - name: spillway-fleet
    rules:
      - alert: FleetMemberNotReady
        expr: max without (instance, pod) (spillway_fleet_members{ready="false"}) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Members of the fleet are not ready.
          description: 'The hub cannot use {{ $value }} of its members.'
          runbook: docs/alerts.md#fleetmembernotready
      - alert: FleetJobFailedOver
        expr: sum without (instance, pod) (increase(spillway_fleet_moves_total{type="Failover"}[30m])) > 0
        labels: { severity: info }
        annotations:
          summary: A Flink job has failed over.
          description: 'A job has resumed in another member in the last 30 minutes. It does not move back.'
          runbook: docs/alerts.md#fleetjobfailedover
      - alert: FleetMoveStuck
        expr: max without (instance, pod, stage) (spillway_fleet_moves_under_way) > 0
        for: 20m
        labels: { severity: critical }
        annotations:
          summary: A move or a failover does not finish.
          description: 'Jobs have been changing member for 20 minutes without a break.'
          runbook: docs/alerts.md#fleetmovestuck
