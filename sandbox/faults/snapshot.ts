// A trial's objects at one moment, in a form in which two runs can be compared: every object whole, with only what
// always differs blanked (the trial's name, ids, digests, times, addresses and keys).
import { isDeepStrictEqual } from 'node:util';
import type { CommonStatus } from '../../src/schema/conditions.ts';
import { toJson } from '../../src/schema/json.ts';
import { controllerOf, isRecord, type KubeObject } from '../../src/schema/object.ts';

/** Objects by `Kind name`. A member's objects have the member's name in front. */
export type Snapshot = Record<string, unknown>;

interface AnyObject extends KubeObject {
  data?: object;
  spec?: { replicas?: number };
  status?: CommonStatus & { clusterID?: string; readyReplicas?: number; updatedReplicas?: number };
}

const BLANKS: [RegExp, string][] = [
  [/\d{4}-\d\d-\d\d[T ][\d:.]+Z?/g, 'TIME'],
  [/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, 'UID'],
  // Not a number of the snapshot's own JSON, such as a Job's backoffLimit.
  [/(?<![0-9a-z]|[^\\]":)[0-9a-f]{8,}(?![0-9a-z])/g, 'HEX'],
  // A Work's name ends in a number of any length, spelled in these letters.
  [/(?<=ID-)[4-9bcdf]+(?![0-9a-z])/g, 'HEX'],
  [/\b10\.96\.\d+\.\d+/g, 'ADDRESS'],
  [/(?<="(nodePort|healthCheckNodePort)":)\d+/g, '0'],
];

/** Whether one of Kubernetes' own controllers made the object. */
const isIncidental = (object: KubeObject): boolean =>
  ['StatefulSet', 'Job'].includes(controllerOf(object)?.kind ?? '');

function withoutVolatileFields(object: AnyObject): object {
  const { resourceVersion, managedFields, uid, ...metadata } = object.metadata;
  const isOurs = /\.(io|dev|org)\//.test(object.apiVersion) && !object.apiVersion.startsWith('networking');
  const data = object.kind === 'Secret' ? Object.keys(object.data ?? {}) : object.data;
  return { ...object, metadata, data, status: isOurs ? object.status : undefined };
}

/** `facts` are what is known from outside Kubernetes. */
export function takeSnapshot(id: string, sites: Record<string, AnyObject[]>, facts: Snapshot): Snapshot {
  const entries = Object.entries(sites).flatMap(([site, objects]) =>
    objects
      .filter((object) => !isIncidental(object))
      .map((object) => {
        const { namespace = '', name } = object.metadata;
        const member = site || /^karmada-es-(.*)/.exec(namespace)?.[1];
        return [[member ?? [], object.kind, name].flat().join(' '), withoutVolatileFields(object)];
      }),
  );
  let text = toJson([...entries, ...Object.entries(facts)]).replaceAll(id, 'ID');
  for (const { status } of Object.values(sites).flat())
    if (status?.clusterID) text = text.replaceAll(status.clusterID, 'CLUSTER');
  for (const [pattern, blank] of BLANKS) text = text.replace(pattern, blank);
  // Names that differed only in a digest must not hide each other.
  const snapshot: Snapshot = {};
  const sorted = (JSON.parse(text) as [string, unknown][]).sort((a, b) => (toJson(a) < toJson(b) ? -1 : 1));
  for (const [name, value] of sorted) {
    let key = name;
    while (key in snapshot) key += "'";
    snapshot[key] = value;
  }
  return snapshot;
}

/** Whether Kubernetes' own controllers have nothing left to do. */
export function isAtRest(objects: AnyObject[]): boolean {
  const uids = new Set(objects.map(({ metadata }) => metadata.uid));
  return objects.every((object) => {
    const { kind, metadata, spec, status = {} } = object;
    const owner = controllerOf(object);
    if (metadata.deletionTimestamp || (owner && !uids.has(owner.uid))) return false;
    const { observedGeneration, readyReplicas = 0, updatedReplicas = 0 } = status;
    return (
      kind !== 'StatefulSet' ||
      (observedGeneration === metadata.generation &&
        [readyReplicas, updatedReplicas].every((count) => count === spec?.replicas))
    );
  });
}

/** Whether a condition of that type or reason is true of the object's present spec. */
export function holds(object: unknown, word: string): boolean {
  const { metadata, status } = (object ?? {}) as Partial<AnyObject>;
  return (status?.conditions ?? []).some(
    (each) =>
      each.status === 'True' &&
      each.observedGeneration === metadata?.generation &&
      (each.reason === word || each.type === word),
  );
}

/** One line for each value that differs. */
export function differences(expected: unknown, found: unknown, path = ''): string[] {
  if (isDeepStrictEqual(expected, found)) return [];
  const areLists = Array.isArray(expected) && Array.isArray(found) && expected.length === found.length;
  if (areLists || (isRecord(expected) && isRecord(found))) {
    const [left, right] = [expected, found] as [Snapshot, Snapshot];
    return Object.keys({ ...left, ...right }).flatMap((key) =>
      differences(left[key], right[key], path ? `${path}.${key}` : key),
    );
  }
  const brief = (value: unknown): string => JSON.stringify(value)?.slice(0, 400) ?? 'nothing';
  return [`${path}: expected ${brief(expected)}, found ${brief(found)}`];
}
