const S3_SCHEMES = ['s3', 's3a', 's3p'] as const;

export type S3Scheme = (typeof S3_SCHEMES)[number];

export type Place = { scheme: 'file'; path: string } | { scheme: S3Scheme; bucket: string; path: string };

/** Whether a guard can work with the location. */
export function isReadable(location: string): boolean {
  try {
    parseLocation(location);
    return true;
  } catch {
    return false;
  }
}

/**
 * Reads a location as Flink's `Path` does: nothing is unescaped, so a space, `%20`, `?` and `#` all stand
 * for themselves. Errors do not repeat the location, which may have keys in it.
 */
export function parseLocation(location: string): Place {
  const [, scheme = 'file', authority = '', rest = ''] =
    /^(?:([^:/]*):)?(?:\/\/([^/]*))?(.*)$/s.exec(location) ?? [];
  const path = normalizePath(rest);
  if (scheme === 'file') {
    if (authority === '' && rest.startsWith('/')) return { scheme, path };
    throw new Error('A file location must be an absolute path with no host, as in file:///data/state.');
  }
  const s3Scheme = S3_SCHEMES.find((known) => known === scheme);
  if (!s3Scheme) {
    throw new Error(`Spillway can read file, s3, s3a and s3p locations, but not "${scheme}" ones.`);
  }
  if (/^[\w.-]+$/.test(authority)) return { scheme: s3Scheme, bucket: authority, path };
  throw new Error('An S3 location must start with just a bucket name, as in s3://bucket/state.');
}

/** Flink removes the entropy key from the path of `_metadata`, and only data files get random text there. */
export function withoutEntropy(location: string, properties: Record<string, string>): string {
  const key = properties['s3.entropy.key'];
  const place = parseLocation(location);
  if (!key || place.scheme === 'file' || !place.path.includes(key)) return location;
  return `${place.scheme}://${place.bucket}${normalizePath(place.path.replace(key, ''))}`;
}

function normalizePath(path: string): string {
  const names: string[] = [];
  for (const name of path.split(/[/\\]/)) {
    if (name === '..') names.pop();
    else if (name !== '' && name !== '.') names.push(name);
  }
  return `/${names.join('/')}`;
}
