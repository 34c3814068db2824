// A cluster's metrics, counted from the metadata that every pass reads anyway.
import type { Sample } from '../../../runtime/telemetry/series.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { SERIES } from '../model/series.ts';
import { replicationFactorOf } from './availability.ts';
import type { KafkaMetadata } from './kafka-metadata.ts';

export type KafkaClusterMetrics = Record<Exclude<keyof typeof SERIES, 'up'>, number>;

export function computeMetrics(
  kafka: KafkaMetadata | undefined,
  nodes: { isBroker: boolean }[],
): KafkaClusterMetrics | undefined {
  if (!kafka) return undefined;
  const { racks, partitions } = kafka;
  const online = partitions.filter(({ leader }) => leader >= 0);
  return {
    wantedBrokers: nodes.filter(({ isBroker }) => isBroker).length,
    liveBrokers: racks.size,
    underReplicated: online.filter((partition) => partition.isr.length < replicationFactorOf(partition))
      .length,
    // Kafka asks for no more replicas than a partition has.
    underMinIsr: online.filter((each) => each.isr.length < Math.min(each.minIsr, replicationFactorOf(each)))
      .length,
    offline: partitions.length - online.length,
  };
}

export function measureCluster({ metadata }: KubeObject, metrics: KafkaClusterMetrics | undefined): Sample[] {
  const labels = { namespace: metadata.namespace ?? '', name: metadata.name };
  return Object.entries({ up: Number(metrics !== undefined), ...metrics }).map(([key, value]) => [
    SERIES[key as keyof typeof SERIES],
    labels,
    value,
  ]);
}
