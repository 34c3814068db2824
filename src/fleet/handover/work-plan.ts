// The Works of a job that changes hands: the holder's, the standbys', and those of earlier holders.
import { reconciling, stalled, type Readiness } from '../../schema/conditions.ts';
import { describeFinding } from '../../schema/finding.ts';
import type { Interpreted, Interpreter } from '../../contracts/interpreter.ts';
import { toJson } from '../../schema/json.ts';
import { TENURE_ANNOTATION, type Tenure } from '../../contracts/handover.ts';
import { isApplied, type BindingObservation } from '../binding/observation.ts';
import { renderFor, type WorkPlan } from '../binding/targets.ts';
import { wantsFailover, type Binding, type BindingSpec } from '../model/binding.ts';
import { manifestsOf, type Work } from '../model/work.ts';
import { checkOf, isArriving, isLeaving, ledgerOf, roleOfHolder, tenureIn, type Ledger } from './ledger.ts';
import { checkEndOf, listStandbys } from './standbys.ts';

const REVIEW_MS = 5000;

/** Why this copy cannot have the failover that the policy asks for. */
export function whyNotFenceable(
  work: Work | undefined,
  spec: BindingSpec,
  { handover }: Interpreter,
): Readiness | undefined {
  const [manifest] = work && wantsFailover(spec) ? manifestsOf(work) : [];
  const fencingFindings = (manifest && handover?.checkFencing(manifest)) ?? [];
  if (fencingFindings.length === 0) return undefined;
  const lead =
    'The policy has failover, which this job cannot have. Remove that, and move it with "spillway move"; or else:';
  return stalled('FailoverUnsupported', [lead, ...fencingFindings.map(describeFinding)].join('\n'));
}

function withTenure(work: Work, tenure: Tenure, edit?: (copy: Interpreted) => void): Work {
  const manifests = structuredClone(manifestsOf(work));
  for (const copy of manifests) {
    copy.metadata.annotations = { ...copy.metadata.annotations, [TENURE_ANNOTATION]: toJson(tenure) };
    edit?.(copy);
  }
  const isKept =
    work.spec.preserveResourcesOnDeletion && tenure.role !== 'Standby' && tenure.role !== 'Retire';
  return {
    ...work,
    spec: { ...work.spec, workload: { manifests }, preserveResourcesOnDeletion: isKept ?? false },
  };
}

function planHolder(plan: WorkPlan, observation: BindingObservation, binding: Binding, ledger: Ledger): void {
  const { holder, epoch, lineage, handed, known } = ledger;
  // Even a member that is being unjoined gets the Work, when it must give the job up or take it back.
  const work = renderFor(
    observation,
    binding,
    { name: holder },
    isLeaving(ledger.move) || ledger.shunned !== undefined,
  );
  if (!work) return;
  if (!('metadata' in work)) return void plan.problems.set(holder, work);
  const blockedBy = whyNotFenceable(work, binding.spec, observation.interpreter);
  // Only a first placement is refused. A job that has been placed before goes on following its template.
  if (blockedBy && !observation.works.has(holder) && !known) return void plan.problems.set(holder, blockedBy);
  // A copy that is made again must know that the job has run. With epoch 0, a copy that exists ignores this.
  const handoverState = known?.hasRun ? { epoch: 0, ...handed, hasRun: true, used: known.used } : handed;
  const isFenced = (wantsFailover(binding.spec) && !blockedBy) || undefined;
  plan.save.set(
    holder,
    withTenure(work, { role: roleOfHolder(ledger), epoch, lineage, isFenced, legacy: handoverState }),
  );
}

/** Whether an earlier holder's copy may still be needed, to run on or to take the job back. */
function isFallback(name: string, { move }: Ledger): boolean {
  if (move?.type === 'Return' && isLeaving(move)) return name === move.to;
  return isArriving(move) || (move?.type === 'Planned' && move.stage === 'Restoring');
}

/** Plans the standbys' Works, and returns the clusters that are to have one. */
function planStandbys(
  plan: WorkPlan,
  observation: BindingObservation,
  binding: Binding,
  ledger: Ledger,
): string[] {
  const { works, interpreter } = observation;
  const { epoch, lineage, move, known, isFenced } = ledger;
  const asked = listStandbys(observation, binding, ledger)?.filter(({ unfitBecause }) => !unfitBecause) ?? [];
  const checks = new Map(asked.map(({ cluster, check }) => [cluster, check]));
  if (move?.stage === 'Checking') checks.set(move.to, checkOf(move));
  for (const [name, check] of checks) {
    if (works.has(name) && tenureIn(works.get(name))?.role !== 'Standby') {
      plan.problems.set(name, reconciling('RemovingOldCopy', 'An earlier copy must go first'));
      continue;
    }
    const work = renderFor(observation, binding, { name });
    const tenure = { role: 'Standby', epoch, lineage, isFenced, check, legacy: { run: known?.run } } as const;
    if (work && 'metadata' in work)
      plan.save.set(
        name,
        withTenure(work, tenure, (copy) => interpreter.handover?.holdBack(copy)),
      );
    else if (work) plan.problems.set(name, work);
  }

  return [...checks.keys(), ...(isLeaving(move) ? [move.to] : [])];
}

export function planHandover(observation: BindingObservation, binding: Binding, ledger: Ledger): WorkPlan {
  const { works, members } = observation;
  const { holder, epoch, lineage } = ledger;
  const plan: WorkPlan = { save: new Map(), remove: [], problems: new Map() };
  planHolder(plan, observation, binding, ledger);
  const standbys = planStandbys(plan, observation, binding, ledger);
  for (const [name, work] of works) {
    const { role } = tenureIn(work) ?? {};
    if (name === holder || work.metadata.deletionTimestamp) continue;
    if (role === 'Standby') {
      if (!standbys.includes(name)) plan.remove.push(work);
    } else if (role === 'Retire') {
      // A retired copy is deleted only once its member has the order, so that it takes no final savepoint.
      const isReady = members.some((member) => member.name === name && member.isReady);
      const isTold = isApplied(work) || work.status?.observedGeneration === work.metadata.generation;
      if (isReady && isTold) plan.remove.push(work);
    } else if (!isFallback(name, ledger))
      plan.save.set(name, withTenure(work, { role: 'Retire', epoch, lineage }));
  }
  return plan;
}

/** When to look again, though nothing has changed. */
export function handoverWakeAt(binding: Binding, now: number): number {
  const { move, shunned } = ledgerOf(binding) ?? {};
  if ((move && move.stage !== 'Done') || shunned) return now + REVIEW_MS;
  return checkEndOf(binding) > now ? checkEndOf(binding) : Infinity;
}

/** The holder's Work, told to run again, if its copy is to be left behind in the middle of a move. */
export function resumedWork(binding: Binding, works: ReadonlyMap<string, Work>): Work | undefined {
  const { holder = '', epoch = 0, move } = ledgerOf(binding) ?? {};
  const work = works.get(holder);
  const tenure = tenureIn(work);
  if (
    move?.stage !== 'Stopping' ||
    !tenure ||
    !work?.spec.preserveResourcesOnDeletion ||
    work.metadata.deletionTimestamp
  )
    return undefined;
  return withTenure(work, { ...tenure, role: 'Run', epoch: epoch + 1 });
}
