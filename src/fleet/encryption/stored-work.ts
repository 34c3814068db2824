// A Work as the API server stores it: each secret value of a manifest is "***", and a label of the manifest has
// them all, encrypted. That is far too long for a label, so no API server accepts the manifest with its
// placeholders. In the hub's memory Works are decrypted, and planners know nothing of this.
import type { FieldPath } from '../../schema/finding.ts';
import type { Interpreted } from '../../contracts/interpreter.ts';
import { parseJson, toJson } from '../../schema/json.ts';
import { keyOf, type KubeObject } from '../../schema/object.ts';
import { HIDDEN } from '../../schema/secrets/redact.ts';
import { ANNOTATIONS, LABELS } from '../model/names.ts';
import { manifestsOf, type Work } from '../model/work.ts';
import { secretPathsIn } from './secret-paths.ts';
import type { WorkKey } from './work-key.ts';

type Holder = Record<string | number, unknown>;
type Encoding = 'base64' | 'utf8' | 'json';
type Entry = [path: FieldPath, value: unknown];

/** Lengths are rounded up to this, so that they say little about a password. */
const PADDING_BYTES = 256;
const OVERRIDE_RECORDS = [ANNOTATIONS.appliedOverrides, ANNOTATIONS.appliedClusterOverrides];

const decrypted = new WeakSet<KubeObject>();

/** Whether the manifest still has placeholders in place of its secret values. */
export const isEncrypted = (manifest: KubeObject): boolean =>
  manifest.metadata?.labels?.[LABELS.encryptedValues] !== undefined;

/** Whether the manifest is whole in memory, and stored encrypted. */
export const wasDecrypted = (manifest: KubeObject): boolean => decrypted.has(manifest);

function holderOf(root: object, path: FieldPath): Holder | undefined {
  let holder: unknown = root;
  for (const step of path.slice(0, -1))
    holder = isContainer(holder) && Object.hasOwn(holder, step) ? holder[step] : undefined;
  return isContainer(holder) ? holder : undefined;
}

const isContainer = (value: unknown): value is Holder => typeof value === 'object' && value !== null;

const valueAt = (root: object, path: FieldPath): unknown => holderOf(root, path)?.[path.at(-1) ?? ''];

function setAt(root: object, path: FieldPath, value: unknown): void {
  const holder = holderOf(root, path);
  if (holder) holder[path.at(-1) ?? ''] = value;
}

/** Base64 is stored as its bytes. Encoded twice, a Secret of 1 MiB would not fit in a Work. */
function bytesOf(value: unknown): [Encoding, Buffer] {
  if (typeof value !== 'string') return ['json', Buffer.from(toJson(value))];
  const bytes = Buffer.from(value, 'base64');
  return bytes.toString('base64') === value ? ['base64', bytes] : ['utf8', Buffer.from(value)];
}

/** A line of JSON with each value's path, encoding and length; then the values; then zeros. */
function pack(entries: Entry[]): Buffer {
  const values = entries.map(([path, value]) => [path, ...bytesOf(value)] as const);
  const index = toJson(values.map(([path, encoding, { length }]) => [path, encoding, length]));
  const packed = Buffer.concat([Buffer.from(`${index}\n`), ...values.map(([, , bytes]) => bytes)]);
  return Buffer.concat([packed], Math.ceil(packed.length / PADDING_BYTES) * PADDING_BYTES);
}

function unpack(packed: Buffer): Entry[] {
  let end = packed.indexOf('\n') + 1;
  const index = parseJson(packed.toString('utf8', 0, end)) as [FieldPath, Encoding, number][];
  return index.map(([path, encoding, length]) => {
    const bytes = packed.subarray(end, (end += length));
    return [
      path,
      encoding === 'json' ? (parseJson(`[${bytes.toString()}]`) as unknown[])[0] : bytes.toString(encoding),
    ];
  });
}

/** The context that a manifest is encrypted with, so that values copied to another Work or object do not decrypt. */
const contextOf = (work: Work, { apiVersion, kind, metadata }: KubeObject): string =>
  toJson([keyOf(work.metadata), apiVersion, kind, keyOf(metadata)]);

function withoutValues(record: string): string {
  try {
    return toJson(JSON.parse(record, (key, value: unknown) => (key === 'value' ? HIDDEN : value)));
  } catch {
    return '[]';
  }
}

/** The record of the overrides, without the values that they set. */
export function withoutOverrideValues(work: Work): Work {
  const { annotations = {} } = work.metadata;
  const records = Object.entries(annotations).filter(([key]) => OVERRIDE_RECORDS.includes(key));
  if (records.length === 0) return work;
  const cleaned = Object.fromEntries(records.map(([key, record]) => [key, withoutValues(record)]));
  return { ...work, metadata: { ...work.metadata, annotations: { ...annotations, ...cleaned } } };
}

function encryptManifest(manifest: Interpreted, work: Work, key: WorkKey): Interpreted {
  const paths = isEncrypted(manifest) ? [] : secretPathsIn(manifest);
  if (paths.length === 0) return manifest;
  const packed = pack(paths.map((path) => [path, valueAt(manifest, path)]));
  const stored = parseJson(toJson(manifest)) as Interpreted;
  for (const path of paths) setAt(stored, path, HIDDEN);
  stored.metadata.labels = {
    ...stored.metadata.labels,
    [LABELS.encryptedValues]: key.encrypt(packed, contextOf(work, manifest)).toString('base64'),
  };
  return stored;
}

export function encryptWork(work: Work, key: WorkKey): Work {
  const manifests = manifestsOf(work).map((manifest) => encryptManifest(manifest, work, key));
  return { ...work, spec: { ...work.spec, workload: { manifests } } };
}

/** Edits `work`, as it came from the API server. A manifest that does not decrypt stays as it is. */
export function decryptWork(work: Work, key: WorkKey): Work {
  for (const manifest of manifestsOf(work).filter(isEncrypted)) {
    const { labels = {} } = manifest.metadata;
    const encrypted = Buffer.from(String(labels[LABELS.encryptedValues]), 'base64');
    const packed = key.decrypt(encrypted, contextOf(work, manifest));
    const entries = packed && unpack(packed);
    if (!entries?.every(([path]) => valueAt(manifest, path) === HIDDEN)) continue;
    for (const [path, value] of entries) setAt(manifest, path, value);
    delete labels[LABELS.encryptedValues];
    decrypted.add(manifest);
  }
  return work;
}

/** For a reader without the key: the stored manifest, as it would be if its secret values were those of `next`. */
export function withSecretValuesOf(next: Interpreted, stored: Interpreted): Interpreted {
  const assumed = structuredClone(stored);
  for (const path of secretPathsIn(next))
    if (valueAt(assumed, path) === HIDDEN) setAt(assumed, path, valueAt(next, path));
  delete assumed.metadata.labels?.[LABELS.encryptedValues];
  return assumed;
}
