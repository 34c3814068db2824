import { sameJson } from '../../api/json.ts';
import { reviewTasks, startEvictions, type Situation, type Step } from './eviction.ts';
import { isDivided, schedule, type Refusal } from './schedule.ts';
import { sumOf } from './spread.ts';

export interface Decision extends Step {
  /** Why the last result stands, though a new one is needed. */
  refusal?: Refusal;
}

/** Divided replicas stay put without a cause. Whole copies follow the members as they come and go. */
function needsSchedule({ spec, members, isFresh }: Situation, appliedPlacement: unknown): boolean {
  const { clusters = [], placement, replicas } = spec;
  const isMember = (name: string): boolean =>
    members.some((member) => member.name === name && !member.cluster.metadata.deletionTimestamp);
  return (
    !isDivided(spec) ||
    isFresh ||
    clusters.length === 0 ||
    !sameJson(placement, appliedPlacement) ||
    sumOf(clusters, (target) => target.replicas ?? 0) !== replicas ||
    !clusters.every(({ name }) => isMember(name))
  );
}

/** Where a binding with a placement belongs now. */
export function decide(before: Situation, appliedPlacement: unknown): Decision {
  const reviewed = reviewTasks(before);
  let { situation } = reviewed;
  const { clusters = [], suspension } = situation.spec;
  const hasEnded = clusters.length > 0 && clusters.every(({ name }) => situation.finished.has(name));
  if (hasEnded || suspension?.scheduling) return reviewed;

  let refusal: Refusal | undefined;
  if (needsSchedule(situation, appliedPlacement)) {
    const result = schedule(situation);
    if ('reason' in result) refusal = result;
    else
      situation = {
        ...situation,
        affinityName: result.affinityName,
        spec: { ...situation.spec, clusters: result.clusters },
      };
  }
  const evicted = startEvictions(situation);
  return {
    ...evicted,
    refusal: evicted.situation === situation ? refusal : undefined,
    notices: [...reviewed.notices, ...evicted.notices],
    wakeAt: Math.min(reviewed.wakeAt, evicted.wakeAt),
  };
}
