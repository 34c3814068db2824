// An entry is built in a directory of its own under `store/`, and published by creating a symbolic
// link to it. Creating a link is atomic and fails if the name is taken, so a half-made entry is never
// seen, and of two processes that race, the loser discards its copy. Nothing is moved after it is
// built, because conda packages record their own path.
import { createHash } from 'node:crypto';
import { existsSync, lstatSync } from 'node:fs';
import { chmod, mkdir, mkdtemp, readdir, realpath, rm, stat, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';

const abandonedAfterMs = 6 * 60 * 60 * 1000;
const building = new Map<string, Promise<void>>();

export function cacheDirectory(): string {
  const { SPILLWAY_CACHE, XDG_CACHE_HOME } = process.env;
  return resolve(SPILLWAY_CACHE || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'spillway'));
}

/** The directory that `build` fills, built only if no entry has this name and these inputs. */
export async function cached(
  name: string,
  inputs: unknown,
  build: (directory: string) => Promise<void>,
): Promise<string> {
  const digest = createHash('sha256').update(JSON.stringify(inputs)).digest('hex').slice(0, 12);
  const entry = join(cacheDirectory(), `${name.replaceAll(/[^\w.-]/g, '-')}-${digest}`);
  if (existsSync(entry)) return entry;
  const pending = building.get(entry) ?? publish(entry, build).finally(() => building.delete(entry));
  building.set(entry, pending);
  await pending;
  return entry;
}

async function publish(entry: string, build: (directory: string) => Promise<void>): Promise<void> {
  const store = join(cacheDirectory(), 'store');
  await mkdir(store, { recursive: true });
  await removeAbandoned(store);
  // A link whose directory was deleted by hand would hold the name for ever.
  if (lstatSync(entry, { throwIfNoEntry: false }) && !existsSync(entry)) await rm(entry, { force: true });
  const directory = await mkdtemp(join(store, `${basename(entry)}.`));
  try {
    await chmod(directory, 0o755);
    await build(directory);
    await symlink(join('store', basename(directory)), entry);
  } catch (error) {
    await rm(directory, { recursive: true, force: true });
    if (!existsSync(entry)) throw error;
  }
}

/** Removes what crashed builds left. Age tells them from live ones, whose deadlines are far shorter. */
async function removeAbandoned(store: string): Promise<void> {
  for (const name of await readdir(store)) {
    const directory = join(store, name);
    const entry = join(cacheDirectory(), name.slice(0, name.lastIndexOf('.')));
    const published = await realpath(entry).catch(() => '');
    if (basename(published) === name) continue;
    const { mtimeMs } = await stat(directory).catch(() => ({ mtimeMs: Date.now() }));
    if (Date.now() - mtimeMs > abandonedAfterMs) await rm(directory, { recursive: true, force: true });
  }
}
