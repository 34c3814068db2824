// A cluster's metrics, counted from the view that every pass takes anyway.
import type { Sample } from '../../../runtime/telemetry/series.ts';
import type { KafkaCluster } from '../model/cluster.ts';
import { SERIES } from '../model/series.ts';
import { factorOf } from './availability.ts';
import type { View } from './view.ts';

export type Census = Record<Exclude<keyof typeof SERIES, 'up'>, number>;

export function takeCensus(view: View | undefined, nodes: { isBroker: boolean }[]): Census | undefined {
  if (!view) return undefined;
  const { racks, partitions } = view;
  const online = partitions.filter(({ leader }) => leader >= 0);
  return {
    wantedBrokers: nodes.filter(({ isBroker }) => isBroker).length,
    liveBrokers: racks.size,
    underReplicated: online.filter((partition) => partition.isr.length < factorOf(partition)).length,
    // Kafka asks for no more replicas than a partition has.
    underMinIsr: online.filter((each) => each.isr.length < Math.min(each.minIsr, factorOf(each))).length,
    offline: partitions.length - online.length,
  };
}

export function measureCluster({ metadata }: KafkaCluster, census: Census | undefined): Sample[] {
  const labels = { namespace: metadata.namespace ?? '', name: metadata.name };
  return Object.entries({ up: Number(census !== undefined), ...census }).map(([key, value]) => [
    SERIES[key as keyof typeof SERIES],
    labels,
    value,
  ]);
}
