import { isReported } from '../../schema/foreign.ts';
import { kindLabelOf } from '../../schema/group-kind.ts';
import { keyOf } from '../../schema/object.ts';
import { redact } from '../../schema/secrets/redact.ts';
import { Cache } from '../../kube/cache.ts';
import { hasCode, messageOf } from '../../kube/errors.ts';
import { Adoption } from './adoption.ts';
import { Children } from '../children/children.ts';
import { publishMetrics } from '../telemetry/controller-metrics.ts';
import { FinalizerSweeper } from './finalizer-sweeper.ts';
import { finalizerRemovalPatch, hasFinalizer } from './finalizer.ts';
import { NetworkPolicies } from '../children/network-policies.ts';
import { KeyedController, type PassResult } from './keyed-controller.ts';
import { MAX_RETRY_MS, PassRunner } from './pass-runner.ts';
import type { WorkQueue, YieldWorker } from './queue.ts';
import type { Environment, Reconciler } from './reconciler.ts';
import { safeHooks, type SafeHooks } from './safe-hooks.ts';
import type { ManagedObject } from '../status/status.ts';
import { watchScopeOf } from './watch-scope.ts';

/** A conflict usually means a stale cache. This many in a row take some ten seconds, and are then reported. */
const QUIET_CONFLICTS = 8;
const RELEASE_RETRY_MS = 5000;

/** Watches one kind and its children, and runs the kind's reconciler for an object whenever it or a child changes. */
export class Controller<T extends ManagedObject> {
  readonly #reconciler: Reconciler<T>;
  readonly #hooks: SafeHooks<T>;
  readonly #env: Environment;
  readonly #queue: WorkQueue;
  readonly #primary: Cache<T>;
  readonly #caches: Omit<Cache, 'store' | 'write' | 'edit'>[];
  readonly #children: Children;
  readonly #policies: NetworkPolicies<T> | undefined;
  readonly #adoption: Adoption;
  readonly #runner: PassRunner<T>;
  readonly #sweeper: FinalizerSweeper;
  readonly #inPass = new Set<T>();
  readonly #endMetrics: () => void;
  #mustPrune = false;
  #drained: Promise<void> | undefined;

  constructor(reconciler: Reconciler<T>, env: Environment) {
    const { client, settings } = env;
    const { resource, privatePorts } = reconciler.definition;
    const scope = watchScopeOf(env);
    const wake = (key: string): void => this.#queue.add(key);
    const others = reconciler.sources.map((source) => new Cache(client, source, scope, wake));
    this.#reconciler = reconciler;
    this.#hooks = safeHooks(reconciler);
    this.#env = env;
    this.#queue = new KeyedController(kindLabelOf(resource), settings.concurrency, env, (...args) =>
      this.#work(...args),
    ).queue;
    this.#primary = new Cache<T>(
      client,
      {
        resource,
        labelSelector: settings.selector,
        groupOf: ({ metadata }) => keyOf(metadata),
      },
      scope,
      wake,
    );
    const wakeMany = (namespace?: string): void =>
      this.wake(({ metadata }) => !namespace || metadata.namespace === namespace);
    const policies =
      privatePorts && new NetworkPolicies(resource, privatePorts, env, { one: wake, many: wakeMany });
    this.#policies = policies;
    this.#adoption = new Adoption(reconciler.definition, env);
    this.#caches = [this.#primary, ...others, ...(policies?.caches ?? [])];
    this.#children = new Children(client, others, resource, (owner) => policies?.create(owner as T));
    this.#runner = new PassRunner(
      policies?.around(reconciler) ?? reconciler,
      env,
      this.#primary,
      this.#children,
    );
    this.#sweeper = new FinalizerSweeper(resource, env);
    this.#endMetrics = publishMetrics(env.metrics, this.#primary, this.#queue, this.#hooks);
  }

  get problems(): string[] {
    return this.#caches.flatMap((cache) => cache.problems);
  }

  get failure(): string | undefined {
    return this.#caches.find(({ failure }) => failure)?.failure;
  }

  /** Watches until aborted. */
  async run(signal: AbortSignal): Promise<void> {
    this.reconfigure();
    const stopYielding = this.#env.events.yieldTo(this.#queue);
    const watchers = [...this.#caches, ...(this.#policies ? [this.#policies] : [])];
    await Promise.all(watchers.map((watcher) => watcher.run(signal, () => this.#wakeAll())));
    stopYielding();
    this.#endMetrics();
    // An API can be switched off while the process goes on. Its memory is freed only once no pass can use it.
    await this.#drained;
    for (const { metadata } of this.#primary.store.values()) this.#reconciler.forget?.(keyOf(metadata));
  }

  async probe(namespaces: readonly string[]): Promise<string[]> {
    return (await Promise.all(this.#caches.map((cache) => cache.probe(namespaces)))).flat();
  }

  reconfigure(): void {
    for (const cache of this.#caches) cache.followScope();
    this.#mustPrune = true;
    this.#pruneUnmanaged();
    this.#queue.resize(this.#env.settings.concurrency);
    // Every object's timer was set by the old intervals.
    this.#wakeAll();
  }

  /** Gives these objects a pass, for a change that no watch reports. */
  wake(isConcerned: (object: T) => boolean): void {
    for (const object of this.#primary.store.values())
      if (isConcerned(object)) this.#queue.add(keyOf(object.metadata));
  }

  /** Starts no more passes, and waits for those under way. */
  drain(): Promise<void> {
    return (this.#drained ??= this.#queue.stop());
  }

  async #work(key: string, failures: number, yieldWorker: YieldWorker): Promise<PassResult> {
    const object = this.#primary.store.get(key);
    if (!object || (object.metadata.deletionTimestamp && !hasFinalizer(object))) {
      for (const part of [this.#children, this.#policies, this.#adoption, this.#runner]) part?.forget(key);
      this.#reconciler.forget?.(key);
      const isDone = object
        ? await this.#sweeper.attempt(key, () => this.#removeForeignFinalizers(object))
        : await this.#sweeper.release(key, this.#primary.covers(key.split('/')[0]));
      return { type: 'skipped', requeueAfterMs: isDone ? undefined : RELEASE_RETRY_MS };
    }
    const { settings } = this.#env;
    const { namespace, name } = object.metadata;
    this.#sweeper.expect(
      key,
      settings.selector && this.#hooks.needsFinalizer(object) ? 'selector' : undefined,
    );
    // Until every cache has been listed, a child that is missing from one may well exist.
    if (!this.#caches.every((cache) => cache.isSynced(namespace)) || this.#policies?.isSynced === false)
      return { type: 'skipped' };

    const isLag = (failure: unknown): boolean => hasCode(failure, 409) && failures < QUIET_CONFLICTS;
    this.#inPass.add(object);
    const { requeueAfterMs = Infinity, failure } = await this.#pass(object, yieldWorker, isLag).catch(
      (error: unknown) => ({ failure: error, requeueAfterMs: undefined }),
    );
    this.#inPass.delete(object);
    this.#pruneUnmanaged();
    if (!failure) return { type: 'ok', requeueAfterMs };
    return {
      type: 'error',
      logFields: { namespace, name, error: redact([object], messageOf(failure)) },
      isLag: isLag(failure),
      // A running job is still polled on time while one of its children keeps failing.
      maxRetryMs: Math.min(MAX_RETRY_MS, Math.max(requeueAfterMs, settings.pollSeconds * 1000)),
    };
  }

  async #admits(object: T): Promise<boolean> {
    const { belongsToOurs } = this.#reconciler;
    if (!belongsToOurs || isReported(object)) return this.#adoption.admits(object);
    // Its own status says only who ran it last.
    return (await belongsToOurs(object)) && this.#adoption.admits({ ...object, status: undefined });
  }

  async #pass(
    object: T,
    yieldWorker: YieldWorker,
    isLag: (failure: unknown) => boolean,
  ): ReturnType<PassRunner<T>['run']> {
    if (await this.#admits(object)) return this.#runner.run(object, yieldWorker, isLag);
    // No watch reports that a CRD has been replaced.
    return { requeueAfterMs: this.#env.settings.pollSeconds * 1000 };
  }

  /** For an object that is being deleted and gets no passes, but that another operator's finalizer may hold. */
  async #removeForeignFinalizers(object: T): Promise<void> {
    const { resource, foreignFinalizers: foreign } = this.#reconciler.definition;
    if (!foreign?.removeWhileDeleting || !hasFinalizer(object, foreign.pattern)) return;
    if (await this.#admits(object))
      await this.#env.client.patch(resource, object.metadata, finalizerRemovalPatch(object, foreign.pattern));
  }

  /**
   * Drops the cached objects of namespaces that are no longer managed. This waits for any pass under way in such
   * a namespace, which would otherwise take its children for lost.
   */
  #pruneUnmanaged(): void {
    if (!this.#mustPrune) return;
    for (const { metadata } of this.#inPass) if (!this.#primary.covers(metadata.namespace)) return;
    this.#mustPrune = false;
    for (const object of this.#primary.store.values())
      if (!this.#primary.covers(object.metadata.namespace) && this.#hooks.needsFinalizer(object))
        this.#sweeper.expect(keyOf(object.metadata), 'namespace');
    for (const cache of this.#caches) cache.prune();
  }

  #wakeAll(): void {
    this.wake(() => true);
  }
}
