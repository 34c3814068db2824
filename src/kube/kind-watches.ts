import { setMaxListeners } from 'node:events';
import type { KubeObject } from '../schema/object.ts';
import { backoffMs, pause } from './backoff.ts';
import { Cache, type Source, type WatchScope } from './cache.ts';
import type { KubeClient } from './client.ts';
import { findResource } from './discovery.ts';
import { messageOf } from './errors.ts';

export type KindName = Pick<KubeObject, 'apiVersion' | 'kind'>;

export interface KindWatch<T extends KubeObject> extends KindName {
  /** Set once the first list has arrived. */
  cache?: Cache<T>;
  /** The server does not serve the kind. The kind is looked up again from time to time. */
  isUnserved?: boolean;
  /** Why the kind cannot be looked up or watched. */
  failure(): string | undefined;
}

interface KindWatchOptions<T extends KubeObject> {
  client: KubeClient;
  source: Omit<Source<T>, 'resource'>;
  scope: WatchScope;
  /** Ends every watch. */
  signal: AbortSignal;
  onChange(group: string): void;
  /** The kind has been listed, or found not to be served. */
  onSettled(watch: KindWatch<T>): void;
}

const MAX_DISCOVERY_RETRY_MS = 5000;

export const hasBeenListed = ({ cache, isUnserved }: KindWatch<KubeObject>): boolean =>
  Boolean(cache ?? isUnserved);

/**
 * Whether the first list is still on its way. A watch that has failed does not count, since its list may never
 * come.
 */
export const isListing = (watch: KindWatch<KubeObject>): boolean => !hasBeenListed(watch) && !watch.failure();

const idOf = ({ apiVersion, kind }: KindName): string => `${apiVersion} ${kind}`;

/** Watches of kinds that are only known at run time, each started when first wanted. */
export class KindWatches<T extends KubeObject> {
  readonly #options: KindWatchOptions<T>;
  readonly #watches = new Map<string, { watch: KindWatch<T>; stop: AbortController }>();

  constructor(options: KindWatchOptions<T>) {
    this.#options = options;
    options.signal.addEventListener('abort', () => this.keepOnly([]), { once: true });
  }

  get all(): KindWatch<T>[] {
    return [...this.#watches.values()].map(({ watch }) => watch);
  }

  want({ apiVersion, kind }: KindName): KindWatch<T> {
    const known = this.#watches.get(idOf({ apiVersion, kind }));
    if (known) return known.watch;
    const watch: KindWatch<T> = { apiVersion, kind, failure: () => undefined };
    if (this.#options.signal.aborted) return watch;
    const stop = new AbortController();
    setMaxListeners(0, stop.signal);
    this.#watches.set(idOf(watch), { watch, stop });
    void this.#run(watch, stop.signal);
    return watch;
  }

  keepOnly(kinds: Iterable<KindName>): void {
    const kept = new Set(Array.from(kinds, idOf));
    for (const [id, { stop }] of this.#watches) {
      if (kept.has(id)) continue;
      stop.abort();
      this.#watches.delete(id);
    }
  }

  /** Never rejects. */
  async #run(watch: KindWatch<T>, signal: AbortSignal): Promise<void> {
    const options = this.#options;
    const { client, source, scope } = options;
    for (let tries = 1; !signal.aborted; tries++) {
      try {
        const resource = await findResource(client, watch.apiVersion, watch.kind);
        if (resource) {
          const cache = new Cache<T>(client, { ...source, resource }, scope, (group) => {
            if (watch.cache && !signal.aborted) options.onChange(group);
          });
          Object.assign(watch, { isUnserved: false, failure: () => cache.failure });
          return await cache.run(signal, () => options.onSettled(Object.assign(watch, { cache })));
        }
        if (!watch.isUnserved)
          options.onSettled(Object.assign(watch, { isUnserved: true, failure: () => undefined }));
      } catch (error) {
        watch.failure = () => `${watch.kind}: ${messageOf(error)}`;
      }
      await pause(backoffMs(tries, 250, MAX_DISCOVERY_RETRY_MS), signal);
    }
  }
}
