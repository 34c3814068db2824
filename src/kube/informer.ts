import type { Logger } from 'pino';
import { keyOf, type KubeObject, type Resource } from '../schema/object.ts';
import { backoffMs, pause } from './backoff.ts';
import type { KubeClient } from './client.ts';
import { ApiError, hasCode, messageOf } from './errors.ts';
import { isNewer, type Store } from './store.ts';
import type { Watchdog } from './watchdog.ts';

const PAGE_SIZE = 250;
const MAX_BACKOFF_MS = 10_000;
const ABSENT_KIND_RETRY_MS = 30_000;
/**
 * Liveness fails after this many watch periods with no answer. A refusal counts as an answer, since no restart
 * cures it.
 */
const SILENT_PERIODS = 10;

/** What the watches of one controller share. The members are read at each use, so they may change. */
export interface WatchScope {
  /** Empty for all namespaces. */
  readonly namespaces: readonly string[];
  readonly watchSeconds: number;
  log: Logger;
  watchdog?: Watchdog;
}

interface InformerOptions<T> {
  resource: Resource;
  /** Undefined for all namespaces. */
  namespace: string | undefined;
  labelSelector?: string;
  fieldSelector?: string;
  /** The kind comes from an add-on: where it is missing or forbidden, there are simply none. */
  optional?: boolean;
  /** Cuts an object down to what is worth keeping. */
  trim: (object: T) => T;
  scope: WatchScope;
  /** Called after each list or watch is answered, and with the error after each that fails. */
  onOutcome?: (error?: unknown) => void;
}

/** Keeps a store current for one kind in one namespace, through any failure, until aborted. */
export class Informer<T extends KubeObject> {
  readonly #client: KubeClient;
  readonly #store: Store<T>;
  readonly #options: InformerOptions<T>;
  /** The version up to which the store is current. */
  #resourceVersion: string | undefined;
  #mustList = true;
  #failures = 0;
  #synced = false;
  #problem: string | undefined;

  constructor(client: KubeClient, store: Store<T>, options: InformerOptions<T>) {
    this.#client = client;
    this.#store = store;
    this.#options = options;
  }

  /** Whether the first list has arrived. */
  get synced(): boolean {
    return this.#synced;
  }

  /** What went wrong last, until it is put right. */
  get failure(): string | undefined {
    return this.#problem;
  }

  /** Why the store may be out of date, if it may be. */
  get problem(): string | undefined {
    return this.#problem ?? (this.#synced ? undefined : `${this.#options.resource.plural}: not listed yet`);
  }

  /** Stores the answer to a write, unless the watch is past that version and so may have seen the object deleted. */
  wrote(object: T): void {
    if (!isNewer(object.metadata.resourceVersion, this.#resourceVersion)) return;
    this.#store.put(this.#options.trim(object), { quietly: true });
  }

  async run(signal: AbortSignal, onSynced: () => void): Promise<void> {
    this.#expectAnswer();
    while (!signal.aborted) {
      const startedAt = performance.now();
      try {
        if (this.#mustList) await this.#list(signal);
        this.#markSynced(onSynced);
        await this.#watch(signal);
        // A server that ends every watch at once must not be asked in a tight loop.
        await pause(Math.max(0, startedAt + 250 - performance.now()), signal);
        this.#failures = 0;
      } catch (error) {
        if (signal.aborted) break;
        if (performance.now() - startedAt > MAX_BACKOFF_MS) this.#failures = 0;
        const waitMs = this.#recover(error, onSynced);
        if (error instanceof ApiError) this.#expectAnswer(waitMs);
        await pause(waitMs, signal);
      }
    }
    this.#options.scope.watchdog?.dismiss(this);
  }

  /** Tries a list and a watch, and keeps nothing. Resolves to what stands in their way, if anything does. */
  async probe(): Promise<string | undefined> {
    const { resource, namespace, labelSelector, optional } = this.#options;
    if (optional) return undefined;
    try {
      const { metadata } = await this.#client.list(resource, namespace, { labelSelector, limit: 1 });
      const query = { labelSelector, resourceVersion: metadata.resourceVersion, timeoutSeconds: 1 };
      const ignore = (): void => undefined;
      await this.#client.watch(resource, { namespace, query, timeoutMs: 6000, onOpen: ignore }, ignore);
      return undefined;
    } catch (error) {
      // A kind that is not served is missing from every namespace alike.
      return hasCode(error, 404) ? undefined : `cannot watch ${this.#subject}: ${messageOf(error)}`;
    }
  }

  get #subject(): string {
    const { resource, namespace } = this.#options;
    return `${resource.plural} in ${namespace === undefined ? 'all namespaces' : `namespace ${namespace}`}`;
  }

  #expectAnswer(afterMs = 0): void {
    const { watchdog, watchSeconds } = this.#options.scope;
    const seconds = SILENT_PERIODS * watchSeconds;
    watchdog?.expect(
      this,
      afterMs + seconds * 1000,
      `the watch of ${this.#subject} has had no answer for ${seconds} s`,
    );
  }

  #markSynced(onSynced: () => void): void {
    if (this.#synced) return;
    this.#synced = true;
    onSynced();
  }

  /** Returns how long to wait before the next try. */
  #recover(error: unknown, onSynced: () => void): number {
    const { resource, namespace, optional, scope } = this.#options;
    const expired =
      hasCode(error, 410) || (hasCode(error, 504) && /too large resource version/i.test(error.message));
    if (expired || hasCode(error, 404)) this.#mustList = true;
    if (optional && hasCode(error, 403, 404)) {
      this.#problem = undefined;
      this.#markSynced(onSynced);
      return ABSENT_KIND_RETRY_MS;
    }
    if (!expired) {
      const cause = hasCode(error, 404)
        ? 'the API server does not serve this kind; for our own kinds, run "spillway install-crds"'
        : messageOf(error);
      const problem = `${resource.plural}: ${cause}`;
      if (problem !== this.#problem)
        scope.log.warn({ resource: resource.plural, namespace, error: cause }, 'cannot watch; retrying');
      this.#problem = problem;
      this.#options.onOutcome?.(error);
    }
    const asked = error instanceof ApiError ? Math.min(error.retryAfterMs, MAX_BACKOFF_MS) : 0;
    return Math.max(asked, backoffMs(++this.#failures, 100, MAX_BACKOFF_MS));
  }

  async #list(signal: AbortSignal): Promise<void> {
    const { resource, namespace, labelSelector, fieldSelector, trim } = this.#options;
    const listed = new Map<string, T>();
    let page: { resourceVersion?: string; continue?: string } = {};
    do {
      // No resourceVersion: the list is then consistent, so a new leader never starts from the past.
      const { items, metadata } = await this.#client.list<T>(resource, namespace, {
        labelSelector,
        fieldSelector,
        limit: PAGE_SIZE,
        continue: page.continue,
      });
      // An aborted informer must not touch the store, which another may have taken over.
      signal.throwIfAborted();
      this.#expectAnswer();
      for (const item of items) {
        listed.set(
          keyOf(item.metadata),
          trim({ ...item, apiVersion: resource.apiVersion, kind: resource.kind }),
        );
      }
      page = metadata;
    } while (page.continue);

    // A list that is older than what we have seen means that etcd was restored from a backup.
    const rewound = isNewer(this.#resourceVersion, page.resourceVersion);
    for (const { metadata } of this.#store.values()) {
      const key = keyOf(metadata);
      if (namespace !== undefined && metadata.namespace !== namespace) continue;
      if (rewound) this.#store.remove(key, metadata.resourceVersion);
      else if (!listed.has(key)) this.#store.remove(key, page.resourceVersion);
    }
    for (const object of listed.values()) this.#store.put(object);
    this.#resourceVersion = page.resourceVersion;
    this.#mustList = false;
    this.#problem = undefined;
    this.#options.onOutcome?.();
  }

  #watch(signal: AbortSignal): Promise<void> {
    const { resource, namespace, labelSelector, fieldSelector, trim, scope } = this.#options;
    const { watchSeconds } = scope;
    const timeoutSeconds = Math.ceil(watchSeconds * (0.75 + Math.random() / 4));
    return this.#client.watch<T>(
      resource,
      {
        namespace,
        signal,
        query: {
          labelSelector,
          fieldSelector,
          resourceVersion: this.#resourceVersion,
          allowWatchBookmarks: true,
          timeoutSeconds,
        },
        // The server ends every watch on time, so one that runs over has stalled silently.
        timeoutMs: (watchSeconds + Math.min(watchSeconds, 10)) * 1000,
        onOpen: () => {
          this.#problem = undefined;
          this.#options.onOutcome?.();
          this.#expectAnswer(timeoutSeconds * 1000);
        },
      },
      ({ type, object }) => {
        if (signal.aborted) return;
        const { resourceVersion } = object.metadata;
        if (type === 'DELETED') this.#store.remove(keyOf(object.metadata), resourceVersion);
        else if (type !== 'BOOKMARK') this.#store.put(trim(object));
        this.#resourceVersion = resourceVersion;
      },
    );
  }
}
