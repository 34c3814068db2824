// The Prometheus series that the operator exports for each cluster.
import type { Series } from '../../../runtime/telemetry/series.ts';

const gauge = (name: string, help: string): Series => ({
  name: `spillway_kafka_${name}`,
  type: 'gauge',
  labelNames: ['namespace', 'name'],
  help,
});

export const SERIES = {
  up: gauge('up', "1 if Kafka's state is known; 0 while it does not answer, or its spec is refused"),
  wantedBrokers: gauge('wanted_brokers', 'Brokers that the spec asks for'),
  liveBrokers: gauge('live_brokers', 'Brokers that Kafka counts as alive'),
  underReplicated: gauge(
    'under_replicated_partitions',
    'Partitions with a leader, and a replica that is out of sync',
  ),
  underMinIsr: gauge(
    'under_min_isr_partitions',
    'Partitions with a leader, and fewer in-sync replicas than min.insync.replicas. They refuse writes with acks=all',
  ),
  offline: gauge('offline_partitions', 'Partitions with no leader'),
};
