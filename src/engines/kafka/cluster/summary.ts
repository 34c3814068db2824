// The state that a cluster's pass leaves for the next, and the summary that it gives users.
import type { Readiness } from '../../../schema/conditions.ts';
import { serviceHost } from '../model/hosts.ts';
import { NODE_ADDRESS } from '../model/node-revision.ts';
import { imageOf } from '../model/pod.ts';
import type {
  ClusterSummary,
  KafkaClusterState,
  ListenerSummary,
  NodePhase,
  NodeState,
  NodeSummary,
} from '../model/state.ts';
import { bootstrapAddresses, formatAddress, resolveAddresses } from '../render/addresses.ts';
import type { AdminChangesResult } from './apply.ts';
import { serviceFinder } from './children.ts';
import type { ApplyContext } from './context.ts';
import type { DynamicConfigResult } from './dynamic-config.ts';
import type { NodeObservation } from './node-observation.ts';
import { addressIn, hasRack, topologyConfigOf } from './node-topology.ts';
import type { KafkaClusterObservation } from './observe.ts';

/** Reasons for which a roll that has begun has not ended yet. */
const ROLLING_REASONS = ['Rolling', 'WaitingForPods', 'PodTrouble', 'KafkaUnreachable'];

/** What the steps of a pass came to. */
export interface AppliedChanges {
  /** Of every node but those that have now gone. */
  phases: Map<number, NodePhase>;
  adminChanges: AdminChangesResult | undefined;
  metadataVersion: number | undefined;
  progress: Readiness;
}

export function nextState(
  { cluster: { state }, identity }: ApplyContext,
  { nodes, kafka }: KafkaClusterObservation,
  { phases, adminChanges, metadataVersion, progress }: AppliedChanges,
): KafkaClusterState {
  const nodeStates = nodes
    .filter(({ id }) => phases.has(id))
    .map(({ id, state: old }): [number, NodeState] => {
      const applied = adminChanges?.brokers.get(id);
      return [id, { ...old, phase: phases.get(id), dynamicKeys: applied ? applied.keys : old.dynamicKeys }];
    });
  return {
    ...state,
    ...adminChanges?.state,
    clusterId: identity.clusterId || kafka?.clusterId || state.clusterId,
    isRolling:
      nodes.some(({ isOutdated }) => isOutdated) ||
      (state.isRolling && ROLLING_REASONS.includes(progress.reason)),
    metadataVersion: metadataVersion ?? state.metadataVersion,
    nodes: new Map(nodeStates),
  };
}

export function isServing(nodes: Pick<NodeObservation, 'isBroker' | 'isController' | 'isUp'>[]): boolean {
  const shareUp = (some: typeof nodes): number => some.filter(({ isUp }) => isUp).length / some.length;
  const controllers = nodes.filter(({ isController }) => isController);
  return (
    shareUp(nodes.filter(({ isBroker }) => isBroker)) >= 0.5 &&
    (controllers.length === 0 || shareUp(controllers) > 0.5)
  );
}

function summarizeListeners(
  { cluster, desiredNodes }: ApplyContext,
  { nodes, children }: KafkaClusterObservation,
): ListenerSummary[] {
  const find = serviceFinder(children);
  const { naming, isHeadless, controllerListener } = cluster;
  const internalService = isHeadless ? naming.brokersHeadlessService : naming.bootstrapService;
  const advertised = nodes.map(({ id, desired, pod }) => ({
    id,
    pod,
    addresses: desired && resolveAddresses(cluster, desired, find),
  }));
  return cluster.listeners
    .filter((listener) => listener !== controllerListener)
    .map((listener) => ({
      listener,
      bootstraps: listener.isExternal
        ? [...bootstrapAddresses(cluster, listener, desiredNodes, find)].map(([variant, address]) => ({
            variant,
            address: formatAddress(address),
          }))
        : [{ address: `${serviceHost(cluster, internalService)}:${listener.port}` }],
      brokers: advertised.flatMap(({ id, pod, addresses }) => {
        const { host: given, port = 0 } = addresses?.[listener.name] ?? {};
        const host = given === NODE_ADDRESS ? addressIn(topologyConfigOf(pod)) : given;
        return host ? [{ id, address: formatAddress({ host, port }) }] : [];
      }),
    }));
}

function summarizeNode(node: NodeObservation, applied: DynamicConfigResult | undefined): NodeSummary {
  const { id, desired, pod, pinned, isBroker, isOutdated } = node;
  return {
    id,
    isCurrent: pod !== undefined && !isOutdated,
    dynamicConfig: applied && (applied.isInSync ? 'inSync' : applied.blockedBy ? 'rejected' : 'pending'),
    hasRack: pinned?.placement?.rackLabels && hasRack(topologyConfigOf(pod)),
    variants: desired && isBroker ? desired.exposures.flatMap(({ variant }) => variant ?? []) : [],
    image: imageOf(pod),
  };
}

export function summarizeCluster(
  context: ApplyContext,
  observation: KafkaClusterObservation,
  { phases, adminChanges, progress }: AppliedChanges,
): ClusterSummary {
  const { nodes } = observation;
  const wanted = nodes.filter(({ desired }) => desired);
  return {
    isReady: progress.type === 'Ready',
    readyNodes: wanted.filter(({ isUp }) => isUp).length,
    wantedNodes: wanted.length,
    isServing: isServing(wanted),
    nodes: nodes
      .filter(({ id }) => phases.has(id))
      .map((node) => summarizeNode(node, adminChanges?.brokers.get(node.id))),
    listeners: summarizeListeners(context, observation),
  };
}
