import { sameJson } from '../../schema/json.ts';
import type { BindingSpec } from '../model/binding.ts';
import type { Placement } from '../model/placement.ts';
import { reviewTasks, startEvictions, type Situation, type Step } from './eviction.ts';
import { scheduleKeepingData, wouldLoseData } from './keep-data.ts';
import { isDivided, type Refusal } from './schedule.ts';
import { sumOf } from './spread.ts';

export interface Decision extends Step {
  /** Why the last result stands, though a new one is needed. */
  refusal?: Refusal;
  /** The clusters are those from before an eviction, and the placement has not been applied to them. */
  isUnchecked?: boolean;
}

/** Divided replicas stay put without a cause. Whole copies follow the members as they come and go. */
function needsNewMembers({ spec, members, isFresh }: Situation, appliedPlacement: unknown): boolean {
  const { clusters = [], placement } = spec;
  const isMember = (name: string): boolean =>
    members.some((member) => member.name === name && !member.cluster.metadata.deletionTimestamp);
  return (
    !isDivided(spec) ||
    isFresh ||
    clusters.length === 0 ||
    !sameJson(placement, appliedPlacement) ||
    !clusters.every(({ name }) => isMember(name))
  );
}

const placedReplicas = ({ clusters = [] }: BindingSpec): number =>
  sumOf(clusters, (target) => target.replicas ?? 0);

/** Dividing what was copied whole takes replicas from every member. It would otherwise pass for scaling down. */
function isNewlyDivided({ spec }: Situation, appliedPlacement: unknown): boolean {
  const wasWhole =
    Boolean(appliedPlacement) && !isDivided({ ...spec, placement: appliedPlacement as Placement });
  return wasWhole && isDivided(spec) && (spec.clusters?.length ?? 0) > 1;
}

function reschedule(
  situation: Situation,
  appliedPlacement: unknown,
): { situation: Situation; refusal?: Refusal } {
  const { spec, pins } = situation;
  if (
    pins?.size &&
    isNewlyDivided(situation, appliedPlacement) &&
    placedReplicas(spec) > (spec.replicas ?? 0)
  )
    return { situation, refusal: wouldLoseData(situation, [...pins.keys()]) };
  const result = scheduleKeepingData(situation);
  if ('reason' in result) return { situation, refusal: result };
  const { clusters, affinityName, held } = result;
  // Scaling asks for no particular shares, so it is not refused when replicas stay with their volumes.
  const isRefused = held.length > 0 && needsNewMembers(situation, appliedPlacement);
  return {
    situation: { ...situation, affinityName, spec: { ...spec, clusters } },
    refusal: isRefused ? wouldLoseData(situation, held) : undefined,
  };
}

/** A move is undone if the work finishes where it was before it has started anywhere else. */
function returnToFinished(situation: Situation): Situation {
  const { spec, copies, finished } = situation;
  const { clusters = [], gracefulEvictionTasks = [], replicas } = spec;
  const known = [
    ...clusters.map(({ name }) => name),
    ...gracefulEvictionTasks.map((task) => task.fromCluster),
  ];
  const left = [...copies.keys()].filter((name) => !known.includes(name)).sort();
  const hasStarted = clusters.some(({ name }) => finished.has(name) || copies.get(name)?.isApplied);
  if (isDivided(spec) || hasStarted || left.length === 0 || !left.every((name) => finished.has(name)))
    return situation;
  return { ...situation, spec: { ...spec, clusters: left.map((name) => ({ name, replicas })) } };
}

/** Where a binding with a placement belongs now. */
export function decide(before: Situation, appliedPlacement: unknown): Decision {
  const reviewed = reviewTasks(before);
  const isCalledOff = reviewed.situation.spec.clusters !== before.spec.clusters;
  let situation = returnToFinished(reviewed.situation);
  const { clusters = [], suspension } = situation.spec;
  const hasEnded = clusters.length > 0 && clusters.every(({ name }) => situation.finished.has(name));
  if (hasEnded || suspension?.scheduling)
    return { ...reviewed, situation, isUnchecked: isCalledOff && !hasEnded };

  let refusal: Refusal | undefined;
  const isScaled = placedReplicas(situation.spec) !== situation.spec.replicas;
  // The placement may have changed since the eviction began.
  if (isCalledOff || isScaled || needsNewMembers(situation, appliedPlacement))
    ({ situation, refusal } = reschedule(situation, appliedPlacement));
  const evicted = startEvictions(situation);
  return {
    ...evicted,
    refusal: evicted.situation === situation || refusal?.reason === 'WouldLoseData' ? refusal : undefined,
    isUnchecked: isCalledOff && refusal !== undefined,
    events: [...reviewed.events, ...evicted.events],
    wakeAt: Math.min(reviewed.wakeAt, evicted.wakeAt),
  };
}
