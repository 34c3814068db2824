import type { Interpreted } from '../contracts/interpreter.ts';
import type { ResourceDefinition } from '../schema/resource-definition.ts';
import { keyOf, type KubeObject } from '../schema/object.ts';
import { Cache, type WatchScope } from '../kube/cache.ts';
import type { KubeClient } from '../kube/client.ts';
import { isListing, KindWatches, type KindWatch } from '../kube/kind-watches.ts';
import { NAMESPACES } from '../kube/resources.ts';
import { Dependants } from './binding/dependants.ts';
import { decryptWork } from './encryption/stored-work.ts';
import { WorkKey } from './encryption/work-key.ts';
import type { Binding } from './model/binding.ts';
import type { Cluster } from './model/cluster.ts';
import {
  bindingKinds,
  clusterKind,
  overrideKinds,
  propagationKinds,
  refusedKinds,
  taintPolicyKind,
  workKind,
} from './model/kinds.ts';
import { bindingOfWork } from './model/metadata.ts';
import { bindingKey, isReserved, namedAs } from './model/names.ts';
import type { OverridePolicy, Policy, PropagationPolicy, TaintPolicy } from './model/policies.ts';
import type { Work } from './model/work.ts';

/** Who is told of a change that the hub did not make itself. */
interface Listeners {
  onCluster(name: string): void;
  onPolicy(kind: string, key: string): void;
  /** The binding of this key has changed, or its template, or one of its Works. */
  onBinding(key: string): void;
  onWork(work: Work): void;
  onKindSettled(watch: KindWatch<Interpreted>): void;
}

/** Drops managedFields, which the fleet does not need since it never applies. A write without them leaves them alone. */
export function withoutManagedFields<T extends KubeObject>(object: T): T {
  object.metadata.managedFields = undefined;
  return object;
}

/** A namespaced kind and its cluster-wide twin. Keys of the second start with a slash. */
class Scoped<T extends KubeObject> {
  readonly caches: [Cache<T>, Cache<T>];

  constructor(
    kinds: [ResourceDefinition<T>, ResourceDefinition<T>],
    open: (kind: ResourceDefinition<T>) => Cache<T>,
  ) {
    this.caches = [open(kinds[0]), open(kinds[1])];
  }

  cacheOf(key: string): Cache<T> {
    return this.caches[key.startsWith('/') ? 1 : 0];
  }

  get(key: string): T | undefined {
    return this.cacheOf(key).store.get(key);
  }

  values(): T[] {
    return this.caches.flatMap(({ store }) => store.values());
  }
}

/** Everything that the hub's API server holds for the fleet, kept current. Its objects are read-only. */
export class HubState {
  readonly clusters: Cache<Cluster>;
  readonly propagation: Scoped<PropagationPolicy>;
  readonly overrides: Scoped<OverridePolicy>;
  readonly taintPolicies: Cache<TaintPolicy>;
  readonly bindings: Scoped<Binding>;
  /** The Works, grouped by their binding's key. They are decrypted, if the key was loaded before they were read. */
  readonly works: Cache<Work>;
  readonly workKey: WorkKey;
  /** The templates, grouped by their binding's key. */
  readonly templates: KindWatches<Interpreted>;
  readonly dependants = new Dependants();
  /** Every kind of policy, by name. */
  readonly policies = new Map<string, { kind: ResourceDefinition; cache: Cache<Policy> }>();
  readonly #caches: Pick<Cache, 'run' | 'isSynced' | 'problems'>[] = [];
  readonly #listeners: Listeners;
  readonly #stop = new AbortController();
  #isSynced = false;

  constructor(client: KubeClient, scope: WatchScope, listeners: Listeners) {
    const open = <T extends KubeObject>(
      { resource }: ResourceDefinition<T>,
      onChange: (group: string) => void,
      groupOf?: (object: T) => string | undefined,
      project: (object: T) => T = withoutManagedFields,
    ): Cache<T> => {
      const source = {
        resource,
        project,
        groupOf: (object: T) => groupOf?.(object) ?? keyOf(object.metadata),
      };
      const cache = new Cache<T>(client, source, scope, onChange);
      this.#caches.push(cache);
      return cache;
    };
    const openPolicies = <T extends Policy>(kind: ResourceDefinition<T>): Cache<T> => {
      const cache = open(kind, (key) => listeners.onPolicy(kind.resource.kind, key));
      this.policies.set(kind.resource.kind, { kind, cache: cache as unknown as Cache<Policy> });
      return cache;
    };
    const onBinding = (key: string): void => {
      this.wakeDependencies(key);
      listeners.onBinding(key);
    };
    const onWorks = (group: string): void => {
      listeners.onBinding(group);
      for (const work of this.works.store.inGroup(group)) listeners.onWork(work);
    };
    this.#listeners = listeners;
    this.clusters = open(clusterKind, (key) => listeners.onCluster(key.slice(1)));
    this.propagation = new Scoped(propagationKinds, openPolicies);
    this.overrides = new Scoped(overrideKinds, openPolicies);
    this.taintPolicies = openPolicies(taintPolicyKind);
    for (const kind of refusedKinds) openPolicies(kind);
    this.bindings = new Scoped(bindingKinds, (kind) => open(kind, onBinding));
    this.workKey = new WorkKey(client);
    this.works = open(workKind, onWorks, bindingOfWork, (work) =>
      decryptWork(withoutManagedFields(work), this.workKey),
    );
    this.templates = new KindWatches({
      client,
      scope,
      signal: this.#stop.signal,
      source: {
        project: withoutManagedFields,
        groupOf: (object) => (isReserved(object) ? undefined : bindingKey(namedAs(object))),
      },
      onChange: (key) => listeners.onBinding(key),
      onSettled: (watch) => listeners.onKindSettled(watch),
    });
  }

  /** Whether every cache has been listed. Until then, what is missing from one may well exist. */
  get isSynced(): boolean {
    return (this.#isSynced ||= this.#caches.every((cache) => cache.isSynced(undefined)));
  }

  get problems(): string[] {
    return [
      ...this.#caches.flatMap((cache) => cache.problems),
      // Any policy can name a kind that cannot be watched, and its own status says so.
      ...this.templates.all.filter(isListing).map(({ kind }) => `${kind}: not listed yet`),
    ];
  }

  /** Watches until aborted. */
  async run(signal: AbortSignal, onSynced: () => void): Promise<void> {
    const check = (): void => {
      if (!this.isSynced) return;
      this.watchWantedKinds();
      onSynced();
    };
    signal.addEventListener('abort', () => this.watchNoKinds(), { once: true });
    await Promise.all(this.#caches.map((cache) => cache.run(signal, check)));
  }

  /** Watches the kinds that a policy selects or a binding still holds or needs, and no others. */
  watchWantedKinds(): void {
    const kinds = [
      NAMESPACES,
      ...this.propagation.values().flatMap(({ spec }) => spec.resourceSelectors),
      ...this.bindings.values().map(({ spec }) => spec.resource),
      ...this.dependants.references(),
    ];
    for (const kind of kinds) this.templates.want(kind);
    this.templates.keepOnly(kinds);
  }

  /** Ends the templates' watches, and starts no more. */
  watchNoKinds(): void {
    this.#stop.abort();
  }

  allTemplates(): Interpreted[] {
    return this.templates.all.flatMap(({ cache }) => cache?.store.values() ?? []);
  }

  /** Tells the dependencies of this binding, old and new, that it may have changed. */
  wakeDependencies(key: string): void {
    for (const [dependency, reference] of this.dependants.update(key, this.bindings.get(key))) {
      this.templates.want(reference);
      this.#listeners.onBinding(dependency);
    }
  }
}
