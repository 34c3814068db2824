// A cluster's readiness, warnings and Events, from what a pass saw and decided.
import type { EventInput } from '../../../runtime/status/events.ts';
import { ready, reconciling, type Readiness } from '../../../schema/conditions.ts';
import { warningAt, type Finding } from '../../../schema/finding.ts';
import type { KafkaFields, KafkaClusterModel } from '../model/cluster.ts';
import { podProblem } from '../model/pod.ts';
import { outOfSyncNodes } from './availability.ts';
import { expiredCertificateAdvice } from './expiry.ts';
import type { KafkaMetadata } from './kafka-metadata.ts';
import type { NodeObservation } from './node-observation.ts';
import { hasRack, topologyConfigOf } from './node-topology.ts';
import type { KafkaClusterObservation } from './observe.ts';
import type { RollPlan } from './roll.ts';
import type { ScalingPlan } from './scaling.ts';

export function rackWarnings({ rackLabels }: KafkaFields, nodes: NodeObservation[]): Finding[] {
  const ids = nodes
    .filter(
      ({ pinned, pod }) =>
        pinned?.placement?.rackLabels && topologyConfigOf(pod) && !hasRack(topologyConfigOf(pod)),
    )
    .map(({ id }) => id);
  const message = `the nodes of brokers ${ids.join(', ')} have none of these labels, so they have no rack`;
  return ids.length > 0 ? [warningAt(rackLabels, message)] : [];
}

interface ReadinessInput extends KafkaClusterObservation {
  /** The Services, claims and certificates are in place. */
  hasPrerequisites: boolean;
  roll: RollPlan;
  scaling: ScalingPlan;
  /** Any other work under way. */
  pendingWork: Readiness | undefined;
}

function waitingForPods(
  { naming }: KafkaClusterModel,
  { nodes, children, hasPrerequisites }: ReadinessInput,
): Readiness | undefined {
  const down = nodes.filter(({ desired, isUp }) => desired && !isUp);
  const foreignPod = children.foreignPods.find((pod) => down.some(({ id }) => id === naming.nodeIdOf(pod)));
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

export function readinessOf(cluster: KafkaClusterModel, input: ReadinessInput): Readiness {
  const { nodes, kafka, adminError, roll, scaling, pendingWork } = input;
  const left = nodes.filter(({ isOutdated }) => isOutdated).length;
  const podIssue = nodes.map(({ desired, pod }) => desired && podProblem(pod)).find(Boolean);
  if (podIssue) return reconciling('PodTrouble', left > 0 ? `The roll is halted by ${podIssue}` : podIssue);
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
  const waiting = waitingForPods(cluster, input);
  if (waiting) return waiting;
  if (!kafka) return reconciling('KafkaUnreachable', `The admin API does not answer: ${adminError}`);
  const brokers = nodes.filter(({ isBroker }) => isBroker).length;
  return (
    scaling.readiness ??
    catchingUp(cluster, nodes, kafka) ??
    pendingWork ??
    ready('ClusterRunning', `Kafka is serving with ${brokers} broker${brokers === 1 ? '' : 's'}`)
  );
}

/** A roll ends when its last node has caught up. At other times a follower that lags is for metrics to tell. */
function catchingUp(
  { state }: KafkaClusterModel,
  nodes: NodeObservation[],
  kafka: KafkaMetadata,
): Readiness | undefined {
  const behind = state.isRolling ? outOfSyncNodes(kafka) : undefined;
  const node = nodes.find(({ id, desired }) => desired && behind?.has(id));
  return node && reconciling('Rolling', `Node ${node.id} is catching up`);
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
