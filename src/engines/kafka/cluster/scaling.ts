// A broker that has left the spec is drained, then unregistered, and only then deleted. A new one is given a
// share of the partitions. Each step is worked out afresh from what Kafka says.
import { reconciling, stalled, type Readiness } from '../../../schema/conditions.ts';
import type { Replicas } from '../admin/types.ts';
import type { NodeStatus } from '../model/cluster.ts';
import { factorOf } from './availability.ts';
import type { Member } from './members.ts';
import { planDrain, planShare, type Move } from './moves.ts';
import type { PartitionView, View } from './view.ts';

const PARTITIONS_AT_ONCE = 50;

type Phase = NonNullable<NonNullable<NodeStatus['gracefulActionState']>['cruiseControlState']>;

export interface Scaling {
  phases: Map<number, Phase>;
  moves: Move[];
  /** Moves on to a broker that is now leaving. */
  cancel: Replicas[];
  /** Whether replicas are moving or about to, so that brokers need their throttle. */
  isMoving: boolean;
  unregister: number[];
  /** Drained and unregistered: their pods and files may go. */
  remove: number[];
  /** Unregistered, but needed after all. A broker registers only as it starts. */
  revive: number[];
  readiness?: Readiness;
}

const phaseOf = ({ status }: Member): Phase | undefined => status.gracefulActionState?.cruiseControlState;
const held = ({ partitions }: View, id: number): number =>
  partitions.filter(({ replicas }) => replicas.includes(id)).length;

function phaseOfStaying(member: Member, members: Member[]): Phase {
  const phase = phaseOf(member);
  if (phase === 'GracefulUpscaleRunning' || phase === 'GracefulUpscaleSucceeded') return phase;
  const isEstablished = members.some((other) => other !== member && other.status.provenRevision);
  const isNew = phase?.startsWith('GracefulDownscale') || (!phase && !member.pod);
  return member.isBroker && isEstablished && isNew ? 'GracefulUpscaleRunning' : 'GracefulUpscaleSucceeded';
}

/**
 * A broker's metadata may still show a move that has ended, with its extra replica out of sync. Planning from
 * that would keep the extra one for good.
 */
function isSteady({ replicas, isr }: PartitionView, leaving: number[]): boolean {
  return replicas.every((id) => isr.includes(id) || leaving.includes(id));
}

function refuseRemoval({ partitions }: View, leaving: number[], staying: number): Readiness | undefined {
  const widest = partitions.find(
    (partition) =>
      isSteady(partition, leaving) &&
      factorOf(partition) > staying &&
      partition.replicas.some((id) => leaving.includes(id)),
  );
  if (!widest) return undefined;
  const problem = `topic ${widest.topic} has ${factorOf(widest)} replicas, and only ${staying} brokers would be left`;
  return stalled(
    'RemovalRefused',
    `spec.brokers: ${problem}, so ${leaving.join(', ')} cannot go; restore or replace it`,
  );
}

function planDeparture(plan: Scaling, member: Member, view: View): void {
  const { id, isUp } = member;
  const wasUnregistered = phaseOf(member) === 'GracefulDownscaleSucceeded';
  // The broker's own word too, since metadata leaves out topics that the operator may not see.
  const onDisk = view.logDirs.get(id)?.flatMap(({ replicas }) => replicas).length ?? 0;
  const left = held(view, id) || (wasUnregistered ? 0 : onDisk);
  plan.phases.set(id, left > 0 ? 'GracefulDownscaleRunning' : 'GracefulDownscaleSucceeded');
  if (left === 0) (wasUnregistered ? plan.remove : plan.unregister).push(id);
  else if (wasUnregistered && !isUp) plan.revive.push(id);
  plan.readiness ??= reconciling(
    'Draining',
    left > 0
      ? `Broker ${id} has ${left} replicas left to move`
      : `Broker ${id} is empty, and is being removed`,
  );
}

function planMoves(plan: Scaling, view: View, brokers: Member[], leaving: number[]): void {
  const newcomers = brokers
    .map(({ id }) => id)
    .filter((id) => plan.phases.get(id) === 'GracefulUpscaleRunning');
  if (leaving.length + newcomers.length === 0) return;
  const underWay = view.partitions.filter(({ adding }) => adding);
  plan.cancel = underWay
    .filter(({ adding }) => adding?.some((id) => leaving.includes(id)))
    .map((each) => ({ ...each, replicas: [] }));
  // With a broker down, its rack would be passed over.
  const absent = brokers.find(({ isUp }) => !isUp);
  if (underWay.length === 0 && !absent) {
    const racks = new Map(brokers.map(({ id }) => [id, view.racks.get(id) ?? '']));
    const steady = view.partitions.filter((partition) => isSteady(partition, leaving));
    const isWhole = steady.length === view.partitions.length;
    plan.moves = planDrain(steady, racks, leaving, PARTITIONS_AT_ONCE);
    if (plan.moves.length === 0 && isWhole)
      plan.moves = planShare(view.partitions, racks, newcomers, PARTITIONS_AT_ONCE);
    if (plan.moves.length === 0 && isWhole)
      for (const id of newcomers) plan.phases.set(id, 'GracefulUpscaleSucceeded');
  }
  plan.isMoving = underWay.length + plan.moves.length > 0;
  const offline = view.partitions.find(
    ({ leader, replicas }) => leader < 0 && replicas.some((id) => leaving.includes(id)),
  );
  if (offline && !plan.isMoving && plan.readiness)
    plan.readiness.message += `; partition ${offline.topic}-${offline.index} is offline, and cannot be copied`;
  const owed = newcomers.filter((id) => plan.phases.get(id) === 'GracefulUpscaleRunning').join(', ');
  if (owed)
    plan.readiness ??= reconciling(
      'Rebalancing',
      plan.isMoving
        ? `Moving replicas to broker ${owed}`
        : `Broker ${owed} gets its share once every replica is in sync`,
    );
}

export function planScaling(members: Member[], view: View | undefined): Scaling {
  const staying = members.filter(({ node }) => node);
  const leaving = members.filter(({ node }) => !node);
  const phases = new Map(
    members.map((member) => [
      member.id,
      member.node ? phaseOfStaying(member, members) : (phaseOf(member) ?? 'GracefulUpscaleSucceeded'),
    ]),
  );
  const revive = staying
    .filter((member) => phaseOf(member) === 'GracefulDownscaleSucceeded')
    .map(({ id }) => id);
  const plan: Scaling = {
    phases,
    moves: [],
    cancel: [],
    isMoving: false,
    unregister: [],
    remove: [],
    revive,
  };
  if (!view) return plan;
  const brokers = staying.filter(({ isBroker }) => isBroker);
  const ids = leaving.map(({ id }) => id);
  plan.readiness = refuseRemoval(view, ids, brokers.length);
  if (plan.readiness) return plan;
  for (const member of leaving) planDeparture(plan, member, view);
  planMoves(plan, view, brokers, ids);
  return plan;
}
