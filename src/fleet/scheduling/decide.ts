// The scheduler's entry point: it reviews evictions, schedules again if there is cause, and starts new evictions.
import { sameJson } from '../../schema/json.ts';
import type { BindingSpec } from '../model/binding.ts';
import type { Placement } from '../model/placement.ts';
import { reviewTasks, startEvictions, type SchedulingInput, type EvictionPlan } from './eviction.ts';
import { scheduleKeepingData, wouldLoseData } from './keep-data.ts';
import { isDivided, type ScheduleError } from './schedule.ts';
import { sumOf } from './spread.ts';

export interface SchedulingPlan extends EvictionPlan {
  /** Why the last result stands, though a new one is needed. */
  scheduleError?: ScheduleError;
  /** The clusters are those from before an eviction, and the placement has not been applied to them. */
  isUnchecked?: boolean;
}

/** Divided replicas stay put without a cause. Whole copies follow the members as they come and go. */
function needsNewMembers({ spec, members, isFresh }: SchedulingInput, appliedPlacement: unknown): boolean {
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

/** Whether whole copies are now to be divided. That takes replicas from every member, and must not pass for scaling down. */
function isNewlyDivided({ spec }: SchedulingInput, appliedPlacement: unknown): boolean {
  const wasWhole =
    Boolean(appliedPlacement) && !isDivided({ ...spec, placement: appliedPlacement as Placement });
  return wasWhole && isDivided(spec) && (spec.clusters?.length ?? 0) > 1;
}

function reschedule(
  input: SchedulingInput,
  appliedPlacement: unknown,
): { input: SchedulingInput; scheduleError?: ScheduleError } {
  const { spec, pins } = input;
  if (pins?.size && isNewlyDivided(input, appliedPlacement) && placedReplicas(spec) > (spec.replicas ?? 0))
    return { input, scheduleError: wouldLoseData(input, [...pins.keys()]) };
  const result = scheduleKeepingData(input);
  if ('reason' in result) return { input, scheduleError: result };
  const { clusters, affinityName, held } = result;
  // Scaling asks for no particular shares, so it is not refused when replicas stay with their volumes.
  const isRefused = held.length > 0 && needsNewMembers(input, appliedPlacement);
  return {
    input: { ...input, affinityName, spec: { ...spec, clusters } },
    scheduleError: isRefused ? wouldLoseData(input, held) : undefined,
  };
}

/** A move is undone if the work finishes where it was before it has started anywhere else. */
function returnToFinished(input: SchedulingInput): SchedulingInput {
  const { spec, copies, finished } = input;
  const { clusters = [], gracefulEvictionTasks = [], replicas } = spec;
  const known = [
    ...clusters.map(({ name }) => name),
    ...gracefulEvictionTasks.map((task) => task.fromCluster),
  ];
  const left = [...copies.keys()].filter((name) => !known.includes(name)).sort();
  const hasStarted = clusters.some(({ name }) => finished.has(name) || copies.get(name)?.isApplied);
  if (isDivided(spec) || hasStarted || left.length === 0 || !left.every((name) => finished.has(name)))
    return input;
  return { ...input, spec: { ...spec, clusters: left.map((name) => ({ name, replicas })) } };
}

/** Where a binding with a placement belongs now. */
export function decide(before: SchedulingInput, appliedPlacement: unknown): SchedulingPlan {
  const reviewed = reviewTasks(before);
  const isCalledOff = reviewed.input.spec.clusters !== before.spec.clusters;
  let input = returnToFinished(reviewed.input);
  const { clusters = [], suspension } = input.spec;
  const hasEnded = clusters.length > 0 && clusters.every(({ name }) => input.finished.has(name));
  if (hasEnded || suspension?.scheduling)
    return { ...reviewed, input, isUnchecked: isCalledOff && !hasEnded };

  let scheduleError: ScheduleError | undefined;
  const isScaled = placedReplicas(input.spec) !== input.spec.replicas;
  // The placement may have changed since the eviction began.
  if (isCalledOff || isScaled || needsNewMembers(input, appliedPlacement))
    ({ input, scheduleError } = reschedule(input, appliedPlacement));
  const evicted = startEvictions(input);
  return {
    ...evicted,
    scheduleError:
      evicted.input === input || scheduleError?.reason === 'WouldLoseData' ? scheduleError : undefined,
    isUnchecked: isCalledOff && scheduleError !== undefined,
    events: [...reviewed.events, ...evicted.events],
    wakeAt: Math.min(reviewed.wakeAt, evicted.wakeAt),
  };
}
