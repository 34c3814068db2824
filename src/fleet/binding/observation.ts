// What a binding's pass has read about a template, and the questions that its planners ask of that.
import type { Readiness } from '../../schema/conditions.ts';
import type { CopyHealth, Interpreted, Interpreter } from '../../contracts/interpreter.ts';
import type { Binding } from '../model/binding.ts';
import type { MemberView } from '../model/cluster.ts';
import type { OverridePolicy, PropagationPolicy } from '../model/policies.ts';
import { appliedConditionOf, copyStatusIn, staysFinished, type Work } from '../model/work.ts';
import type { Colocation } from './colocation.ts';
import type { Neighbours } from './neighbours.ts';

/** A binding that needs the template. */
export interface Parent {
  binding: Binding;
  /** The parent's targets, and the clusters that it has not left yet. */
  clusters: string[];
}

/** All that one pass knows about a template. */
export interface BindingObservation {
  template: Interpreted;
  interpreter: Interpreter;
  /** Whether the template must never run in two members at once. */
  isSingle: boolean;
  binding: Binding | undefined;
  policy: PropagationPolicy | undefined;
  /** Why the policy cannot take effect. */
  blockedBy: Readiness | undefined;
  overrides: OverridePolicy[];
  parents: Parent[];
  colocation?: Colocation;
  neighbours?: Neighbours;
  /** Why the hub may not use the template's namespace in this member. */
  namespaceConflictIn?: (cluster: string) => string | undefined;
  /** Turns a digest of secret values into one that cannot be tested without the hub's key. */
  keyedDigest?: (digest: string) => string;
  /** The template's Works by cluster, including those that are being deleted. */
  works: ReadonlyMap<string, Work>;
  members: MemberView[];
  now: number;
}

export const isApplied = (work: Work): boolean => appliedConditionOf(work)?.status === 'True';

/** A Work that is being deleted no longer counts, unless its copy has finished and so must not run again. */
export const isActive = (work: Work): boolean =>
  !work.metadata.deletionTimestamp || copyStatusIn(work)?.finishedGeneration !== undefined;

export const memberOf = ({ members }: BindingObservation, cluster: string): MemberView | undefined =>
  members.find(({ name }) => name === cluster);

/** A copy's health. It is Unknown while its member is not ready, since the last report may be out of date. */
export function healthIn(observation: BindingObservation, cluster: string): CopyHealth {
  const work = observation.works.get(cluster);
  return (
    (work && isApplied(work) && memberOf(observation, cluster)?.isReady && copyStatusIn(work)?.health) ||
    'Unknown'
  );
}

/** The clusters whose copy has run to its end. The binding's status remembers those whose Work has gone. */
export function finishedClusters({ template, interpreter, binding, works }: BindingObservation): Set<string> {
  const records = [
    ...(binding?.status?.aggregatedStatus ?? []).map((copy) => [copy.clusterName, copy] as const),
    ...[...works].map(([cluster, work]) => [cluster, copyStatusIn(work)] as const),
  ];
  const generation = template.metadata.generation ?? 0;
  return new Set(
    records
      .filter(([, record]) => staysFinished(record, generation, interpreter))
      .map(([cluster]) => cluster),
  );
}

/** Whether the template's status says that it has finished. That status outlives even its binding. */
export const hasEnded = ({ template, interpreter }: BindingObservation): boolean =>
  interpreter.isFinished?.(template) ?? false;
