import type { Logger } from 'pino';
import type { KubeObject, Resource } from '../api/object.ts';
import { FIELD_MANAGER, type KubeClient } from './client.ts';
import { Informer } from './informer.ts';
import { Store } from './store.ts';

/** What to watch. */
export interface Source<T extends KubeObject = KubeObject> {
  resource: Resource;
  labelSelector?: string;
  optional?: boolean;
  /** The key of the resource whose pass reads this object. */
  groupOf(object: T): string | undefined;
  /** Keeps only the fields that passes read. */
  project?(object: T): T;
}

export interface WatchScope {
  /** All of them if empty. */
  namespaces: readonly string[];
  watchSeconds: number;
  log: Logger;
}

const OTHER_MANAGER = Object.freeze({});

/** Field ownership is half of a typical object. Only the position and operation of our own entry matter. */
function withoutFieldSets<T extends KubeObject>(object: T): T {
  object.metadata.managedFields = object.metadata.managedFields?.map(({ manager, operation, subresource }) =>
    manager === FIELD_MANAGER && !subresource ? { manager: FIELD_MANAGER, operation } : OTHER_MANAGER,
  );
  return object;
}

/** One kind, watched in every namespace that we manage. Its objects are read-only. */
export class Cache<T extends KubeObject = KubeObject> {
  readonly resource: Resource;
  readonly store: Store<T>;
  readonly #informers = new Map<string | undefined, Informer<T>>();

  constructor(client: KubeClient, source: Source<T>, scope: WatchScope, onChange: (group: string) => void) {
    const { resource, labelSelector, optional } = source;
    const { namespaces, watchSeconds, log } = scope;
    const trim = (object: T): T => withoutFieldSets(source.project?.(object) ?? object);
    this.resource = resource;
    this.store = new Store((object) => source.groupOf(object), onChange);
    for (const namespace of namespaces.length > 0 ? namespaces : [undefined]) {
      const options = { resource, namespace, labelSelector, optional, trim, watchSeconds, log };
      this.#informers.set(namespace, new Informer(client, this.store, options));
    }
  }

  get problems(): string[] {
    return [...this.#informers.values()].flatMap((informer) => informer.problem ?? []);
  }

  get failure(): string | undefined {
    return [...this.#informers.values()].find((informer) => informer.failure)?.failure;
  }

  /** Namespaces sync one by one, so that a forbidden one holds up no other. */
  isSynced(namespace: string | undefined): boolean {
    return this.#informerFor(namespace)?.synced ?? false;
  }

  wrote(object: T): void {
    this.#informerFor(object.metadata.namespace)?.wrote(object);
  }

  async run(signal: AbortSignal, onSynced: () => void): Promise<void> {
    await Promise.all([...this.#informers.values()].map((informer) => informer.run(signal, onSynced)));
  }

  #informerFor(namespace: string | undefined): Informer<T> | undefined {
    return this.#informers.get(namespace) ?? this.#informers.get(undefined);
  }
}
