import { lstat, lutimes, readdir, realpath, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';

// Other checkouts share the cache, and may be about to load an entry that they have just used.
const unusedForMs = 30 * 60_000;

/** Marks a cache entry as used, and removes those of the same name that nothing has used for a while. */
export async function retireOthers(entry: string): Promise<void> {
  const now = new Date();
  await lutimes(entry, now, now);
  for (const name of await readdir(dirname(entry))) {
    if (withoutDigest(name) !== withoutDigest(basename(entry))) continue;
    const other = join(dirname(entry), name);
    // Another process may be removing the same entry.
    const usedAt = (await lstat(other).catch(() => undefined))?.mtimeMs ?? Infinity;
    if (now.getTime() - usedAt < unusedForMs) continue;
    const directory = await realpath(other).catch(() => undefined);
    await rm(other, { force: true });
    if (directory) await rm(directory, { recursive: true, force: true });
  }
}

function withoutDigest(name: string): string {
  return name.slice(0, name.lastIndexOf('-'));
}
