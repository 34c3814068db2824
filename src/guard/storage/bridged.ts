// A store that is reached through Flink's own FileSystem, whose promises are weaker than a backend's.
import { randomBytes } from 'node:crypto';
import { posix } from 'node:path';
import { messageOf } from '../../kube/errors.ts';
import type { Bridge } from '../bridge/bridge.ts';
import type { BridgeField } from '../bridge/connection.ts';
import { METADATA } from '../location.ts';
import { isS3, traitsOf, type StoreLocation, type StoreTraits } from './schemes.ts';
import { DRAFT_PREFIX, type Backend, type ByteRange } from './storage.ts';

/** A rename cannot replace, so a file is moved to this name while its successor is put in place. */
const ASIDE_PREFIX = '.spillway-replaced-';
/** A job's archive can be larger than the bridge's heap. */
const CHUNK_BYTES = 1024 * 1024;
/** How often to try a step that loses a race with another writer. */
const TRIES = 3;

interface Status {
  isDirectory: boolean;
  size: number;
  time: Date;
}

const asideOf = (path: string): string =>
  posix.join(posix.dirname(path), ASIDE_PREFIX + posix.basename(path));

export function openBridged(bridge: Pick<Bridge, 'call'>, place: StoreLocation): Backend {
  const store = (signal: AbortSignal): BridgedStore => new BridgedStore(bridge, place, signal);
  return {
    list: (path, signal) => store(signal).list(path),
    size: async (path, signal) => (await store(signal).describe(path))?.size,
    writtenAt: async (path, signal) => (await store(signal).describe(path))?.time,
    read: (path, range, signal) => store(signal).read(path, range),
    write: (path, content, signal) => store(signal).write(path, content),
    // Flink makes its own directories, and is the same user as the bridge.
    makeDirectory: () => Promise.resolve(),
    removeTree: (path, signal) => store(signal).removeTree(path),
  };
}

/** The store for one operation, which `signal` gives up on. */
class BridgedStore {
  readonly #bridge: Pick<Bridge, 'call'>;
  readonly #place: StoreLocation;
  readonly #traits: StoreTraits;
  readonly #signal: AbortSignal;

  constructor(bridge: Pick<Bridge, 'call'>, place: StoreLocation, signal: AbortSignal) {
    this.#bridge = bridge;
    this.#place = place;
    this.#traits = traitsOf(place.scheme);
    this.#signal = signal;
  }

  async list(path: string): Promise<string[]> {
    const names = await this.#names(path);
    if (names.length === 0) await this.#requireRoot();
    const shown = names
      .filter((name) => !name.startsWith(DRAFT_PREFIX))
      .map((name) => (name.startsWith(ASIDE_PREFIX) ? name.slice(ASIDE_PREFIX.length) : name));
    return [...new Set(shown)];
  }

  describe(path: string): Promise<Status | undefined> {
    return this.#find(path, (each) => this.#fileStatus(each));
  }

  read(path: string, range: ByteRange | undefined): Promise<Buffer | undefined> {
    return this.#find(path, (each) => this.#readFile(each, range));
  }

  async write(path: string, content: string | Uint8Array): Promise<void> {
    if (this.#traits.hasWholeWrites) return this.#create(path, content);
    const draft = posix.join(posix.dirname(path), DRAFT_PREFIX + randomBytes(8).toString('hex'));
    await this.#create(draft, content);
    // A rename that does replace may delete first.
    if (!(await this.#status(path)) && (await this.#rename(draft, path))) return;
    try {
      await this.#replace(path, draft, content);
    } finally {
      await this.#ask('delete', draft).catch(() => undefined);
    }
  }

  async removeTree(path: string): Promise<void> {
    if (!this.#traits.hasWholeWrites) await this.#ask('delete', asideOf(path));
    if (String(await this.#ask('delete', path)) === 'true') return;
    await this.#requireRoot();
    if (await this.#status(path)) throw new Error('the store would not delete it');
  }

  #location(path: string): string {
    return `${this.#place.scheme}://${this.#place.authority}${path}`;
  }

  #ask(verb: string, path: string, ...fields: BridgeField[]): Promise<Buffer[] | undefined> {
    return this.#bridge.call(verb, [this.#location(path), ...fields], this.#signal);
  }

  async #status(path: string): Promise<Status | undefined> {
    const [isDirectory, size, time] = (await this.#ask('status', path))?.map(String) ?? [];
    if (isDirectory === undefined) return undefined;
    return { isDirectory: isDirectory === 'true', size: Number(size), time: new Date(Number(time)) };
  }

  /** A file system that describes each entry in turn says "not found" if one of them goes meanwhile. */
  async #names(path: string): Promise<string[]> {
    for (let tries = 0; tries < TRIES; tries++) {
      const names = await this.#ask('list', path);
      if (names) return names.map(String);
      if (!(await this.#status(path))?.isDirectory) return [];
    }
    throw new Error('the store describes it, but will not list it');
  }

  async #fileStatus(path: string): Promise<Status | undefined> {
    const status = await this.#status(path);
    if (!status || status.isDirectory) return undefined;
    if (status.size > 0) return status;
    // Flink tells its sinks to commit only after it has closed this file, and keeps the checkpoint before until
    // then. So where it writes the file in place, an empty one is a checkpoint that never completed.
    if (this.#traits.showsEmptyMetadata && posix.basename(path) === METADATA) return undefined;
    // The Presto plugin can take a folder for an empty file.
    return isS3(this.#place.scheme) && (await this.#ask('list', path))?.length ? undefined : status;
  }

  /** Looks where a replacement may have put the file, and believes that it is absent only if its store is there. */
  async #find<T>(path: string, look: (path: string) => Promise<T | undefined>): Promise<T | undefined> {
    for (const each of this.#traits.hasWholeWrites ? [path] : [path, asideOf(path), path]) {
      const found = await look(each);
      if (found !== undefined) return found;
    }
    await this.#requireRoot();
    return undefined;
  }

  async #requireRoot(): Promise<void> {
    const { root } = this.#traits;
    if (!root) return;
    // Rights to objects need not cover their bucket, but only a bucket that exists can refuse.
    const isThere = await this.#status('/').catch((error: unknown) => {
      if (/\b403\b/.test(messageOf(error))) return true;
      throw error;
    });
    if (!isThere) throw new Error(`the ${root} does not exist`);
  }

  async #readFile(path: string, range: ByteRange | undefined): Promise<Buffer | undefined> {
    for (let tries = 0; tries < TRIES; tries++) {
      // The status comes first, since Presto opens a missing file without complaint, and a seek past the end never
      // returns.
      const status = await this.#fileStatus(path);
      if (!status) return undefined;
      const bytes = await this.#readChunks(path, status.size, range);
      // On gs a file that is replaced just then is "not found" too.
      if (bytes) return bytes;
    }
    throw new Error('the store describes it, but will not serve it');
  }

  async #readChunks(path: string, size: number, range: ByteRange | undefined): Promise<Buffer | undefined> {
    const { start = 0, end = Infinity } = range ?? {};
    const chunks: Buffer[] = [];
    for (let at = start; at < Math.min(end, size); at += CHUNK_BYTES) {
      // Read past that size: the file may have been replaced by a longer one.
      const [chunk] =
        (await this.#ask('read', path, String(at), String(Math.min(CHUNK_BYTES, end - at)))) ?? [];
      if (!chunk) return undefined;
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  }

  async #create(path: string, content: string | Uint8Array): Promise<void> {
    try {
      if (!(await this.#ask('create', path, content)))
        throw new Error('the store says that its folder is not found');
    } catch (error) {
      // For a missing bucket or container, the plugins' own words are obscure.
      await this.#requireRoot();
      // Of two writes to gs that overlap, one fails.
      const present =
        this.#traits.hasWholeWrites && (await this.#readFile(path, undefined).catch(() => undefined));
      if (!present || !present.equals(Buffer.from(content))) throw error;
    }
  }

  async #rename(from: string, to: string): Promise<boolean> {
    return String(await this.#ask('rename', from, this.#location(to))) === 'true';
  }

  /** A crash between any two steps leaves the old text or the new. */
  async #replace(path: string, draft: string, content: string | Uint8Array): Promise<void> {
    for (let tries = 0; tries < TRIES; tries++) {
      // The usual case: two guards record the same fact.
      const present = await this.#readFile(path, undefined);
      if (present?.equals(Buffer.from(content))) return;
      if (present) {
        await this.#ask('delete', asideOf(path));
        await this.#rename(path, asideOf(path));
      }
      if (!(await this.#rename(draft, path))) continue;
      await this.#ask('delete', asideOf(path));
      return;
    }
    throw new Error('the store would not rename its draft');
  }
}
