// The binding that a template should have: its policy's fields, its size, its dependants and its schedule.
import type { Interpreted, PodSet } from '../../contracts/interpreter.ts';
import { digest, toJson } from '../../schema/json.ts';
import { controllerOf, type Labels } from '../../schema/object.ts';
import { referenceTo } from '../../runtime/children/ownership.ts';
import { withProtectionOf } from '../deletion-protection.ts';
import { holdsSecrets } from '../encryption/secret-paths.ts';
import { tenureIn } from '../handover/ledger.ts';
import type { Binding, BindingSpec } from '../model/binding.ts';
import { bindingKinds, kindForScope } from '../model/kinds.ts';
import { bindingKeysOf, jsonIn, permanentIdOf, metadataClaimedBy, without } from '../model/metadata.ts';
import {
  ANNOTATIONS,
  bindingName,
  compareText,
  dependedByLabel,
  FINALIZERS,
  LABELS,
  namedAs,
} from '../model/names.ts';
import { manifestsOf, templateGenerationOf } from '../model/work.ts';
import { quantitiesOf, requestsOf } from '../scheduling/capacity.ts';
import type { SchedulingPlan } from '../scheduling/decide.ts';
import { withFinalizers } from '../writes.ts';
import { isReference } from './dependants.ts';
import { findDataHolders } from './pins.ts';
import { finishedClusters, healthIn, type BindingObservation } from './observation.ts';
import { nextLedger, orNone, scheduleBinding, type Annotations } from './schedule-binding.ts';

export interface DesiredBinding {
  binding: Binding;
  /** Absent if nothing is scheduled: the clusters then follow from dependants, or were written by hand. */
  decision?: Omit<SchedulingPlan, 'input'>;
  /** The template stays in a member for another workload's sake. That one's changes do not wake it, so it is polled. */
  isKept?: boolean;
}

const isDependedBy = (label: string): boolean => label.startsWith(LABELS.dependedByPrefix);

const isNamespace = ({ apiVersion, kind }: Interpreted): boolean =>
  kind === 'Namespace' && apiVersion === 'v1';

function isCopiedEverywhere(template: Interpreted): boolean {
  const { metadata } = template;
  return (
    isNamespace(template) && metadata.name !== 'default' && metadata.labels?.[LABELS.skipNamespace] !== 'true'
  );
}

/** A digest of the template that changes with any edit by the user, and with none of the hub's. */
function revisionOf({ metadata, status, ...content }: Interpreted): string {
  return digest([content, metadataClaimedBy(undefined, metadata)], 16);
}

function policyFields(
  observation: BindingObservation,
): { fields: Partial<BindingSpec>; annotationChanges: Annotations } | undefined {
  const { template, binding, policy, blockedBy, keyedDigest } = observation;
  if (!policy || blockedBy) return undefined;
  const {
    placement = {},
    failover,
    propagateDeps,
    conflictResolution,
    preserveResourcesOnDeletion,
    schedulerName,
    activationPreference,
  } = policy.spec;
  // Readers of the binding must not be able to test a guess of a secret value against its digest.
  const shown = (plain: string): string =>
    keyedDigest && holdsSecrets(template) ? keyedDigest(plain) : plain;
  const revision = activationPreference === 'Lazy' ? shown(revisionOf(template)) : undefined;
  const annotationChanges = { [ANNOTATIONS.activatedFor]: revision };
  const activatedFor = binding?.metadata.annotations?.[ANNOTATIONS.activatedFor] ?? revision;
  if (revision && activatedFor && binding?.spec.placement && shown(activatedFor) === revision)
    return { fields: {}, annotationChanges };
  const scheduling = binding?.spec.suspension?.scheduling;
  const suspension =
    scheduling === undefined ? policy.spec.suspension : { ...policy.spec.suspension, scheduling };
  return {
    fields: {
      placement,
      failover,
      propagateDeps,
      conflictResolution,
      preserveResourcesOnDeletion,
      schedulerName,
      suspension,
    },
    annotationChanges,
  };
}

/** The fields of a binding that has no policy of its own: a namespace's, or a dependency's. */
function inheritedFields(observation: BindingObservation): Partial<BindingSpec> | undefined {
  const { template, parents, members } = observation;
  if (isCopiedEverywhere(template)) {
    const clusters = members
      .filter(
        ({ cluster: { metadata } }) =>
          !metadata.deletionTimestamp && metadata.finalizers?.includes(FINALIZERS.cluster),
      )
      .map(({ name }) => ({ name }));
    return { clusters: orNone(clusters) };
  }
  if (parents.length === 0) return undefined;
  const specs = parents.map(({ binding }) => binding.spec);
  return {
    propagateDeps: true,
    conflictResolution: specs.some((spec) => spec.conflictResolution === 'Overwrite') ? 'Overwrite' : 'Abort',
    preserveResourcesOnDeletion: specs.some((spec) => spec.preserveResourcesOnDeletion) || undefined,
  };
}

function measureReplicas({
  template,
  interpreter,
}: BindingObservation): Pick<BindingSpec, 'replicas' | 'replicaRequirements' | 'components'> {
  const measure = ({ name, replicas, pod }: PodSet): NonNullable<BindingSpec['components']>[number] => {
    const requests = requestsOf(pod);
    return {
      name,
      replicas,
      replicaRequirements: requests.size > 0 ? { resourceRequest: quantitiesOf(requests) } : undefined,
    };
  };
  const components = interpreter.podSets?.(template).map(measure);
  const whole = interpreter.setReplicas && components?.[0];
  return {
    replicas: whole?.replicas,
    replicaRequirements: whole?.replicaRequirements,
    components: whole ? undefined : components,
  };
}

/** The binding's `requiredBy`. An entry that has no label of ours to match was written by hand, and is kept. */
function buildRequiredBy({ binding, parents }: BindingObservation): BindingSpec['requiredBy'] {
  const isOurs = (entry: { name: string; namespace?: string }): boolean =>
    binding?.metadata.labels?.[dependedByLabel(entry)] !== undefined ||
    parents.some((parent) => parent.binding.metadata.name === entry.name);
  return orNone([
    ...(binding?.spec.requiredBy ?? []).filter((entry) => !isOurs(entry)),
    ...parents.map(({ binding: { metadata }, clusters }) => ({
      namespace: metadata.namespace,
      name: metadata.name,
      clusters: orNone(clusters.map((name) => ({ name }))),
    })),
  ]);
}

/** Whether every copy has taken up the present template, and so needs nothing that an earlier one named. */
function isRolledOut(observation: BindingObservation): boolean {
  const generation = observation.template.metadata.generation ?? 0;
  const finished = finishedClusters(observation);
  return [...observation.works].every(
    ([cluster, work]) =>
      finished.has(cluster) ||
      tenureIn(work)?.role === 'Retire' ||
      (manifestsOf(work).every((manifest) => templateGenerationOf(manifest) === generation) &&
        healthIn(observation, cluster) === 'Healthy'),
  );
}

function dependenciesAnnotation(observation: BindingObservation): string | undefined {
  const { template, interpreter, binding } = observation;
  const { namespace } = template.metadata;
  const listed = binding && jsonIn(binding.metadata, ANNOTATIONS.dependencies);
  const earlier = Array.isArray(listed) && !isRolledOut(observation) ? listed.filter(isReference) : [];
  const references = [...earlier, ...(interpreter.dependencies?.(template) ?? [])].map(
    ({ apiVersion, kind, name }) => toJson({ apiVersion, kind, name, namespace }),
  );
  return references.length > 0 ? `[${[...new Set(references)].sort(compareText).join(',')}]` : undefined;
}

function buildMetadata(
  { template, binding, policy, parents }: BindingObservation,
  spec: BindingSpec,
  annotationChanges: Annotations,
  newId: string,
): Binding['metadata'] {
  const { metadata } = template;
  const old = binding?.metadata ?? { name: bindingName(namedAs(template)), namespace: metadata.namespace };
  const ownMetadata = metadataClaimedBy(policy, old);
  const keys = bindingKeysOf(template);
  const dependedBy = parents.map((parent) => [
    dependedByLabel(parent.binding.metadata),
    permanentIdOf(keys, parent.binding.metadata),
  ]);
  const annotations = Object.entries({ ...ownMetadata.annotations, ...annotationChanges }).filter(
    ([, value]) => value !== undefined,
  );
  return {
    ...old,
    labels: {
      [keys.id]: newId,
      ...withProtectionOf(template, without(ownMetadata.labels, isDependedBy)),
      ...(Object.fromEntries(dependedBy) as Labels),
    },
    annotations: annotations.length > 0 ? (Object.fromEntries(annotations) as Labels) : undefined,
    ownerReferences:
      binding && controllerOf(binding)
        ? old.ownerReferences
        : [...(old.ownerReferences ?? []), referenceTo(template)],
    finalizers: withFinalizers(
      old.finalizers,
      metadata.namespace ? FINALIZERS.binding : FINALIZERS.clusterBinding,
      ...(spec.propagateDeps ? [FINALIZERS.dependencies] : []),
    ),
  };
}

/** Undefined if the template should have no binding. A binding that has lost its policy keeps all that it had. */
export function buildBinding(
  observation: BindingObservation,
  unhealthySince: ReadonlyMap<string, number>,
  newId: string,
): DesiredBinding | undefined {
  const { template, binding } = observation;
  const governed = policyFields(observation);
  const fields = governed?.fields ?? (binding?.spec.placement ? undefined : inheritedFields(observation));
  if (!binding && !fields) return undefined;
  const unscheduled: BindingSpec = {
    conflictResolution: 'Abort',
    ...binding?.spec,
    ...fields,
    // Deleting a member's namespace would take along whatever else is in it.
    ...(isNamespace(template) && { preserveResourcesOnDeletion: true }),
    ...measureReplicas(observation),
    resource: { apiVersion: template.apiVersion, ...namedAs(template), uid: template.metadata.uid },
    requiredBy: buildRequiredBy(observation),
  };
  const wasDependency = Object.keys(binding?.metadata.labels ?? {}).some(isDependedBy);
  if (wasDependency && !unscheduled.placement && !unscheduled.requiredBy && !unscheduled.clusters)
    return undefined;

  const scheduled = scheduleBinding(observation, unscheduled, unhealthySince);
  const { spec: placed, annotationChanges, decision, request } = scheduled;
  const dataHolders = findDataHolders(observation, placed);
  const needed = { ...observation, parents: [...observation.parents, ...dataHolders] };
  const spec = { ...placed, requiredBy: buildRequiredBy(needed) };
  const ledger = nextLedger(observation, spec, request);
  const records = {
    [ANNOTATIONS.ledger]: ledger && toJson(ledger),
    [ANNOTATIONS.dependencies]: spec.propagateDeps ? dependenciesAnnotation(observation) : undefined,
  };
  const { apiVersion, kind } = kindForScope(bindingKinds, template.metadata.namespace).resource;
  const metadata = buildMetadata(
    needed,
    spec,
    { ...governed?.annotationChanges, ...annotationChanges, ...records },
    newId,
  );
  return {
    binding: { ...binding, apiVersion, kind, metadata, spec },
    decision,
    isKept: dataHolders.length > 0,
  };
}
