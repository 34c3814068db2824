// A broker that has left the spec is drained, then unregistered, and only then deleted. A new one is given a
// share of the partitions. Each step is worked out afresh from what Kafka says.
import { reconciling, stalled, type Readiness } from '../../../schema/conditions.ts';
import { formatPath, type FieldPath } from '../../../schema/finding.ts';
import type { Replicas } from '../admin/types.ts';
import type { NodePhase } from '../model/state.ts';
import { replicationFactorOf } from './availability.ts';
import type { KafkaMetadata, PartitionMetadata } from './kafka-metadata.ts';
import type { NodeObservation } from './node-observation.ts';
import { planDrain, planRebalance, type Reassignment } from './reassignments.ts';

const PARTITIONS_AT_ONCE = 50;

export interface ScalingPlan {
  phases: Map<number, NodePhase>;
  moves: Reassignment[];
  /** Reassignments under way whose new replica is on a broker that is now leaving. */
  cancel: Replicas[];
  /** Whether replicas are moving or about to, so that brokers need their throttle. */
  isMoving: boolean;
  unregister: number[];
  /** Drained and unregistered: their pods and files may go. */
  remove: number[];
  /** Brokers that are unregistered but needed after all. They must restart, since a broker registers only as it starts. */
  revive: number[];
  readiness?: Readiness;
}

const phaseOf = ({ state }: NodeObservation): NodePhase | undefined => state.phase;
const held = ({ partitions }: KafkaMetadata, id: number): number =>
  partitions.filter(({ replicas }) => replicas.includes(id)).length;

function phaseOfStaying(node: NodeObservation, nodes: NodeObservation[]): NodePhase {
  const phase = phaseOf(node);
  if (phase === 'joining' || phase === 'active') return phase;
  const isEstablished = nodes.some((other) => other !== node && other.state.provenRevision);
  const isNew = phase === 'draining' || phase === 'unregistered' || (!phase && !node.pod);
  return node.isBroker && isEstablished && isNew ? 'joining' : 'active';
}

/**
 * A broker's metadata may still show a move that has ended, with its extra replica out of sync. Planning from
 * that would keep the extra one for good.
 */
function isSteady({ replicas, isr }: PartitionMetadata, leaving: number[]): boolean {
  return replicas.every((id) => isr.includes(id) || leaving.includes(id));
}

function refuseRemoval(
  { partitions }: KafkaMetadata,
  leaving: number[],
  staying: number,
  field: FieldPath,
): Readiness | undefined {
  const widest = partitions.find(
    (partition) =>
      isSteady(partition, leaving) &&
      replicationFactorOf(partition) > staying &&
      partition.replicas.some((id) => leaving.includes(id)),
  );
  if (!widest) return undefined;
  const problem = `topic ${widest.topic} has ${replicationFactorOf(widest)} replicas, and only ${staying} brokers would be left`;
  return stalled(
    'RemovalRefused',
    `${formatPath(field)}: ${problem}, so ${leaving.join(', ')} cannot go; restore or replace it`,
  );
}

function planDeparture(plan: ScalingPlan, node: NodeObservation, kafka: KafkaMetadata): void {
  const { id, isUp } = node;
  const wasUnregistered = phaseOf(node) === 'unregistered';
  // The broker's disks are counted too, since metadata leaves out topics that the operator may not see.
  const onDisk = kafka.logDirs.get(id)?.flatMap(({ replicas }) => replicas).length ?? 0;
  const left = held(kafka, id) || (wasUnregistered ? 0 : onDisk);
  plan.phases.set(id, left > 0 ? 'draining' : 'unregistered');
  if (left === 0) (wasUnregistered ? plan.remove : plan.unregister).push(id);
  else if (wasUnregistered && !isUp) plan.revive.push(id);
  plan.readiness ??= reconciling(
    'Draining',
    left > 0
      ? `Broker ${id} has ${left} replicas left to move`
      : `Broker ${id} is empty, and is being removed`,
  );
}

function planMoves(
  plan: ScalingPlan,
  kafka: KafkaMetadata,
  brokers: NodeObservation[],
  leaving: number[],
): void {
  const newcomers = brokers.map(({ id }) => id).filter((id) => plan.phases.get(id) === 'joining');
  if (leaving.length + newcomers.length === 0) return;
  const underWay = kafka.partitions.filter(({ adding }) => adding);
  plan.cancel = underWay
    .filter(({ adding }) => adding?.some((id) => leaving.includes(id)))
    .map((each) => ({ ...each, replicas: [] }));
  // Nothing is planned while a broker is down, since its rack would be passed over.
  const absent = brokers.find(({ isUp }) => !isUp);
  if (underWay.length === 0 && !absent) {
    const racks = new Map(brokers.map(({ id }) => [id, kafka.racks.get(id) ?? '']));
    const steady = kafka.partitions.filter((partition) => isSteady(partition, leaving));
    const isWhole = steady.length === kafka.partitions.length;
    plan.moves = planDrain(steady, racks, leaving, PARTITIONS_AT_ONCE);
    if (plan.moves.length === 0 && isWhole)
      plan.moves = planRebalance(kafka.partitions, racks, newcomers, PARTITIONS_AT_ONCE);
    if (plan.moves.length === 0 && isWhole) for (const id of newcomers) plan.phases.set(id, 'active');
  }
  plan.isMoving = underWay.length + plan.moves.length > 0;
  const offline = kafka.partitions.find(
    ({ leader, replicas }) => leader < 0 && replicas.some((id) => leaving.includes(id)),
  );
  if (offline && !plan.isMoving && plan.readiness)
    plan.readiness.message += `; partition ${offline.topic}-${offline.index} is offline, and cannot be copied`;
  const owed = newcomers.filter((id) => plan.phases.get(id) === 'joining').join(', ');
  if (owed)
    plan.readiness ??= reconciling(
      'Rebalancing',
      plan.isMoving
        ? `Moving replicas to broker ${owed}`
        : `Broker ${owed} gets its share once every replica is in sync`,
    );
}

/** `field` is the spec's list of nodes, which a refusal names. */
export function planScaling(
  nodes: NodeObservation[],
  kafka: KafkaMetadata | undefined,
  field: FieldPath,
): ScalingPlan {
  const staying = nodes.filter(({ desired }) => desired);
  const leaving = nodes.filter(({ desired }) => !desired);
  const phases = new Map(
    nodes.map((node) => [node.id, node.desired ? phaseOfStaying(node, nodes) : (phaseOf(node) ?? 'active')]),
  );
  const revive = staying.filter((node) => phaseOf(node) === 'unregistered').map(({ id }) => id);
  const plan: ScalingPlan = {
    phases,
    moves: [],
    cancel: [],
    isMoving: false,
    unregister: [],
    remove: [],
    revive,
  };
  if (!kafka) return plan;
  const brokers = staying.filter(({ isBroker }) => isBroker);
  const ids = leaving.map(({ id }) => id);
  plan.readiness = refuseRemoval(kafka, ids, brokers.length, field);
  if (plan.readiness) return plan;
  for (const node of leaving) planDeparture(plan, node, kafka);
  planMoves(plan, kafka, brokers, ids);
  return plan;
}
