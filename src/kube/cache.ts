import { keyOf, type KubeObject, type Metadata, type Resource } from '../schema/object.ts';
import { aborted, childStop } from './backoff.ts';
import { FIELD_MANAGER, type KubeClient } from './client.ts';
import { Informer, type WatchScope } from './informer.ts';
import { Store } from './store.ts';

/** A kind to watch, and whose pass each of its objects concerns. */
export interface Source<T extends KubeObject = KubeObject> {
  resource: Resource;
  labelSelector?: string;
  optional?: boolean;
  /** The key of the resource whose pass reads this object. */
  groupOf(object: T): string | undefined;
  /** Keeps only the fields that passes read. */
  project?(object: T): T;
}

export type { WatchScope };

const OTHER_MANAGER = Object.freeze({});

/**
 * Drops most of `managedFields`, which is half of a typical object. Only the position and operation of
 * Spillway's own entry matter, and for a load balancer, which settings that entry owns.
 */
function withoutFieldSets<T extends KubeObject>(object: T): T {
  const isBalancer = (object as { spec?: { type?: unknown } }).spec?.type === 'LoadBalancer';
  object.metadata.managedFields = object.metadata.managedFields?.map(
    ({ manager, operation, subresource, fieldsV1 }) =>
      manager === FIELD_MANAGER && !subresource
        ? { manager: FIELD_MANAGER, operation, ...(isBalancer && { fieldsV1 }) }
        : OTHER_MANAGER,
  );
  return object;
}

/** One kind, watched in every namespace that we manage. Its objects are read-only. */
export class Cache<T extends KubeObject = KubeObject> {
  readonly resource: Resource;
  readonly store: Store<T>;
  readonly #scope: WatchScope;
  readonly #open: (namespace: string | undefined) => Informer<T>;
  /** One informer for each namespace, or one for all: two that overlapped could bring a deleted object back. */
  readonly #informers = new Map<string | undefined, Informer<T>>();
  readonly #stops = new Map<string | undefined, AbortController>();
  #running: { signal: AbortSignal; onSynced: () => void } | undefined;

  constructor(client: KubeClient, source: Source<T>, scope: WatchScope, onChange: (group: string) => void) {
    const { resource, labelSelector, optional } = source;
    const trim = (object: T): T => withoutFieldSets(source.project?.(object) ?? object);
    this.resource = resource;
    this.store = new Store((object) => source.groupOf(object), onChange);
    this.#scope = scope;
    this.#open = (namespace) =>
      new Informer(client, this.store, { resource, namespace, labelSelector, optional, trim, scope });
    this.followScope();
  }

  get problems(): string[] {
    return [...this.#informers.values()].flatMap((informer) => informer.problem ?? []);
  }

  get failure(): string | undefined {
    return [...this.#informers.values()].find((informer) => informer.failure)?.failure;
  }

  covers(namespace: string | undefined): boolean {
    return this.#informerFor(namespace) !== undefined;
  }

  /** Namespaces sync one by one, so that a forbidden one holds up no other. */
  isSynced(namespace: string | undefined): boolean {
    return this.#informerFor(namespace)?.synced ?? false;
  }

  /** Stores the answer to a write, so that the next pass sees it. The write's echo from the watch starts no pass. */
  write(target: Metadata, request: Promise<T>): Promise<T> {
    return this.store.awaiting(
      keyOf(target),
      request.then((stored) => {
        this.#informerFor(target.namespace)?.wrote(stored);
        return stored;
      }),
    );
  }

  /**
   * As `write`, for a change of metadata. Removing a finalizer may end a deleted object, so that answer is not
   * stored.
   */
  edit(target: Metadata, request: Promise<T>): Promise<T> {
    return target.deletionTimestamp ? request : this.write(target, request);
  }

  /** Watches until aborted. */
  async run(signal: AbortSignal, onSynced: () => void): Promise<void> {
    this.#running = { signal, onSynced };
    this.followScope();
    await aborted(signal);
  }

  /** What would fail among the watches that these namespaces would add. */
  async probe(namespaces: readonly string[]): Promise<string[]> {
    const added = this.#watchesFor(namespaces).filter((namespace) => !this.#informers.has(namespace));
    const failures = await Promise.all(added.map((namespace) => this.#open(namespace).probe()));
    return failures.flatMap((failure) => failure ?? []);
  }

  /** Starts and ends watches to match the scope. Objects that it no longer covers stay until `prune`. */
  followScope(): void {
    const wanted = new Set(this.#watchesFor(this.#scope.namespaces));
    for (const namespace of this.#informers.keys()) {
      if (wanted.has(namespace)) continue;
      this.#stops.get(namespace)?.abort();
      this.#stops.delete(namespace);
      this.#informers.delete(namespace);
    }
    for (const namespace of wanted) {
      const informer = this.#informers.get(namespace) ?? this.#open(namespace);
      this.#informers.set(namespace, informer);
      if (!this.#running || this.#stops.has(namespace)) continue;
      const stop = childStop(this.#running.signal);
      this.#stops.set(namespace, stop);
      void informer.run(stop.signal, this.#running.onSynced);
    }
  }

  prune(): void {
    for (const { metadata } of this.store.values())
      if (!this.covers(metadata.namespace)) this.store.remove(keyOf(metadata), metadata.resourceVersion);
  }

  #watchesFor(namespaces: readonly string[]): readonly (string | undefined)[] {
    return namespaces.length > 0 && !this.resource.isClusterScoped ? namespaces : [undefined];
  }

  #informerFor(namespace: string | undefined): Informer<T> | undefined {
    return this.#informers.get(namespace) ?? this.#informers.get(undefined);
  }
}
