// Models, observed nodes and Kafka's metadata for the planners' tests.
import type { NodeObservation } from '../../src/engines/kafka/cluster/node-observation.ts';
import type { KafkaMetadata, PartitionMetadata } from '../../src/engines/kafka/cluster/kafka-metadata.ts';
import { clusterAdapter } from '../../src/apis/koperator/cluster/adapter.ts';

/** A KafkaCluster as the engine sees it. */
export function modelOf(resource: any) {
  const cluster = clusterAdapter.toModel(resource);
  return { cluster, nodes: clusterAdapter.toNodes(resource, cluster) };
}

export const ONE_BY_ONE = { failureThreshold: 1, maxPerRack: 1 };

export const NOW = Date.parse('2026-01-01T01:00:00Z');

const KAFKA_STATES = {
  ready: { ready: true, restartCount: 0, state: { running: { startedAt: '2026-01-01T00:00:00Z' } } },
  starting: { ready: false, restartCount: 0, state: { running: { startedAt: '2026-01-01T00:59:50Z' } } },
  crashing: {
    ready: false,
    restartCount: 3,
    state: { waiting: {} },
    lastState: { terminated: { exitCode: 1 } },
  },
};

/** An outdated broker that is up and has served, unless told otherwise. */
export function observedNode(
  id: number,
  { is = 'ready', ...rest }: Partial<NodeObservation> & { is?: keyof typeof KAFKA_STATES | 'missing' } = {},
): NodeObservation {
  const pod =
    is === 'missing'
      ? undefined
      : {
          metadata: { name: `kafka-${id}` },
          status: {
            conditions: [{ type: 'Ready', status: is === 'ready' ? 'True' : 'False' }],
            containerStatuses: [{ name: 'kafka', ...KAFKA_STATES[is] }],
          },
        };
  const state = { provenRevision: 'old', phase: 'active' };
  return {
    id,
    isBroker: true,
    isController: false,
    desired: {},
    wanted: {},
    pod,
    state,
    isUp: is === 'ready',
    isProven: true,
    isOutdated: is !== 'missing',
    ...rest,
  } as NodeObservation;
}

export function partition(replicas: number[], rest: Partial<PartitionMetadata> = {}): PartitionMetadata {
  return { topic: 't', index: 0, leader: replicas[0]!, replicas, isr: replicas, minIsr: 2, ...rest };
}

export function kafkaMetadata(
  partitions: PartitionMetadata[],
  rest: Partial<KafkaMetadata> = {},
): KafkaMetadata {
  const racks = new Map([0, 1, 2, 3].map((id) => [id, '']));
  return {
    clusterId: 'id',
    racks,
    partitions,
    activeController: -1,
    voters: [],
    logDirs: new Map(),
    ...rest,
  };
}

export const voters = (...ids: number[]) => ids.map((id) => ({ id, isCaughtUp: true }));
