// Plans which of a template's Works to write and to delete, and in what order.
import { reconciling, stalled } from '../../schema/conditions.ts';
import { governingLedgerOf } from '../handover/ledger.ts';
import { planHandover } from '../handover/work-plan.ts';
import { isSuspendedIn, targetsOf, type Binding, type EvictionTask } from '../model/binding.ts';
import { purgeOf } from '../model/placement.ts';
import { appliedConditionOf, type Work } from '../model/work.ts';
import { graceEndOf } from '../scheduling/eviction.ts';
import { wouldRunTwice } from '../scheduling/schedule.ts';
import { isApplied, memberOf, type BindingObservation } from './observation.ts';
import { renderFor, type WorkPlan } from './targets.ts';

const isDirect = ({ purgeMode }: EvictionTask): boolean => purgeOf(purgeMode) === 'Directly';

function hasCopyIn({ works }: BindingObservation, name: string): boolean {
  const work = works.get(name);
  return work !== undefined && !work.metadata.deletionTimestamp && isApplied(work);
}

function renderTargets(observation: BindingObservation, binding: Binding): WorkPlan {
  const plan: WorkPlan = { save: new Map(), remove: [], problems: new Map() };
  for (const target of targetsOf(binding.spec)) {
    const result = renderFor(observation, binding, target);
    if (result && 'metadata' in result) plan.save.set(target.name, result);
    else if (result) plan.problems.set(target.name, result);
    const conflict = observation.namespaceConflictIn?.(target.name);
    if (conflict && plan.save.has(target.name) && !hasCopyIn(observation, target.name))
      plan.problems.set(target.name, stalled('Conflict', conflict));
  }
  return plan;
}

/** Whether the target has a copy, or would get one if its Work were written now. */
function isDestination(
  name: string,
  observation: BindingObservation,
  { spec }: Binding,
  plan: WorkPlan,
): boolean {
  if (hasCopyIn(observation, name)) return true;
  return (
    plan.save.has(name) &&
    !plan.problems.has(name) &&
    memberOf(observation, name)?.isReady === true &&
    !isSuspendedIn(spec, name)
  );
}

/** What becomes of the Work in a cluster that is no target, and whether its successor waits for it. */
function planDeparture(
  name: string,
  work: Work,
  task: EvictionTask | undefined,
  observation: BindingObservation,
): { action: 'freeze' | 'keep' | 'remove'; mustGoFirst: boolean; isSilent: boolean } {
  const { isSingle, interpreter, now } = observation;
  const member = memberOf(observation, name);
  const isStaying = member !== undefined && !member.cluster.metadata.deletionTimestamp;
  const isSilent = isStaying && !member.isReady;
  const mustGoFirst = isSingle || (task !== undefined && isDirect(task) && now < graceEndOf(task));
  // A copy in a silent member may finish unseen. Suspending its Work raises the generation, which forces a new report.
  const isUnheard = isSilent || (isStaying && work.spec.suspendDispatching && !appliedConditionOf(work));
  if (mustGoFirst && isUnheard && interpreter.isFinished) return { action: 'freeze', mustGoFirst, isSilent };
  // A deletion cannot be taken back, so a silent member keeps its Work while the eviction may be called off.
  const isKept = task && (isDirect(task) ? isSilent && mustGoFirst : isStaying || task.suppressDeletion);
  return { action: isKept ? 'keep' : 'remove', mustGoFirst, isSilent };
}

/** Which Works to write and which to delete. Works that must not overlap with new ones go first, in a pass of their own. */
export function planWorks(observation: BindingObservation, binding: Binding): WorkPlan {
  const { works, isSingle } = observation;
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

  const ledger = governingLedgerOf(binding);
  if (ledger) return planHandover(observation, binding, ledger);

  const plan = renderTargets(observation, binding);
  const hasDestination =
    targets.length === 0
      ? !spec.placement
      : targets.some((name) => isDestination(name, observation, binding, plan));
  const awaited: string[] = [];
  const frozen = new Map<string, Work>();
  for (const [name, work] of works) {
    if (targets.includes(name)) continue;
    const task = spec.gracefulEvictionTasks?.find(({ fromCluster }) => fromCluster === name);
    const { action, mustGoFirst, isSilent } = planDeparture(name, work, task, observation);
    if (mustGoFirst) awaited.push(isSilent ? `${name}, which is unreachable,` : name);
    if (work.metadata.deletionTimestamp) continue;
    if (action === 'freeze') frozen.set(name, { ...work, spec: { ...work.spec, suspendDispatching: true } });
    if (action === 'remove' && hasDestination) plan.remove.push(work);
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
