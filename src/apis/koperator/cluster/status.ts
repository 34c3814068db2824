// Keeps the engine's state in a KafkaCluster's status, under Koperator's field names and values.
import type {
  ClusterAvailability,
  ClusterStatusUpdate,
  KafkaClusterState,
  ListenerSummary,
  NodePhase,
  NodeState,
  NodeSummary,
} from '../../../engines/kafka/model/state.ts';
import { timestamp } from '../../../schema/conditions.ts';
import type { ClusterStatus, KafkaCluster, NodeStatus } from './schema.ts';

const PHASES = {
  joining: 'GracefulUpscaleRunning',
  active: 'GracefulUpscaleSucceeded',
  draining: 'GracefulDownscaleRunning',
  unregistered: 'GracefulDownscaleSucceeded',
} as const;

const DYNAMIC_CONFIG_STATES = {
  inSync: 'PerBrokerConfigInSync',
  pending: 'PerBrokerConfigOutOfSync',
  rejected: 'PerBrokerConfigError',
} as const;

/** Koperator has more states than we write. Any other of a downscale is one that has not ended. */
function readPhase(name: string | undefined): NodePhase | undefined {
  if (!name) return undefined;
  if (name === PHASES.joining) return 'joining';
  if (name === PHASES.unregistered) return 'unregistered';
  return name.startsWith('GracefulDownscale') ? 'draining' : 'active';
}

export function readClusterState(status: ClusterStatus = {}): KafkaClusterState {
  const { quorum, metadataVersion, dynamicKeys, throttledTopics, brokersState = {} } = status;
  const nodes = Object.entries(brokersState).map(([id, node]): [number, NodeState] => [
    Number(id),
    {
      phase: readPhase(node.gracefulActionState?.cruiseControlState),
      provenRevision: node.provenRevision,
      dynamicKeys: node.dynamicKeys,
    },
  ]);
  return {
    quorum,
    clusterId: status.clusterID,
    isRolling: status.state === 'ClusterRollingUpgrading',
    metadataVersion,
    dynamicKeys,
    throttledTopics,
    nodes: new Map(nodes),
  };
}

function nodeStatus(summary: NodeSummary, state: NodeState = {}, old: NodeStatus = {}): NodeStatus {
  const { isCurrent, dynamicConfig, hasRack, variants, image = old.image } = summary;
  return {
    provenRevision: state.provenRevision,
    dynamicKeys: state.dynamicKeys,
    configurationState: isCurrent ? 'ConfigInSync' : 'ConfigOutOfSync',
    perBrokerConfigurationState: dynamicConfig
      ? DYNAMIC_CONFIG_STATES[dynamicConfig]
      : (old.perBrokerConfigurationState ?? 'PerBrokerConfigInSync'),
    rackAwarenessState:
      hasRack === undefined ? undefined : hasRack ? 'Configured' : 'WaitingForRackAwareness',
    gracefulActionState: { cruiseControlState: state.phase && PHASES[state.phase] },
    externalListenerConfigNames: variants.length > 0 ? variants : undefined,
    image,
    version: /:(?:2\.1\d-)?(\d+\.\d+\.\d+)[^:/]*(@.*)?$/.exec(image ?? '')?.[1],
  };
}

function listenerStatuses(
  summaries: ListenerSummary[],
  isHeadless: boolean,
): ClusterStatus['listenerStatuses'] {
  const entries = (isExternal: boolean, bootstrap: string): [string, { name: string; address: string }[]][] =>
    summaries
      .filter(({ listener }) => listener.isExternal === isExternal)
      .map(({ listener, bootstraps, brokers }) => [
        listener.name,
        [
          ...bootstraps.map(({ variant, address }) => ({
            name: variant ? `${bootstrap}-${variant}` : bootstrap,
            address,
          })),
          ...brokers.map(({ id, address }) => ({ name: `broker-${id}`, address })),
        ],
      ]);
  const external = entries(true, 'any-broker');
  return {
    internalListeners: Object.fromEntries(entries(false, isHeadless ? 'headless' : 'any-broker')),
    externalListeners: external.length > 0 ? Object.fromEntries(external) : undefined,
  };
}

const availabilityStatus = ({ readyNodes, wantedNodes, isServing }: ClusterAvailability): ClusterStatus => ({
  readyNodes: `${readyNodes}/${wantedNodes}`,
  serving: isServing,
});

export function writeClusterStatus(
  { spec, status: old = {} }: KafkaCluster,
  update: ClusterStatusUpdate,
  now: number,
): ClusterStatus {
  if (update.type === 'blocked') return { ...old, ...availabilityStatus(update.availability) };
  if (update.type === 'identified') {
    const { quorum, clusterId } = update.identity;
    return { ...old, state: 'ClusterReconciling', quorum, clusterID: clusterId || undefined };
  }
  const { state, summary } = update;
  const hasRolled = old.state === 'ClusterRollingUpgrading' && !state.isRolling;
  const lastSuccess = hasRolled
    ? timestamp(now).replace('T', ' ').slice(0, -1)
    : old.rollingUpgradeStatus?.lastSuccess;
  return {
    ...old,
    dynamicKeys: state.dynamicKeys,
    throttledTopics: state.throttledTopics,
    state: state.isRolling
      ? 'ClusterRollingUpgrading'
      : summary.isReady
        ? 'ClusterRunning'
        : 'ClusterReconciling',
    alertCount: 0,
    rollingUpgradeStatus: { lastSuccess: lastSuccess ?? '', errorCount: 0 },
    ...availabilityStatus(summary),
    clusterID: state.clusterId,
    metadataVersion: state.metadataVersion,
    listenerStatuses: listenerStatuses(summary.listeners, spec.headlessServiceEnabled),
    brokersState: Object.fromEntries(
      summary.nodes.map((node) => [
        node.id,
        nodeStatus(node, state.nodes.get(node.id), old.brokersState?.[node.id]),
      ]),
    ),
  };
}
