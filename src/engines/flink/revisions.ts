// A ControllerRevision records one launch. Every later release must read format 1.
import { stalled } from '../../api/conditions.ts';
import { parseJson, toJson } from '../../api/json.ts';
import type { KubeObject, Labels } from '../../api/object.ts';
import { Obstacle } from '../../runtime/obstacle.ts';
import { isOwnedBy } from '../../runtime/ownership.ts';
import { numberOf } from './job/record.ts';
import type { RevisionStatus } from './model/job-fields.ts';
import { withoutNumber } from './model/names.ts';

const FORMAT = 1;
const DEFAULT_HISTORY = 10;

interface ControllerRevision extends KubeObject {
  revision: number;
  /** A string in the cache, where the parsed form would take several times the memory. */
  data: unknown;
}

export function storeRevision(name: string, labels: Labels, content: object): ControllerRevision {
  return {
    apiVersion: 'apps/v1',
    kind: 'ControllerRevision',
    metadata: { name, labels },
    revision: numberOf(name),
    data: { format: FORMAT, ...content },
  };
}

export function packRevision(stored: ControllerRevision): ControllerRevision {
  return { ...stored, data: toJson(stored.data) };
}

/** The record of that launch, or else of another launch of the same spec. */
export function findRevision<T>(
  owner: KubeObject,
  children: KubeObject[],
  name: string | undefined,
): { content: T; isExact: boolean } | undefined {
  const revisions = children.filter(
    (child) => child.kind === 'ControllerRevision' && isOwnedBy(child, owner),
  );
  const exact = revisions.find(({ metadata }) => metadata.name === name);
  const found =
    exact ?? revisions.find(({ metadata }) => withoutNumber(metadata.name) === withoutNumber(name ?? ''));
  if (!found) return undefined;
  const { metadata, data } = found as ControllerRevision;
  const { format, ...content } = (typeof data === 'string' ? parseJson(data) : data) as { format?: number };
  if (format !== FORMAT) {
    const message = `ControllerRevision ${metadata.name} has format ${format}, which a later Spillway wrote; run that version again`;
    throw new Obstacle(stalled('UnknownFormat', message));
  }
  return { content: content as T, isExact: exact !== undefined };
}

export function isRevisionKept(live: KubeObject, status: RevisionStatus, limit = DEFAULT_HISTORY): boolean {
  const { name } = live.metadata;
  return name === status.stableRevision || numberOf(name) >= numberOf(status.currentRevision) - limit;
}
