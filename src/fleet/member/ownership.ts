// The labels and annotations that mark an object in a member as this hub's, and how they are read back.
import type { Interpreted, Interpreter } from '../../contracts/interpreter.ts';
import { digest } from '../../schema/json.ts';
import { keyOf, type KubeObject, type Labels } from '../../schema/object.ts';
import type { KubeClient } from '../../kube/client.ts';
import {
  keyNamedBy,
  permanentIdOf,
  metadataNaming,
  labelsAndAnnotationsOf,
  without,
  type LabelsAndAnnotations,
} from '../model/metadata.ts';
import {
  ANNOTATIONS,
  BINDING_KEYS,
  CLUSTER_BINDING_KEYS,
  isAllowLabel,
  LABELS,
  WORK_KEYS,
} from '../model/names.ts';
import type { Work } from '../model/work.ts';

export interface MemberConnection {
  client: KubeClient;
  hubId: string;
}

const MANAGEMENT_KEYS = new Set([
  ...[BINDING_KEYS, CLUSTER_BINDING_KEYS, WORK_KEYS].flatMap((keys) => Object.values(keys)),
  LABELS.managed,
  LABELS.hub,
  ANNOTATIONS.templateUid,
  ANNOTATIONS.templateGeneration,
  ANNOTATIONS.managedLabels,
  ANNOTATIONS.managedAnnotations,
  ANNOTATIONS.conflictResolution,
]);

/** The manifest with the labels and annotations that make it this Work's, and this hub's. */
export function asSent({ status, ...manifest }: Interpreted, work: Work, hubId: string): Interpreted {
  const { name, namespace } = manifest.metadata;
  const owner = metadataNaming(WORK_KEYS, work.metadata);
  const labels = {
    // Only the member's owner may let a hub into a namespace.
    ...without(manifest.metadata.labels, isAllowLabel),
    ...owner.labels,
    [LABELS.managed]: 'true',
    [LABELS.hub]: hubId,
  };
  const annotations = { ...manifest.metadata.annotations, ...owner.annotations };
  const keysOf = (map: Labels): string => Object.keys(map).sort().join(',');
  const managedKeysAnnotation = {
    [ANNOTATIONS.managedLabels]: keysOf(labels),
    [ANNOTATIONS.managedAnnotations]: keysOf(annotations),
  };
  return {
    ...manifest,
    metadata: { name, namespace, labels, annotations: { ...annotations, ...managedKeysAnnotation } },
  };
}

/** Whether the object is this Work's. `karmada.io/managed` proves nothing: every hub sets it, and controllers copy it. */
export function belongsTo(live: KubeObject, work: Work, hubId: string): boolean {
  const { labels } = labelsAndAnnotationsOf(live.metadata);
  const isThisHubs = labels[LABELS.hub] === hubId;
  if (labels[WORK_KEYS.id] === permanentIdOf(WORK_KEYS, work.metadata)) return true;
  return isThisHubs && keyNamedBy(live.metadata, WORK_KEYS) === keyOf(work.metadata);
}

export function mayOverwrite(manifest: KubeObject, work: Work): boolean {
  const [mode] = [manifest, work].flatMap(
    ({ metadata }) => metadata.annotations?.[ANNOTATIONS.conflictResolution] ?? [],
  );
  return mode === 'overwrite';
}

export function describeOwner(live: KubeObject, hubId: string): string {
  const { labels } = labelsAndAnnotationsOf(live.metadata);
  if (labels[LABELS.hub] === hubId) return 'belongs to another Work';
  return labels[LABELS.managed] ? 'belongs to another hub' : 'was not made by this hub';
}

/** Whether the label came from the hub, and not from someone in the member. */
export const isSentLabel = ({ metadata }: KubeObject, key: string): boolean =>
  metadata.annotations?.[ANNOTATIONS.managedLabels]?.split(',').includes(key) ?? false;

/** What replaces `live`: all that was sent, and what is the member's own. */
export function withRetained(sent: Interpreted, live: Interpreted, interpreter: Interpreter): Interpreted {
  const { labels, annotations } = labelsAndAnnotationsOf(live.metadata);
  const theirs = (map: Labels, managedKeysAnnotation: string): Labels =>
    without(map, (key) => annotations[managedKeysAnnotation]?.split(',').includes(key) ?? false);
  const { uid, resourceVersion, finalizers, ownerReferences } = live.metadata;
  const next = structuredClone(sent);
  Object.assign(next.metadata, {
    uid,
    resourceVersion,
    finalizers,
    ownerReferences,
    labels: { ...theirs(labels, ANNOTATIONS.managedLabels), ...sent.metadata.labels },
    annotations: { ...theirs(annotations, ANNOTATIONS.managedAnnotations), ...sent.metadata.annotations },
  });
  interpreter.retain?.(next, live);
  // A kind with no status subresource would lose its status.
  return { ...next, status: live.status };
}

/**
 * A digest that stays as it was at the last write unless the manifest or the object has changed. Unlike a
 * comparison of the two, it sees a field that was added, and is not misled by the member's defaults.
 */
export function digestOf(sent: Interpreted, { metadata, status, ...content }: Interpreted): string {
  const valuesIn = (field: keyof LabelsAndAnnotations): unknown[] =>
    Object.keys(sent.metadata[field] ?? {})
      .sort()
      .map((key) => metadata[field]?.[key] ?? null);
  return digest([sent, content, valuesIn('labels'), valuesIn('annotations')], 20);
}

export function withoutHubMetadata({ metadata }: KubeObject): LabelsAndAnnotations {
  const isOurs = (key: string): boolean => MANAGEMENT_KEYS.has(key);
  return { labels: without(metadata.labels, isOurs), annotations: without(metadata.annotations, isOurs) };
}
