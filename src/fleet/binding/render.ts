// The Work that carries a template to one cluster.
import type { Interpreted } from '../../contracts/interpreter.ts';
import { digest, toJson } from '../../schema/json.ts';
import { isTracking } from '../../schema/labels.ts';
import { isRecord, type Labels } from '../../schema/object.ts';
import { TENURE_ANNOTATION } from '../../contracts/handover.ts';
import {
  isSuspendedIn,
  targetsOf,
  wantsFailover,
  type Binding,
  type BindingSpec,
  type Target,
} from '../model/binding.ts';
import type { Cluster } from '../model/cluster.ts';
import { workKind } from '../model/kinds.ts';
import {
  bindingKeysOf,
  jsonIn,
  metadataClaimedBy,
  metadataNaming,
  labelsAndAnnotationsOf,
  without,
} from '../model/metadata.ts';
import {
  ANNOTATIONS,
  FINALIZERS,
  LABELS,
  namedAs,
  WORK_KEYS,
  workName,
  workNamespace,
} from '../model/names.ts';
import { purgeOf } from '../model/placement.ts';
import type { Work } from '../model/work.ts';
import { applyOverrides } from '../overrides/apply.ts';
import { isDivided } from '../scheduling/schedule.ts';
import { withFinalizers } from '../writes.ts';
import { countCompletions, jobSpecOf, completionsFor } from './completions.ts';
import type { BindingObservation } from './observation.ts';

const OPTIONAL_ANNOTATIONS = [
  ANNOTATIONS.appliedOverrides,
  ANNOTATIONS.appliedClusterOverrides,
  ANNOTATIONS.preservedLabels,
  ANNOTATIONS.abandoned,
];

/** The object without the fields that belong to one API server. It always has labels and annotations, for patches. */
function withoutServerFields({
  status,
  metadata,
  ...content
}: Interpreted): Interpreted & { metadata: { labels: Labels; annotations: Labels } } {
  const { labels, annotations } = metadataClaimedBy(undefined, metadata);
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

function applyReplicaShare(
  copy: Interpreted,
  target: Target,
  spec: BindingSpec,
  observation: BindingObservation,
): void {
  if (target.replicas === undefined || (spec.placement && !isDivided(spec))) return;
  observation.interpreter.setReplicas?.(copy, target.replicas);
  const [job, completions] = [jobSpecOf(copy), countCompletions(observation, spec)];
  if (job && completions) job.completions = completionsFor(target.name, completions, spec);
}

/** The labels that a failover carries over. They stay for the Work's life, so that no running copy is edited later. */
function preservedLabels(spec: BindingSpec, target: Target, old: Work | undefined): Labels | undefined {
  const task = spec.gracefulEvictionTasks?.at(-1);
  const isSuccessor =
    task &&
    targetsOf(spec).length <= 1 &&
    purgeOf(task.purgeMode) === 'Directly' &&
    !task.clustersBeforeFailover?.includes(target.name);
  const earlier = old && jsonIn(old.metadata, ANNOTATIONS.preservedLabels);
  return (isSuccessor && task.preservedLabelState) || (isRecord(earlier) ? (earlier as Labels) : undefined);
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
export function renderWork(
  observation: BindingObservation,
  binding: Binding,
  target: Target,
  cluster: Cluster,
): Work {
  const { template, interpreter, overrides, works } = observation;
  const { spec } = binding;
  const old = works.get(target.name);
  const overridden = structuredClone(withoutServerFields(template));
  applyReplicaShare(overridden, target, spec, observation);
  const record = applyOverrides(overridden, overrides, cluster);
  const manifest = withoutServerFields(overridden);
  interpreter.prune?.(manifest);
  if (wantsFailover(spec)) interpreter.handover?.adaptToFailover?.(manifest);

  const { uid = '', generation } = template.metadata;
  const preserved = preservedLabels(spec, target, old);
  const owner = metadataNaming(bindingKeysOf(binding), binding.metadata);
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
  const ownMetadata = labelsAndAnnotationsOf(metadata);
  // The id is derived, not random, so that a Work which is made again still recognises its object.
  const id = digest([owner.labels, target.name], 32).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  return {
    ...old,
    apiVersion: workKind.resource.apiVersion,
    kind: workKind.resource.kind,
    metadata: {
      ...metadata,
      labels: { [WORK_KEYS.id]: id, ...ownMetadata.labels, ...owner.labels },
      annotations: {
        ...without(ownMetadata.annotations, (key) => OPTIONAL_ANNOTATIONS.includes(key)),
        ...shared,
        ...record,
        ...(preserved && { [ANNOTATIONS.preservedLabels]: toJson(preserved) }),
      },
      finalizers: withFinalizers(metadata.finalizers, FINALIZERS.work),
    },
    spec: { workload: { manifests: [manifest] }, ...dispatchOf(spec, target.name) },
  };
}
