// Where a job's jars are kept: <store>/jars/<digest's hex digits>/<part>.
import type { JarFolder } from '../jars/kept-jars.ts';
import { isDigest } from '../jars/reference.ts';
import { under } from './location.ts';
import type { Storage } from './storage/storage.ts';

const PREFIX = 'sha256:';

export function jarFolderIn(storage: Storage, store: string): JarFolder {
  const jars = under(store, 'jars');
  // Hadoop's paths cannot hold a colon.
  const placeOf = (digest: string): string => under(jars, digest.slice(PREFIX.length));
  return {
    list: async () => (await storage.list(jars)).map((name) => PREFIX + name).filter(isDigest),
    read: (digest, part) => storage.read(under(placeOf(digest), String(part))),
    write: (digest, part, bytes) => storage.write(under(placeOf(digest), String(part)), bytes),
    remove: (digest) => storage.removeTree(placeOf(digest)),
  };
}
