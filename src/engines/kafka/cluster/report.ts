import { ready, reconciling, timestamp, type Readiness } from '../../../schema/conditions.ts';
import type { Finding } from '../../../schema/finding.ts';
import { warning } from '../../../schema/spec-findings.ts';
import type { EventInput } from '../../../runtime/status/events.ts';
import type { ClusterStatus, KafkaCluster, NodeStatus } from '../model/cluster.ts';
import { NODE_ADDRESS } from '../model/node-revision.ts';
import { controllerListener, externalListeners, resolveIngress } from '../model/listeners.ts';
import { allBrokerName, headlessName, nodeIdOf, serviceHost } from '../model/names.ts';
import { imageOf, podProblem } from '../model/pod.ts';
import {
  resolveAddresses,
  bootstrapAddresses,
  formatAddress,
  type ServiceFinder,
} from '../render/addresses.ts';
import { outOfSyncNodes } from './availability.ts';
import { expiredCertificateAdvice } from './expiry.ts';
import type { KafkaChildren } from './children.ts';
import type { NodeObservation } from './node-observation.ts';
import { addressIn, hasRack, topologyConfigOf } from './node-topology.ts';
import type { RollPlan } from './roll.ts';
import type { ScalingPlan } from './scaling.ts';
import type { DynamicConfigResult } from './dynamic-config.ts';
import type { KafkaMetadata } from './kafka-metadata.ts';

type Entries = { name: string; address: string }[];

export function listenerStatuses(
  cluster: KafkaCluster,
  nodes: NodeObservation[],
  find: ServiceFinder,
): ClusterStatus['listenerStatuses'] {
  const { spec } = cluster;
  const desiredNodes = nodes.flatMap(({ desired }) => desired ?? []);
  const brokers = nodes.map(({ id, desired, pod }) => ({
    id,
    pod,
    addresses: desired && resolveAddresses(cluster, desired, find),
  }));
  const brokersOn = (listener: string): Entries =>
    brokers.flatMap(({ id, pod, addresses }) => {
      const { host: given, port = 0 } = addresses?.[listener] ?? {};
      const host = given === NODE_ADDRESS ? addressIn(topologyConfigOf(pod)) : given;
      return host ? [{ name: `broker-${id}`, address: formatAddress({ host, port }) }] : [];
    });
  const [name, service] = spec.headlessServiceEnabled
    ? ['headless', headlessName(cluster)]
    : ['any-broker', allBrokerName(cluster)];
  const internal = spec.listenersConfig.internalListeners
    .filter((listener) => listener !== controllerListener(spec))
    .map((listener): [string, Entries] => [
      listener.name,
      [
        { name, address: `${serviceHost(cluster, service)}:${listener.containerPort}` },
        ...brokersOn(listener.name),
      ],
    ]);
  const external = externalListeners(spec).map((listener): [string, Entries] => {
    const bootstraps = [...bootstrapAddresses(cluster, listener, desiredNodes, find)];
    return [
      listener.name,
      [
        ...bootstraps.map(([each, address]) => ({ name: each, address: formatAddress(address) })),
        ...brokersOn(listener.name),
      ],
    ];
  });
  return {
    internalListeners: Object.fromEntries(internal),
    externalListeners: external.length > 0 ? Object.fromEntries(external) : undefined,
  };
}

export function nodeStatusOf(
  { spec }: KafkaCluster,
  node: NodeObservation,
  scaling: ScalingPlan,
  applied: DynamicConfigResult | undefined,
): NodeStatus {
  const { id, desired, pod, pinned, status, isBroker, isOutdated } = node;
  const image = imageOf(pod) ?? status.image;
  const configs =
    desired && isBroker
      ? externalListeners(spec).flatMap(
          (listener) => resolveIngress(spec, listener, desired.config).name ?? [],
        )
      : [];
  const tuning = applied?.isInSync
    ? 'PerBrokerConfigInSync'
    : applied?.refusal
      ? 'PerBrokerConfigError'
      : 'PerBrokerConfigOutOfSync';
  return {
    provenRevision: status.provenRevision,
    dynamicKeys: applied ? applied.keys : status.dynamicKeys,
    configurationState: isOutdated || !pod ? 'ConfigOutOfSync' : 'ConfigInSync',
    perBrokerConfigurationState: applied
      ? tuning
      : (status.perBrokerConfigurationState ?? 'PerBrokerConfigInSync'),
    rackAwarenessState:
      pinned?.placement?.rackLabels &&
      (hasRack(topologyConfigOf(pod)) ? 'Configured' : 'WaitingForRackAwareness'),
    gracefulActionState: { cruiseControlState: scaling.phases.get(id) },
    externalListenerConfigNames: configs.length > 0 ? configs : undefined,
    image,
    version: /:(?:2\.1\d-)?(\d+\.\d+\.\d+)[^:/]*(@.*)?$/.exec(image ?? '')?.[1],
  };
}

export function rackWarnings(nodes: NodeObservation[]): Finding[] {
  const ids = nodes
    .filter(
      ({ pinned, pod }) =>
        pinned?.placement?.rackLabels && topologyConfigOf(pod) && !hasRack(topologyConfigOf(pod)),
    )
    .map(({ id }) => id);
  return ids.length > 0
    ? [
        warning(
          ['rackAwareness', 'labels'],
          `the nodes of brokers ${ids.join(', ')} have none of these labels, so they have no rack`,
        ),
      ]
    : [];
}

interface ReadinessInput {
  nodes: NodeObservation[];
  children: KafkaChildren;
  /** The Services, claims and certificates are in place. */
  hasPrerequisites: boolean;
  kafka: KafkaMetadata | undefined;
  /** Why there is no view. */
  adminError: string | undefined;
  roll: RollPlan;
  scaling: ScalingPlan;
  /** Any other work under way. */
  pendingWork: Readiness | undefined;
}

function waitingForPods({ nodes, children, hasPrerequisites }: ReadinessInput): Readiness | undefined {
  const down = nodes.filter(({ desired, isUp }) => desired && !isUp);
  const foreignPod = children.foreignPods.find((pod) => down.some(({ id }) => id === nodeIdOf(pod)));
  if (foreignPod)
    return reconciling(
      'WaitingForPods',
      `Pod ${foreignPod.metadata.name} belongs to something else, and must go first`,
    );
  if (!hasPrerequisites)
    return reconciling('WaitingForPods', 'The children of an earlier resource must go first');
  const unaddressed = nodes.find(({ desired, wanted }) => desired && !wanted);
  if (unaddressed)
    return reconciling(
      'WaitingForAddress',
      `A Service of broker ${unaddressed.id} has no load balancer address yet`,
    );
  return down.length > 0
    ? reconciling('WaitingForPods', `Waiting for node ${down.map(({ id }) => id).join(', ')} to be ready`)
    : undefined;
}

export function readinessOf(input: ReadinessInput): Readiness {
  const { nodes, kafka, adminError, roll, scaling, pendingWork } = input;
  const left = nodes.filter(({ isOutdated }) => isOutdated).length;
  const problem = nodes.map(({ desired, pod }) => desired && podProblem(pod)).find(Boolean);
  if (problem) return reconciling('PodTrouble', left > 0 ? `The roll is halted by ${problem}` : problem);
  if (roll.restart.length > 0)
    return reconciling(
      'Rolling',
      `Restarting node ${roll.restart.map(({ id }) => id).join(', ')}; ${left} to go`,
    );
  if (roll.waitingFor)
    return reconciling(
      'Rolling',
      `${roll.waitingFor}${adminError ? ` (${adminError})` : ''}; ${left} to go${expiredCertificateAdvice(adminError)}`,
    );
  const waiting = waitingForPods(input);
  if (waiting) return waiting;
  if (!kafka) return reconciling('KafkaUnreachable', `The admin API does not answer: ${adminError}`);
  const brokers = nodes.filter(({ isBroker }) => isBroker).length;
  return (
    scaling.readiness ??
    pendingWork ??
    ready('ClusterRunning', `Kafka is serving with ${brokers} broker${brokers === 1 ? '' : 's'}`)
  );
}

/** A roll ends when its last node has caught up. At other times a follower that lags is for metrics to tell. */
export function catchingUp(
  { status }: KafkaCluster,
  nodes: NodeObservation[],
  kafka: KafkaMetadata | undefined,
): Readiness | undefined {
  const behind = kafka && status?.state === 'ClusterRollingUpgrading' ? outOfSyncNodes(kafka) : undefined;
  const node = nodes.find(({ id, desired }) => desired && behind?.has(id));
  return node && reconciling('Rolling', `Node ${node.id} is catching up`);
}

export function isServing(nodes: Pick<NodeObservation, 'isBroker' | 'isController' | 'isUp'>[]): boolean {
  const shareUp = (some: typeof nodes): number => some.filter(({ isUp }) => isUp).length / some.length;
  const controllers = nodes.filter(({ isController }) => isController);
  return (
    shareUp(nodes.filter(({ isBroker }) => isBroker)) >= 0.5 &&
    (controllers.length === 0 || shareUp(controllers) > 0.5)
  );
}

export function summaryOf(
  { status }: KafkaCluster,
  nodes: NodeObservation[],
  readiness: Readiness,
  now: number,
): ClusterStatus {
  const wasRolling = status?.state === 'ClusterRollingUpgrading';
  const isRolling =
    nodes.some(({ isOutdated }) => isOutdated) ||
    (wasRolling &&
      ['Rolling', 'WaitingForPods', 'PodTrouble', 'KafkaUnreachable'].includes(readiness.reason));
  const wanted = nodes.filter(({ desired }) => desired);
  const lastSuccess =
    wasRolling && !isRolling
      ? timestamp(now).replace('T', ' ').slice(0, -1)
      : status?.rollingUpgradeStatus?.lastSuccess;
  return {
    state: isRolling
      ? 'ClusterRollingUpgrading'
      : readiness.type === 'Ready'
        ? 'ClusterRunning'
        : 'ClusterReconciling',
    alertCount: 0,
    rollingUpgradeStatus: { lastSuccess: lastSuccess ?? '', errorCount: 0 },
    readyNodes: `${wanted.filter(({ isUp }) => isUp).length}/${wanted.length}`,
    serving: isServing(wanted),
  };
}

export function eventsFor({ restart }: RollPlan, { unregister }: ScalingPlan): EventInput[] {
  return [
    ...restart.map(({ id }): EventInput => ({
      type: 'Normal',
      reason: 'Restarting',
      message: `Restarting node ${id}`,
    })),
    ...unregister.map((id): EventInput => ({
      type: 'Normal',
      reason: 'Drained',
      message: `Broker ${id} holds no replicas, and is being removed`,
    })),
  ];
}
