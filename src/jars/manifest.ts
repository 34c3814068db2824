import { createHash } from 'node:crypto';
import { isRecord } from '../schema/object.ts';
import { readBytes, type JarReply } from './http.ts';
import { parseJsonObject } from './json-object.ts';
import { JarProblem } from './problem.ts';
import { isDigest } from './reference.ts';
import type { Repository } from './registry.ts';

export interface Descriptor {
  digest: string;
  size: number;
  title: string;
  attestation: boolean;
}

/** What a reference last led to. Docker Hub counts each GET of a manifest as a pull, and no HEAD. */
export interface CachedManifest {
  /** The manifest's digest, or its ETag at a registry that gives none. */
  version?: string;
  outcome?: Layer | JarProblem;
}

/** A jar's layer. The size is unknown where only the digest was stored. */
export type Layer = Pick<Descriptor, 'digest'> & Partial<Descriptor>;

const MEDIA_TYPES = [
  'application/vnd.oci.image.manifest.v1+json',
  'application/vnd.oci.image.index.v1+json',
  'application/vnd.docker.distribution.manifest.v2+json',
  'application/vnd.docker.distribution.manifest.list.v2+json',
].join(', ');
const MAX_MANIFEST_BYTES = 4 * 1024 * 1024;
const MAX_MANIFESTS = 32;
const MAX_INDEX_DEPTH = 3;
const ATTESTATION_TYPE = /attestation|in-toto|sigstore|cosign|notary|spdx|cyclonedx/;

function invalid({ subject }: Repository, flaw: string): JarProblem {
  return new JarProblem(
    'JarInvalid',
    `The artifact ${subject} ${flaw}; push it with exactly one .jar file, as \`oras push\` does.`,
  );
}

const versionOf = (reply: JarReply | undefined): string | undefined =>
  [reply?.header('docker-content-digest'), reply?.header('etag')].find((text) =>
    /^[!-~]{1,200}$/.test(text ?? ''),
  );

/** As `findJarLayer`, but it reads no manifest that `memo` knows, and brings `memo` up to date. */
export async function lookUpJarLayer(
  repository: Repository,
  name: string,
  memo: CachedManifest,
): Promise<Layer> {
  const head = await repository.head(`manifests/${name}`, MEDIA_TYPES);
  const version = head && isDigest(name) ? name : versionOf(head);
  let outcome = version && version === memo.version ? memo.outcome : undefined;
  if (!outcome) {
    let isSameManifest = isDigest(name);
    // The tag may move between the two requests.
    const compare = (reply: JarReply): void => {
      isSameManifest ||= [reply.header('docker-content-digest'), reply.header('etag')].includes(version);
    };
    outcome = await findJarLayer(repository, name, compare).catch((error: unknown) => {
      if (error instanceof JarProblem && error.reason === 'JarInvalid') return error;
      throw error;
    });
    Object.assign(memo, { version: isSameManifest ? version : undefined, outcome });
  }
  if (outcome instanceof JarProblem) throw outcome;
  return outcome;
}

/** The layer titled `*.jar`, or else the only layer. All the manifests of an index must agree on it. */
export async function findJarLayer(
  repository: Repository,
  tagOrDigest: string,
  onFirst?: (reply: JarReply) => void,
): Promise<Descriptor> {
  let fetched = 0;
  const layersOf = async (name: string, depth: number): Promise<Descriptor[]> => {
    if (depth > MAX_INDEX_DEPTH) throw invalid(repository, `nests more than ${MAX_INDEX_DEPTH} indexes`);
    if (++fetched > MAX_MANIFESTS) throw invalid(repository, `has more than ${MAX_MANIFESTS} manifests`);
    const { manifests, layers } = await fetchManifest(repository, name, depth === 0 ? onFirst : undefined);
    const entries = descriptorsOf(manifests ?? layers)?.filter(({ attestation }) => !attestation);
    if (!entries) throw invalid(repository, 'has no valid OCI or Docker manifest with sha256 digests');
    if (!manifests) return entries;
    const found: Descriptor[][] = [];
    for (const { digest } of entries) found.push(await layersOf(digest, depth + 1));
    return found.flat();
  };

  const layers = await layersOf(tagOrDigest, 0);
  const titled = layers.filter(({ title }) => /\.jar$/i.test(title));
  const [layer, ...others] = titled.length > 0 ? titled : layers;
  if (!layer) throw invalid(repository, 'holds no file');
  if (others.every(({ digest }) => digest === layer.digest)) return layer;
  throw invalid(
    repository,
    titled.length > 0 ? 'holds several jars' : 'holds several files, none named *.jar',
  );
}

async function fetchManifest(
  repository: Repository,
  name: string,
  onReply?: (reply: JarReply) => void,
): Promise<Record<string, unknown>> {
  const reply = await repository.get(`manifests/${name}`, MEDIA_TYPES);
  if (!reply) {
    throw new JarProblem(
      'JarNotFound',
      `The registry has no manifest for ${repository.subject}; push the jar, or correct the reference.`,
    );
  }
  onReply?.(reply);
  const bytes = await readBytes(reply, MAX_MANIFEST_BYTES);
  if (!bytes) throw invalid(repository, 'has a manifest larger than 4 MiB');
  const manifest = parseJsonObject(bytes.toString()) ?? {};
  // The digest of a signed schema 1 manifest is not that of its bytes, which would look like corruption.
  if (manifest.schemaVersion === 1 && !isDigest(name)) return {};
  const expected = isDigest(name) ? name : reply.header('docker-content-digest');
  if (isDigest(expected) && expected !== `sha256:${createHash('sha256').update(bytes).digest('hex')}`) {
    throw new JarProblem(
      'JarCorrupt',
      `A manifest of ${repository.subject} does not match its digest; repair the registry's copy, or push a new build.`,
    );
  }
  return manifest;
}

function descriptorsOf(list: unknown): Descriptor[] | undefined {
  if (!Array.isArray(list)) return undefined;
  const descriptors = list.flatMap((entry) => descriptorOf(entry) ?? []);
  return descriptors.length === list.length ? descriptors : undefined;
}

function descriptorOf(entry: unknown): Descriptor | undefined {
  if (!isRecord(entry)) return undefined;
  const { digest, size } = entry;
  if (!isDigest(digest) || typeof size !== 'number' || !Number.isInteger(size) || size < 0) return undefined;
  const annotations = isRecord(entry.annotations) ? entry.annotations : {};
  const title = annotations['org.opencontainers.image.title'];
  const types = [annotations['vnd.docker.reference.type'], entry.artifactType, entry.mediaType];
  return {
    digest,
    size,
    title: typeof title === 'string' ? title : '',
    attestation: types.some((type) => typeof type === 'string' && ATTESTATION_TYPE.test(type)),
  };
}
