import { reconciling, stalled, type Verdict } from '../../api/conditions.ts';
import { messageOf } from '../../kube/errors.ts';
import { isSuspendedIn, targetsOf, type Binding, type EvictionTask } from '../model/binding.ts';
import { purgeOf } from '../model/placement.ts';
import { appliedConditionOf, type Work } from '../model/work.ts';
import { graceEndOf } from '../scheduling/eviction.ts';
import { wouldRunTwice } from '../scheduling/schedule.ts';
import { dispatchOf, renderWork } from './render.ts';
import { finishedClusters, hasEnded, isApplied, memberOf, type Sighting } from './sighting.ts';

export interface WorkPlan {
  /** By cluster. */
  save: Map<string, Work>;
  remove: Work[];
  /** By cluster: why it does not get the present template. */
  problems: Map<string, Verdict>;
}

const isDirect = ({ purgeMode }: EvictionTask): boolean => purgeOf(purgeMode) === 'Directly';

function renderTargets(sighting: Sighting, binding: Binding): WorkPlan {
  const plan: WorkPlan = { save: new Map(), remove: [], problems: new Map() };
  const finished = finishedClusters(sighting);
  for (const target of targetsOf(binding.spec)) {
    const { name } = target;
    const old = sighting.works.get(name);
    const cluster = memberOf(sighting, name)?.cluster;
    if (finished.has(name) || (!old && hasEnded(sighting))) {
      if (old && !old.metadata.deletionTimestamp)
        plan.save.set(name, { ...old, spec: { ...old.spec, ...dispatchOf(binding.spec, name) } });
    } else if (!cluster || cluster.metadata.deletionTimestamp) {
      plan.problems.set(
        name,
        stalled('NotAMember', 'It is not in the fleet any more; join it again, or widen the placement'),
      );
    } else if (old?.metadata.deletionTimestamp) {
      plan.problems.set(name, reconciling('RemovingOldCopy', 'An earlier Work is still being deleted'));
    } else {
      try {
        plan.save.set(name, renderWork(sighting, binding, target, cluster));
      } catch (error) {
        plan.problems.set(name, stalled('OverrideFailed', messageOf(error)));
      }
    }
  }
  return plan;
}

/** Whether the target has a copy, or would get one if its Work were written now. */
function isDestination(name: string, sighting: Sighting, { spec }: Binding, { save }: WorkPlan): boolean {
  const work = sighting.works.get(name);
  if (work && !work.metadata.deletionTimestamp && isApplied(work)) return true;
  return save.has(name) && memberOf(sighting, name)?.isReady === true && !isSuspendedIn(spec, name);
}

/** What becomes of the Work in a cluster that is no target, and whether its successor waits for it. */
function departureOf(
  name: string,
  work: Work,
  task: EvictionTask | undefined,
  sighting: Sighting,
): { fate: 'freeze' | 'keep' | 'remove'; mustGoFirst: boolean; isSilent: boolean } {
  const { isSingle, interpreter, now } = sighting;
  const member = memberOf(sighting, name);
  const isStaying = member !== undefined && !member.cluster.metadata.deletionTimestamp;
  const isSilent = isStaying && !member.isReady;
  const mustGoFirst = isSingle || (task !== undefined && isDirect(task) && now < graceEndOf(task));
  // It may finish unseen. Suspending the Work gives it a generation that only a new report can be about.
  const isUnheard = isSilent || (isStaying && work.spec.suspendDispatching && !appliedConditionOf(work));
  if (mustGoFirst && isUnheard && interpreter.isFinished) return { fate: 'freeze', mustGoFirst, isSilent };
  // A deletion cannot be taken back, so a silent member keeps its Work while the eviction may be called off.
  const isKept = task && (isDirect(task) ? isSilent && mustGoFirst : isStaying || task.suppressDeletion);
  return { fate: isKept ? 'keep' : 'remove', mustGoFirst, isSilent };
}

/** Which Works to write and which to delete. Works that must not overlap with new ones go first, in a pass of their own. */
export function planWorks(sighting: Sighting, binding: Binding): WorkPlan {
  const { works, isSingle } = sighting;
  const { spec } = binding;
  const targets = targetsOf(spec).map(({ name }) => name);
  if (isSingle && targets.length > 1) {
    const { reason, message } = wouldRunTwice(spec, targets);
    return {
      save: new Map(),
      remove: [],
      problems: new Map(targets.map((name) => [name, stalled(reason, message)])),
    };
  }

  const plan = renderTargets(sighting, binding);
  const hasDestination =
    targets.length === 0
      ? !spec.placement
      : targets.some((name) => isDestination(name, sighting, binding, plan));
  const awaited: string[] = [];
  const frozen = new Map<string, Work>();
  for (const [name, work] of works) {
    if (targets.includes(name)) continue;
    const task = spec.gracefulEvictionTasks?.find(({ fromCluster }) => fromCluster === name);
    const { fate, mustGoFirst, isSilent } = departureOf(name, work, task, sighting);
    if (mustGoFirst) awaited.push(isSilent ? `${name}, which is unreachable,` : name);
    if (work.metadata.deletionTimestamp) continue;
    if (fate === 'freeze') frozen.set(name, { ...work, spec: { ...work.spec, suspendDispatching: true } });
    if (fate === 'remove' && hasDestination) plan.remove.push(work);
  }
  if (awaited.length === 0) return plan;

  const remedy = isSingle ? '. If a member is lost for good, "spillway unjoin --force" says so' : '';
  // With no destination, the old copy is not what holds the move up.
  for (const name of hasDestination ? [...plan.save.keys(), ...frozen.keys()] : [])
    plan.problems.set(
      name,
      reconciling('RemovingOldCopy', `The copy in ${awaited.join(' and ')} must go first${remedy}`),
    );
  return { ...plan, save: frozen };
}
