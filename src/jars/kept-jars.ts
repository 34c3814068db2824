// A copy of a job's jar beside its state, since a password expires, a tag is deleted and a registry goes
// down long before the job needs its jar again. A copy is in parts, so that none of it needs much memory or
// a long deadline. It has no record of being whole: only its digest says so, each time that it is read.
import { createHash } from 'node:crypto';
import { open } from 'node:fs/promises';
import { writeAtomically } from './download.ts';
import { isDigest } from './reference.ts';

/** Every part but the last has this size. Later releases must read what this one stored. */
export const PART_BYTES = 4 * 1024 * 1024;

/** One job's kept jars, by their digests. */
export interface JarFolder {
  list(): Promise<string[]>;
  /** Undefined if there is no such part. Parts count from 0. */
  read(digest: string, part: number): Promise<Buffer | undefined>;
  write(digest: string, part: number, bytes: Buffer): Promise<void>;
  remove(digest: string): Promise<void>;
}

class NotKept extends Error {}

/** False, with `file` as it was, unless a sound copy is kept. */
export async function restoreJar(folder: JarFolder, digest: string, file: string): Promise<boolean> {
  if (!isDigest(digest)) return false;
  try {
    await writeAtomically(file, async (handle) => {
      const hash = createHash('sha256');
      for (let part = 0, size = PART_BYTES; size === PART_BYTES; part++) {
        const bytes = (await folder.read(digest, part)) ?? Buffer.alloc(0);
        size = bytes.length;
        hash.update(bytes);
        await handle.appendFile(bytes);
      }
      if (`sha256:${hash.digest('hex')}` !== digest) throw new NotKept();
    });
    return true;
  } catch (error) {
    if (error instanceof NotKept) return false;
    throw error;
  }
}

/** Safe to repeat, and mends a damaged copy. `file` must be known to have that digest. */
export async function keepJar(folder: JarFolder, digest: string, file: string): Promise<void> {
  const handle = await open(file);
  try {
    const { size } = await handle.stat();
    for (let start = 0; start < size; start += PART_BYTES) {
      const bytes = Buffer.alloc(Math.min(PART_BYTES, size - start));
      const { bytesRead } = await handle.read(bytes, 0, bytes.length, start);
      if (bytesRead < bytes.length) throw new Error(`${file} was cut short while it was read`);
      await folder.write(digest, start / PART_BYTES, bytes);
    }
  } finally {
    await handle.close();
  }
}

export async function removeOtherJars(folder: JarFolder, needed: (string | undefined)[]): Promise<void> {
  for (const digest of await folder.list()) if (!needed.includes(digest)) await folder.remove(digest);
}
