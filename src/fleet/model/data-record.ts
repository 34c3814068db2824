// The record of the members in which a template has data. It is stored, since it must outlast the Work and the Cluster.
import { toJson } from '../../schema/json.ts';
import { isRecord, type KubeObject } from '../../schema/object.ts';
import type { Binding, Target } from './binding.ts';
import { DATA_ANNOTATION, jsonIn } from './metadata.ts';

const isTarget = (value: unknown): value is Target =>
  isRecord(value) &&
  typeof value.name === 'string' &&
  (value.replicas === undefined || (Number.isSafeInteger(value.replicas) && Number(value.replicas) >= 0));

/** `replicas` is the most that a member has had of a divided workload: that many have volumes there. */
export const dataRecordText = (uid: string | undefined, clusters: Target[]): string | undefined =>
  clusters.length > 0 ? toJson({ uid, clusters }) : undefined;

function recordOn({ metadata }: KubeObject, isAbout: (templateUid: unknown) => boolean): Target[] {
  const record = jsonIn(metadata, DATA_ANNOTATION);
  const clusters = isRecord(record) && isAbout(record.uid) ? record.clusters : undefined;
  return Array.isArray(clusters) ? clusters.filter(isTarget) : [];
}

export const dataRecordOf = (binding: Binding): Target[] =>
  recordOn(binding, (uid) => uid === binding.spec.resource.uid);

export const hasDataIn = (binding: Binding, member: string): boolean =>
  dataRecordOf(binding).some(({ name }) => name === member);

/** What a binding that was deleted has left on its template, for the next one. */
export const dataRecordLeftOn = (template: KubeObject): Target[] =>
  recordOn(template, (uid) => uid === template.metadata.uid);

/** The same, but perhaps from the binding of an earlier template of this name. */
export const anyDataRecordOn = (template: KubeObject): Target[] => recordOn(template, () => true);
