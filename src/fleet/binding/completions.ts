// Divides a Job's completions. They cannot be changed once a Job exists, so a share stays with the member that got it.
import type { Interpreted } from '../../contracts/interpreter.ts';
import type { BatchJob } from '../interpreters/jobs.ts';
import { targetsOf, type BindingSpec } from '../model/binding.ts';
import { manifestsOf } from '../model/work.ts';
import { apportion } from '../scheduling/apportion.ts';
import { isDivided, type Completions } from '../scheduling/schedule.ts';
import { sumOf } from '../scheduling/spread.ts';
import type { BindingObservation } from './observation.ts';

export const jobSpecOf = (object: Interpreted | undefined): BatchJob['spec'] | undefined =>
  object?.apiVersion === 'batch/v1' && object.kind === 'Job' ? (object as BatchJob).spec : undefined;

/** Undefined unless the template is a divided Job that counts completions. */
export function countCompletions(
  { template, binding, works }: BindingObservation,
  spec: BindingSpec,
): Completions | undefined {
  const job = jobSpecOf(template);
  if (job?.completions === undefined || !isDivided(spec)) return undefined;
  const held = new Map<string, number>();
  for (const { clusterName, finishedGeneration, status } of binding?.status?.aggregatedStatus ?? [])
    if (finishedGeneration !== undefined)
      held.set(clusterName, (status as BatchJob['status'])?.succeeded ?? 0);
  for (const [cluster, work] of works) {
    const share = jobSpecOf(manifestsOf(work)[0])?.completions;
    if (share !== undefined && !work.metadata.deletionTimestamp) held.set(cluster, share);
  }
  return { total: job.completions, isIndexed: job.completionMode === 'Indexed', held };
}

/** One cluster's share. The completions that no target holds yet are divided among the targets that hold none. */
export function completionsFor(cluster: string, { total, held }: Completions, spec: BindingSpec): number {
  const targets = targetsOf(spec);
  const rest = Math.max(0, total - sumOf(targets, ({ name }) => held.get(name) ?? 0));
  // A Job that is held at no parallelism must not be given no completions, which would end it.
  const weighted = targets
    .filter(({ name }) => !held.has(name))
    .map(({ name, replicas = 0 }) => ({ name, weight: spec.replicas === 0 ? 1 : replicas }));
  return held.get(cluster) ?? apportion(rest, weighted, spec.resource.uid).get(cluster) ?? 0;
}
