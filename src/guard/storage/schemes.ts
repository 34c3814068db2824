const S3_SCHEMES = ['s3', 's3a', 's3p'] as const;

export type S3Scheme = (typeof S3_SCHEMES)[number];

export const isS3 = (scheme: string): scheme is S3Scheme => S3_SCHEMES.some((known) => known === scheme);

export interface StoreLocation {
  scheme: string;
  /** A bucket, `container@host` or `host:port`. Empty for a file, and for Hadoop's default file system. */
  authority: string;
  path: string;
}

/** How a store behaves under Flink's plugin for it. */
export interface StoreTraits {
  /** A new file is hidden, and a replaced one keeps its old text, until the write is complete. */
  hasWholeWrites?: boolean;
  /** The store's maker says that a listing shows every write that has returned. */
  hasConsistentListings?: boolean;
  /** Flink may create `_metadata` empty and fill it later, rather than rename or upload it whole. */
  showsEmptyMetadata?: boolean;
  /** What the authority names, if a missing one looks just like a missing file. */
  root?: 'bucket' | 'container';
}

const TRAITS: [scheme: RegExp, traits: StoreTraits][] = [
  [/^(file|hdfs)$/, { hasConsistentListings: true }],
  [/^s3[ap]?$/, { hasWholeWrites: true, hasConsistentListings: true }],
  [/^gs$/, { hasWholeWrites: true, hasConsistentListings: true, root: 'bucket' }],
  [/^(wasb|abfs)s?$/, { hasConsistentListings: true, showsEmptyMetadata: true, root: 'container' }],
  [/^oss$/, { hasWholeWrites: true, root: 'bucket' }],
];

export function traitsOf(scheme: string): StoreTraits {
  return TRAITS.find(([pattern]) => pattern.test(scheme))?.[1] ?? { showsEmptyMetadata: true };
}

/** Undefined if it is not a location that a guard can work with. */
export function tryParseLocation(location: string): StoreLocation | undefined {
  try {
    return parseLocation(location);
  } catch {
    return undefined;
  }
}

/** Whether a guard can work with the location, given a bridge where that takes one. */
export function isReadable(location: string): boolean {
  return tryParseLocation(location) !== undefined;
}

/**
 * Whether a listing there is known to show every claim that has been written, which a fence between clusters rests
 * on. The bridge rules out HDFS's stale reads only for a nameservice that the location names.
 */
export function hasConsistentListings(location: string): boolean {
  const { scheme = '', authority } = tryParseLocation(location) ?? {};
  return traitsOf(scheme).hasConsistentListings === true && !(scheme === 'hdfs' && !authority);
}

/**
 * Reads a location as Flink's `Path` does: nothing is unescaped, so a space, `%20`, `?` and `#` all stand
 * for themselves. Errors do not repeat the location, which may have keys in it.
 */
export function parseLocation(location: string): StoreLocation {
  const [, scheme = 'file', authority = '', rest = ''] =
    /^(?:([^:/]*):)?(?:\/\/([^/]*))?(.*)$/s.exec(location) ?? [];
  const place = { scheme, authority, path: normalizePath(rest) };
  if (scheme === 'file') {
    if (authority === '' && rest.startsWith('/')) return place;
    throw new Error('A file location must be an absolute path with no host, as in file:///data/state.');
  }
  if (isS3(scheme)) {
    if (/^[\w.-]+$/.test(authority)) return place;
    throw new Error('An S3 location must start with just a bucket name, as in s3://bucket/state.');
  }
  if (!/^[a-z][a-z\d+.-]*$/.test(scheme))
    throw new Error('A location must start with a scheme in lower case, as in gs://bucket/state.');
  const isHost = /^([\w.$-]+@)?([\w.-]+|\[[\da-f:]+\])(:\d+)?$/i.test(authority);
  if (authority === '' ? rest.startsWith('/') && !traitsOf(scheme).root : isHost) return place;
  throw new Error(
    'A location must name its bucket, container or host, with no password, as in gs://bucket/state.',
  );
}

/** Flink puts an absolute path with no scheme on the file system that `fs.default-scheme` names. */
export function qualified(location: string, properties: Record<string, string>): string {
  const [root] = /^[^:/]+:(\/\/[^/]*)?/.exec(properties['fs.default-scheme']?.trim() ?? '') ?? [];
  return root && /^\/(?!\/)/.test(location) ? root + location : location;
}

/** Flink removes the entropy key from the path of `_metadata`, and only data files get random text there. */
export function withoutEntropy(location: string, properties: Record<string, string>): string {
  const key = properties['s3.entropy.key'];
  const { scheme, authority, path } = parseLocation(location);
  if (!key || !isS3(scheme) || !path.includes(key)) return location;
  return `${scheme}://${authority}${normalizePath(path.replace(key, ''))}`;
}

function normalizePath(path: string): string {
  const names: string[] = [];
  for (const name of path.split(/[/\\]/)) {
    if (name === '..') names.pop();
    else if (name !== '' && name !== '.') names.push(name);
  }
  return `/${names.join('/')}`;
}
