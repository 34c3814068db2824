import { ready, reconciling, timestamp, type Readiness } from '../../../schema/conditions.ts';
import type { Finding } from '../../../schema/finding.ts';
import { warning } from '../../../schema/spec-findings.ts';
import type { EventInput } from '../../../runtime/status/events.ts';
import type { ClusterStatus, KafkaCluster, NodeStatus } from '../model/cluster.ts';
import { NODE_ADDRESS } from '../model/launch.ts';
import { controllerListener, externalListeners, ingressOf } from '../model/listeners.ts';
import { allBrokerName, headlessName, nodeIdOf, serviceHost } from '../model/names.ts';
import { imageOf, podProblem } from '../model/pod.ts';
import { addressesOf, bootstrapAddresses, formatAddress, type ServiceFinder } from '../render/addresses.ts';
import { laggards } from './availability.ts';
import { wayOutOf } from './expiry.ts';
import type { Inventory } from './inventory.ts';
import type { Member } from './members.ts';
import { addressIn, hasRack, placementIn } from './placement.ts';
import type { Roll } from './roll.ts';
import type { Scaling } from './scaling.ts';
import type { Tuned } from './tuning.ts';
import type { View } from './view.ts';

type Entries = { name: string; address: string }[];

export function listenerStatuses(
  cluster: KafkaCluster,
  members: Member[],
  find: ServiceFinder,
): ClusterStatus['listenerStatuses'] {
  const { spec } = cluster;
  const nodes = members.flatMap(({ node }) => node ?? []);
  const brokers = members.map(({ id, node, pod }) => ({
    id,
    pod,
    addresses: node && addressesOf(cluster, node, find),
  }));
  const brokersOn = (listener: string): Entries =>
    brokers.flatMap(({ id, pod, addresses }) => {
      const { host: given, port = 0 } = addresses?.[listener] ?? {};
      const host = given === NODE_ADDRESS ? addressIn(placementIn(pod)) : given;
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
    const bootstraps = [...bootstrapAddresses(cluster, listener, nodes, find)];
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
  member: Member,
  scaling: Scaling,
  tuned: Tuned | undefined,
): NodeStatus {
  const { id, node, pod, launch, status, isBroker, isOutdated } = member;
  const image = imageOf(pod) ?? status.image;
  const configs =
    node && isBroker
      ? externalListeners(spec).flatMap((listener) => ingressOf(spec, listener, node.config).name ?? [])
      : [];
  const tuning = tuned?.isInSync
    ? 'PerBrokerConfigInSync'
    : tuned?.refusal
      ? 'PerBrokerConfigError'
      : 'PerBrokerConfigOutOfSync';
  return {
    provenRevision: status.provenRevision,
    dynamicKeys: tuned ? tuned.keys : status.dynamicKeys,
    configurationState: isOutdated || !pod ? 'ConfigOutOfSync' : 'ConfigInSync',
    perBrokerConfigurationState: tuned
      ? tuning
      : (status.perBrokerConfigurationState ?? 'PerBrokerConfigInSync'),
    rackAwarenessState:
      launch?.placement?.rackLabels && (hasRack(placementIn(pod)) ? 'Configured' : 'WaitingForRackAwareness'),
    gracefulActionState: { cruiseControlState: scaling.phases.get(id) },
    externalListenerConfigNames: configs.length > 0 ? configs : undefined,
    image,
    version: /:(?:2\.1\d-)?(\d+\.\d+\.\d+)[^:/]*(@.*)?$/.exec(image ?? '')?.[1],
  };
}

export function rackWarnings(members: Member[]): Finding[] {
  const ids = members
    .filter(
      ({ launch, pod }) => launch?.placement?.rackLabels && placementIn(pod) && !hasRack(placementIn(pod)),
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

interface Situation {
  members: Member[];
  inventory: Inventory;
  /** The Services, claims and certificates are in place. */
  isGrounded: boolean;
  view: View | undefined;
  /** Why there is no view. */
  silence: string | undefined;
  roll: Roll;
  scaling: Scaling;
  /** Any other work under way. */
  chore: Readiness | undefined;
}

function waitingForPods({ members, inventory, isGrounded }: Situation): Readiness | undefined {
  const down = members.filter(({ node, isUp }) => node && !isUp);
  const stranger = inventory.strangers.find((pod) => down.some(({ id }) => id === nodeIdOf(pod)));
  if (stranger)
    return reconciling(
      'WaitingForPods',
      `Pod ${stranger.metadata.name} belongs to something else, and must go first`,
    );
  if (!isGrounded) return reconciling('WaitingForPods', 'The children of an earlier resource must go first');
  const unaddressed = members.find(({ node, wanted }) => node && !wanted);
  if (unaddressed)
    return reconciling(
      'WaitingForAddress',
      `A Service of broker ${unaddressed.id} has no load balancer address yet`,
    );
  return down.length > 0
    ? reconciling('WaitingForPods', `Waiting for node ${down.map(({ id }) => id).join(', ')} to be ready`)
    : undefined;
}

export function readinessOf(situation: Situation): Readiness {
  const { members, view, silence, roll, scaling, chore } = situation;
  const left = members.filter(({ isOutdated }) => isOutdated).length;
  const problem = members.map(({ node, pod }) => node && podProblem(pod)).find(Boolean);
  if (problem) return reconciling('PodTrouble', left > 0 ? `The roll is halted by ${problem}` : problem);
  if (roll.restart.length > 0)
    return reconciling(
      'Rolling',
      `Restarting node ${roll.restart.map(({ id }) => id).join(', ')}; ${left} to go`,
    );
  if (roll.waitingFor)
    return reconciling(
      'Rolling',
      `${roll.waitingFor}${silence ? ` (${silence})` : ''}; ${left} to go${wayOutOf(silence)}`,
    );
  const waiting = waitingForPods(situation);
  if (waiting) return waiting;
  if (!view) return reconciling('KafkaUnreachable', `The admin API does not answer: ${silence}`);
  const brokers = members.filter(({ isBroker }) => isBroker).length;
  return (
    scaling.readiness ??
    chore ??
    ready('ClusterRunning', `Kafka is serving with ${brokers} broker${brokers === 1 ? '' : 's'}`)
  );
}

/** A roll ends when its last node has caught up. At other times a follower that lags is for metrics to tell. */
export function catchingUp(
  { status }: KafkaCluster,
  members: Member[],
  view: View | undefined,
): Readiness | undefined {
  const behind = view && status?.state === 'ClusterRollingUpgrading' ? laggards(view) : undefined;
  const member = members.find(({ id, node }) => node && behind?.has(id));
  return member && reconciling('Rolling', `Node ${member.id} is catching up`);
}

export function isServing(members: Pick<Member, 'isBroker' | 'isController' | 'isUp'>[]): boolean {
  const shareUp = (some: typeof members): number => some.filter(({ isUp }) => isUp).length / some.length;
  const controllers = members.filter(({ isController }) => isController);
  return (
    shareUp(members.filter(({ isBroker }) => isBroker)) >= 0.5 &&
    (controllers.length === 0 || shareUp(controllers) > 0.5)
  );
}

export function summaryOf(
  { status }: KafkaCluster,
  members: Member[],
  readiness: Readiness,
  now: number,
): ClusterStatus {
  const wasRolling = status?.state === 'ClusterRollingUpgrading';
  const isRolling =
    members.some(({ isOutdated }) => isOutdated) ||
    (wasRolling &&
      ['Rolling', 'WaitingForPods', 'PodTrouble', 'KafkaUnreachable'].includes(readiness.reason));
  const wanted = members.filter(({ node }) => node);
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

export function eventsFor({ restart }: Roll, { unregister }: Scaling): EventInput[] {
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
