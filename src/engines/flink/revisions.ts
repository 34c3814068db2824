// A revision records one launch. Every later release must read both formats:
//
//   1. The record is the data of a ControllerRevision.
//   2. The record holds secrets, so it is in a Secret of the same name. The ControllerRevision has what
//      is needed to make that Secret again with no restart.
import type { Secret } from '../../kube/objects.ts';
import { isOwnedBy } from '../../runtime/children/ownership.ts';
import { ConditionError } from '../../runtime/status/condition-error.ts';
import { stalled, type CommonStatus } from '../../schema/conditions.ts';
import { digest, parseJson, toJson } from '../../schema/json.ts';
import { isRecord, type KubeObject, type Labels } from '../../schema/object.ts';
import { launchNumber } from './lifecycle/record.ts';
import type { RevisionState } from './model/job-state.ts';
import { withoutNumber } from './model/naming.ts';
import { bytesIn, renderSecret, withoutSecrets } from './model/secrets.ts';

export const PLAIN_FORMAT = 1;
export const SECRET_FORMAT = 2;
const SECRET_TYPE = 'spillway.dev/revision';
const RECORD_KEY = 'revision.json';
const DEFAULT_HISTORY = 10;

interface ControllerRevision extends KubeObject {
  revision: number;
  /** A string in the cache, where the parsed form would take several times the memory. */
  data: unknown;
}

export function storeRevision(
  name: string,
  labels: Labels,
  content: object,
  format = PLAIN_FORMAT,
): ControllerRevision {
  return {
    apiVersion: 'apps/v1',
    kind: 'ControllerRevision',
    metadata: { name, labels },
    revision: launchNumber(name),
    data: { format, ...content },
  };
}

/** `forPods` are the keys that the launch's pods read. */
export function revisionSecret(
  name: string,
  labels: Labels,
  content: object,
  forPods: Record<string, string> = {},
): Secret {
  const record = toJson({ format: SECRET_FORMAT, ...content });
  return { ...renderSecret(name, labels, { ...forPods, [RECORD_KEY]: record }), type: SECRET_TYPE };
}

/** How one kind's records are stored. */
export interface RevisionRules<T> {
  needsSecret(content: T): boolean;
  /** What the ControllerRevision keeps of a record that is in a Secret. */
  publicPartOf(content: T): object;
}

/** The objects that hold a record, in the order of creation. */
export function storeRecord<T extends object>(
  name: string,
  labels: Labels,
  { content, forPods }: { content: T; forPods?: Record<string, string> },
  rules: RevisionRules<T>,
): KubeObject[] {
  if (!rules.needsSecret(content)) return [storeRevision(name, labels, content)];
  return [
    revisionSecret(name, labels, content, forPods),
    storeRevision(name, labels, rules.publicPartOf(content), SECRET_FORMAT),
  ];
}

export function packRevision(stored: ControllerRevision): ControllerRevision {
  return { ...stored, data: toJson(stored.data) };
}

export const isRevisionSecret = (child: Secret): boolean =>
  child.kind === 'Secret' && child.type === SECRET_TYPE;

export const isRevision = (child: KubeObject): boolean =>
  child.kind === 'ControllerRevision' || isRevisionSecret(child);

function dataOf(stored: KubeObject): unknown {
  if (stored.kind === 'ControllerRevision') {
    const { data } = stored as ControllerRevision;
    return typeof data === 'string' ? parseJson(data) : data;
  }
  try {
    return parseJson(bytesIn(stored, RECORD_KEY)?.toString() ?? '');
  } catch {
    // Anyone may edit a Secret, and the parser's message would quote it.
    return undefined;
  }
}

/** What a ControllerRevision or a revision's Secret holds. */
export function readRevision(stored: KubeObject): { format?: unknown; content?: object } {
  const data = dataOf(stored);
  if (!isRecord(data)) return {};
  const { format, ...content } = data;
  return { format, content };
}

function wholeRecordIn(stored: KubeObject): object | undefined {
  const { format, content } = readRevision(stored);
  if (stored.kind === 'Secret') return format === SECRET_FORMAT ? content : undefined;
  if (format === PLAIN_FORMAT) return content;
  if (format === SECRET_FORMAT) return undefined;
  const message = `ControllerRevision ${stored.metadata.name} has format ${String(format)}, which a later Spillway wrote; run that version again`;
  throw new ConditionError(stalled('UnknownFormat', message));
}

/** The record of that launch, or else of another launch of the same spec. */
export function findRevision<T>(
  owner: KubeObject,
  children: KubeObject[],
  name: string | undefined,
): { content: T; isExact: boolean } | undefined {
  const isExact = ({ metadata }: KubeObject): boolean => metadata.name === name;
  const launches = children
    .filter((child) => isRevision(child) && isOwnedBy(child, owner))
    .filter(({ metadata }) => withoutNumber(metadata.name) === withoutNumber(name ?? ''))
    .sort((a, b) => Number(isExact(b)) - Number(isExact(a)));
  for (const stored of launches) {
    const content = wholeRecordIn(stored);
    if (content) return { content: content as T, isExact: isExact(stored) };
  }
  return undefined;
}

export function isRevisionKept(live: KubeObject, status: RevisionState, limit = DEFAULT_HISTORY): boolean {
  const { name } = live.metadata;
  return (
    name === status.stableRevision ||
    // Only its record tells that a spec with secrets is the one that was given up.
    name === status.rolledBack?.revision ||
    launchNumber(name) >= launchNumber(status.currentRevision) - limit
  );
}

interface Owner extends KubeObject {
  status?: CommonStatus;
  state: { revision?: RevisionState };
}

/** Whether the last pass found that the current revision is that of the spec which it saw. */
export function wasUpToDate({ status, state }: Owner): boolean {
  const { currentRevision, nextRevision, launchId, rolledBack } = state.revision ?? {};
  const isInDoubt = status?.conditions?.some(
    ({ type, reason }) => type === 'Stalled' || ['Retrying', 'Adopting', 'Preflight'].includes(reason),
  );
  return launchId !== undefined && currentRevision === nextRevision && !rolledBack && !isInDoubt;
}

/** A hash of the restart key with its secrets left out, so that anyone may see it. */
export const publicHashOf = (restartKey: unknown): string => digest(withoutSecrets(restartKey), 16);

/** What a format-2 ControllerRevision has of its record. */
export function publicPartIn<T>(
  owner: KubeObject,
  children: KubeObject[],
  name: string | undefined,
): (Partial<T> & { publicHash?: string }) | undefined {
  const stored = children.find(
    (child) => child.kind === 'ControllerRevision' && child.metadata.name === name && isOwnedBy(child, owner),
  );
  const { format, content } = stored ? readRevision(stored) : {};
  return format === SECRET_FORMAT ? content : undefined;
}

/** What a spec's revisions are named from. */
interface RevisionKey {
  /** All that only a new launch can take up. */
  restartKey: unknown;
  holdsSecrets(): boolean;
  /** Whether that revision's record is of the same launch. Undefined if there is no record. */
  matches(revision: string): boolean | undefined;
  /** The current revision's public hash, if only its ControllerRevision is left. */
  publicHash?: string;
  /** The digest of a jar that the spec names only by a tag. */
  jarDigest?: { wanted: string | undefined; running: string | undefined };
}

/** Whether the spec is the current revision's, as far as can be told without that revision's Secret. */
function seemsCurrent(owner: Owner, { restartKey, publicHash, jarDigest }: RevisionKey): boolean {
  const { metadata, status, state } = owner;
  if (publicHash === undefined) {
    const isUnedited = status?.observedGeneration === metadata.generation;
    return isUnedited && jarDigest?.wanted === jarDigest?.running && wasUpToDate(owner);
  }
  const { currentRevision = '', nextRevision = '' } = state.revision ?? {};
  // An upgrade that is under way may be to another password and nothing else.
  return (
    withoutNumber(nextRevision) === withoutNumber(currentRevision) && publicHash === publicHashOf(restartKey)
  );
}

/**
 * The name of a spec's revisions, less their number. It is a hash of the spec, unless that holds secrets:
 * anyone who saw the name could then test guesses against it. Such a spec keeps the name of a revision that
 * recorded it, and is otherwise named after the resource's generation.
 */
export function nameRevision(owner: Owner, key: RevisionKey): string {
  const { metadata, state } = owner;
  const hashed = `${metadata.name}-${digest(key.restartKey, 10)}`;
  const { currentRevision, stableRevision, rolledBack } = state.revision ?? {};
  const known = [currentRevision, stableRevision, rolledBack?.revision].find(
    (name) => name && (withoutNumber(name) === hashed || key.matches(name)),
  );
  if (known) return withoutNumber(known);
  if (!key.holdsSecrets()) return hashed;

  // Somebody has deleted the record, which is no reason to restart anything.
  if (currentRevision && key.matches(currentRevision) === undefined && seemsCurrent(owner, key))
    return withoutNumber(currentRevision);
  const seed = [metadata.uid ?? '', metadata.generation ?? 1, key.jarDigest?.wanted ?? ''];
  return `${metadata.name}-${digest(seed, 10)}`;
}
