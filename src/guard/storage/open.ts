import { withDeadline } from '../../kube/deadline.ts';
import { messageOf } from '../../kube/errors.ts';
import type { Bridge } from '../bridge/bridge.ts';
import { needsBridge } from '../bridge/needs-bridge.ts';
import { openBridged } from './bridged.ts';
import { files } from './files.ts';
import { s3Settings } from './s3-settings.ts';
import {
  isS3,
  parseLocation,
  type StoreLocation,
  tryParseLocation,
  qualified,
  type S3Scheme,
  withoutEntropy,
} from './schemes.ts';
import type { Backend, Storage } from './storage.ts';

const DEFAULT_TIMEOUT_MS = 30_000;
// A run's directory can hold many thousands of files.
const REMOVAL_TIMEOUTS = 20;

type Work<T> = (backend: Backend, path: string, signal: AbortSignal) => Promise<T>;

export interface StorageOptions {
  timeoutMs?: number;
  /** Without a bridge, all of S3 is tried in Node, and other schemes are out of reach. */
  bridge?: Pick<Bridge, 'call'>;
  /** Which stores go through the bridge, if not just those that need it. */
  isBridged?: (scheme: string) => boolean;
}

/** The store as Flink would reach it with these properties. */
export function openStorage(
  properties: Record<string, string>,
  env: NodeJS.ProcessEnv,
  {
    timeoutMs = DEFAULT_TIMEOUT_MS,
    bridge,
    isBridged = (scheme) => needsBridge(scheme, Object.keys({ ...properties, ...env })),
  }: StorageOptions = {},
): Storage {
  const buckets = new Map<string, Backend>();

  async function backendFor(place: StoreLocation): Promise<Backend> {
    const { scheme, authority: name } = place;
    if (bridge && isBridged(scheme))
      return { ...openBridged(bridge, place), makeDirectory: (_, signal) => markPastBridge(place, signal) };
    if (scheme === 'file') return files;
    if (!isS3(scheme)) throw new Error(`this guard was started with no bridge to ${scheme}:// stores`);
    return bucketFor(scheme, name);
  }

  /** No plugin can mark a folder on S3, so Node tries, if Flink's properties alone tell it how to get there. */
  async function markPastBridge(
    { scheme, authority, path }: StoreLocation,
    signal: AbortSignal,
  ): Promise<void> {
    if (!isS3(scheme)) return;
    try {
      const { endpoint, credentials } = s3Settings({ scheme, bucket: authority }, properties, env);
      if (endpoint && credentials) await (await bucketFor(scheme, authority)).makeDirectory(path, signal);
    } catch {
      // The store may be open to the plugin only, with its own roles or trust store.
    }
  }

  async function bucketFor(scheme: S3Scheme, name: string): Promise<Backend> {
    const { openBucket } = await import('./s3.ts');
    const id = `${scheme}://${name}`;
    const bucket = buckets.get(id) ?? openBucket(name, s3Settings({ scheme, bucket: name }, properties, env));
    buckets.set(id, bucket);
    return bucket;
  }

  async function call<T>(verb: string, location: string, work: Work<T>, ms = timeoutMs): Promise<T> {
    const place = parseLocation(withoutEntropy(qualified(location, properties), properties));
    try {
      const deadline = { timeoutMs: ms, timeoutMessage: 'there was no answer' };
      return await withDeadline(deadline, async (signal) =>
        work(await backendFor(place), place.path, signal),
      );
    } catch (error) {
      throw new Error(`Could not ${verb} ${location}: ${messageOf(error)}.`);
    }
  }

  return {
    reaches(location) {
      const scheme = tryParseLocation(qualified(location, properties))?.scheme;
      return scheme !== undefined && (bridge !== undefined || scheme === 'file' || isS3(scheme));
    },
    list: (directory) =>
      call('list', directory, async (backend, path, signal) => (await backend.list(path, signal)).sort()),
    size: (location) => call('read', location, (backend, path, signal) => backend.size(path, signal)),
    writtenAt: (location) =>
      call('read', location, (backend, path, signal) => backend.writtenAt(path, signal)),
    read: (location, range) =>
      call('read', location, async (backend, path, signal) => {
        if (!range) return backend.read(path, undefined, signal);
        const { start, end } = range;
        if (!Number.isSafeInteger(start) || !Number.isSafeInteger(end) || start < 0 || end < start) {
          throw new Error(`${start} to ${end} is not a range of bytes`);
        }
        if (start < end) return backend.read(path, range, signal);
        // HTTP cannot ask for no bytes.
        return (await backend.size(path, signal)) === undefined ? undefined : Buffer.alloc(0);
      }),
    write: (location, text) =>
      call('write', location, (backend, path, signal) => backend.write(path, text, signal)),
    makeDirectory: (directory) =>
      call('create', directory, (backend, path, signal) => backend.makeDirectory(path, signal)),
    removeTree: (directory) =>
      call(
        'remove',
        directory,
        (backend, path, signal) => {
          if (path === '/') throw new Error('it is the root of its store');
          return backend.removeTree(path, signal);
        },
        timeoutMs * REMOVAL_TIMEOUTS,
      ),
  };
}
