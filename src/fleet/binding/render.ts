// The Work that carries a template to one cluster.
import type { Interpreted } from '../../contracts/interpreter.ts';
import { digest, toJson } from '../../schema/json.ts';
import { isTracking } from '../../schema/labels.ts';
import { isRecord, type Labels } from '../../schema/object.ts';
import { TENURE_ANNOTATION } from '../../contracts/handover.ts';
import { isSuspendedIn, targetsOf, type Binding, type BindingSpec, type Target } from '../model/binding.ts';
import type { Cluster } from '../model/cluster.ts';
import { workKind } from '../model/kinds.ts';
import { bindingMarksOf, jsonIn, tagsClaimedBy, tagsNaming, tagsOf, without } from '../model/marks.ts';
import {
  ANNOTATIONS,
  FINALIZERS,
  LABELS,
  namedAs,
  WORK_MARKS,
  workName,
  workNamespace,
} from '../model/names.ts';
import { purgeOf } from '../model/placement.ts';
import type { Work } from '../model/work.ts';
import { applyOverrides } from '../overrides/apply.ts';
import { isDivided } from '../scheduling/schedule.ts';
import { withFinalizers } from '../writes.ts';
import { completionsOf, jobSpecOf, shareOf } from './completions.ts';
import type { Sighting } from './sighting.ts';

const OPTIONAL_NOTES = [
  ANNOTATIONS.appliedOverrides,
  ANNOTATIONS.appliedClusterOverrides,
  ANNOTATIONS.preservedLabels,
  ANNOTATIONS.abandoned,
];

/** Everything but what one API server keeps for itself. Both maps are there, so that a patch can add to them. */
function portable({
  status,
  metadata,
  ...content
}: Interpreted): Interpreted & { metadata: { labels: Labels; annotations: Labels } } {
  const { labels, annotations } = tagsClaimedBy(undefined, metadata);
  return {
    ...content,
    metadata: {
      name: metadata.name,
      namespace: metadata.namespace,
      labels: without(labels, (key) => isTracking(key) || key === LABELS.encryptedValues),
      // A manifest that was read back from a member has its tenure, which only this hub may give.
      annotations: without(annotations, (key) => isTracking(key) || key === TENURE_ANNOTATION),
    },
  };
}

function revise(copy: Interpreted, target: Target, spec: BindingSpec, sighting: Sighting): void {
  if (target.replicas === undefined || (spec.placement && !isDivided(spec))) return;
  sighting.interpreter.setReplicas?.(copy, target.replicas);
  const [job, completions] = [jobSpecOf(copy), completionsOf(sighting, spec)];
  if (job && completions) job.completions = shareOf(target.name, completions, spec);
}

/** The labels stay for the life of the Work, so that the end of the task does not edit a running copy. */
function preservedLabels(spec: BindingSpec, target: Target, old: Work | undefined): Labels | undefined {
  const task = spec.gracefulEvictionTasks?.at(-1);
  const isHeir =
    task &&
    targetsOf(spec).length <= 1 &&
    purgeOf(task.purgeMode) === 'Directly' &&
    !task.clustersBeforeFailover?.includes(target.name);
  const earlier = old && jsonIn(old.metadata, ANNOTATIONS.preservedLabels);
  return (isHeir && task.preservedLabelState) || (isRecord(earlier) ? (earlier as Labels) : undefined);
}

function conflictModeOf({ metadata }: Interpreted, { conflictResolution }: BindingSpec): string {
  const own = metadata.annotations?.[ANNOTATIONS.conflictResolution];
  return own === 'overwrite' || own === 'abort' ? own : conflictResolution.toLowerCase();
}

export function dispatchOf(spec: BindingSpec, cluster: string): Omit<Work['spec'], 'workload'> {
  return {
    suspendDispatching: isSuspendedIn(spec, cluster),
    preserveResourcesOnDeletion: spec.preserveResourcesOnDeletion ?? false,
  };
}

/** Throws if an override fails. */
export function renderWork(sighting: Sighting, binding: Binding, target: Target, cluster: Cluster): Work {
  const { template, interpreter, overrides, works } = sighting;
  const { spec } = binding;
  const old = works.get(target.name);
  const draft = structuredClone(portable(template));
  revise(draft, target, spec, sighting);
  const record = applyOverrides(draft, overrides, cluster);
  const manifest = portable(draft);
  interpreter.prune?.(manifest);

  const { uid = '', generation } = template.metadata;
  const preserved = preservedLabels(spec, target, old);
  const owner = tagsNaming(bindingMarksOf(binding), binding.metadata);
  const shared = { ...owner.annotations, [ANNOTATIONS.conflictResolution]: conflictModeOf(manifest, spec) };
  Object.assign(manifest.metadata.labels, preserved, owner.labels);
  Object.assign(
    manifest.metadata.annotations,
    shared,
    { [ANNOTATIONS.templateUid]: uid },
    generation && { [ANNOTATIONS.templateGeneration]: String(generation) },
  );

  const metadata = old?.metadata ?? {
    name: workName(namedAs(template)),
    namespace: workNamespace(target.name),
  };
  const tags = tagsOf(metadata);
  // Derived, so that a Work which is made again knows its object.
  const id = digest([owner.labels, target.name], 32).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  return {
    ...old,
    apiVersion: workKind.resource.apiVersion,
    kind: workKind.resource.kind,
    metadata: {
      ...metadata,
      labels: { [WORK_MARKS.id]: id, ...tags.labels, ...owner.labels },
      annotations: {
        ...without(tags.annotations, (key) => OPTIONAL_NOTES.includes(key)),
        ...shared,
        ...record,
        ...(preserved && { [ANNOTATIONS.preservedLabels]: toJson(preserved) }),
      },
      finalizers: withFinalizers(metadata.finalizers, FINALIZERS.work),
    },
    spec: { workload: { manifests: [manifest] }, ...dispatchOf(spec, target.name) },
  };
}
