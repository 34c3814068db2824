import { keyOf } from '../../schema/object.ts';
import type { PrivatePortsOf } from '../../schema/private-ports.ts';
import { redact } from '../../schema/secrets/redact.ts';
import { backoffMs } from '../../kube/backoff.ts';
import { Cache } from '../../kube/cache.ts';
import { hasCode, messageOf } from '../../kube/errors.ts';
import { Adoption } from './adoption.ts';
import { Children } from '../children/children.ts';
import { publishMetrics } from '../telemetry/controller-metrics.ts';
import { FinalizerSweeper } from './finalizer-sweeper.ts';
import { hasFinalizer } from './finalizer.ts';
import { NetworkPolicies } from '../children/network-policies.ts';
import { MAX_RETRY_MS, PassRunner } from './pass-runner.ts';
import { WorkQueue, type YieldWorker } from './queue.ts';
import type { Environment, Reconciler } from './reconciler.ts';
import { safeHooks, type SafeHooks } from './safe-hooks.ts';
import type { ManagedObject } from '../status/status.ts';
import { watchScopeOf } from './watch-scope.ts';

/** So many in a row, over some ten seconds, are no longer a cache that is behind. */
const QUIET_CONFLICTS = 8;
const RELEASE_RETRY_MS = 5000;

/** Runs one reconciler: a pass for each object whenever it, or anything grouped under it, changes. */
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
  readonly #failures = new Map<string, number>();
  readonly #passing = new Set<T>();
  readonly #endMetrics: () => void;
  #mustSweep = false;
  #drained: Promise<void> | undefined;

  constructor(reconciler: Reconciler<T>, env: Environment, privatePortsOf?: PrivatePortsOf<T>) {
    const { client, settings } = env;
    const scope = watchScopeOf(env);
    const wake = (key: string): void => this.#queue.add(key);
    const others = reconciler.sources.map((source) => new Cache(client, source, scope, wake));
    this.#reconciler = reconciler;
    this.#hooks = safeHooks(reconciler);
    this.#env = env;
    this.#queue = new WorkQueue(settings.concurrency, (key, yieldWorker) => this.#work(key, yieldWorker));
    this.#primary = new Cache<T>(
      client,
      {
        resource: reconciler.resource,
        labelSelector: settings.selector,
        groupOf: ({ metadata }) => keyOf(metadata),
      },
      scope,
      wake,
    );
    const wakeMany = (namespace?: string): void =>
      this.wake(({ metadata }) => !namespace || metadata.namespace === namespace);
    const policies =
      privatePortsOf &&
      new NetworkPolicies(reconciler.resource, privatePortsOf, env, { one: wake, many: wakeMany });
    this.#policies = policies;
    this.#adoption = new Adoption(reconciler.resource, env);
    this.#caches = [this.#primary, ...others, ...(policies?.caches ?? [])];
    this.#children = new Children(client, others, reconciler.resource, (owner) =>
      policies?.create(owner as T),
    );
    this.#runner = new PassRunner(
      policies?.around(reconciler) ?? reconciler,
      env,
      this.#primary,
      this.#children,
    );
    this.#sweeper = new FinalizerSweeper(reconciler.resource, env);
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
    // An engine can be stopped while the process goes on. No sooner: other kinds' passes may share what this frees.
    await this.#drained;
    for (const { metadata } of this.#primary.store.values()) this.#reconciler.forget?.(keyOf(metadata));
  }

  async probe(namespaces: readonly string[]): Promise<string[]> {
    return (await Promise.all(this.#caches.map((cache) => cache.probe(namespaces)))).flat();
  }

  reconfigure(): void {
    for (const cache of this.#caches) cache.followScope();
    this.#mustSweep = true;
    this.#sweep();
    this.#queue.resize(this.#env.settings.concurrency);
    // Their timers were set by the old intervals.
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

  async #work(key: string, yieldWorker: YieldWorker): Promise<void> {
    const object = this.#primary.store.get(key);
    if (!object || (object.metadata.deletionTimestamp && !hasFinalizer(object))) {
      this.#failures.delete(key);
      this.#children.forget(key);
      this.#policies?.forget(key);
      this.#adoption.forget(key);
      this.#reconciler.forget?.(key);
      const isDone = object
        ? await this.#sweeper.attempt(key, () => this.#onDeleted(object))
        : await this.#sweeper.release(key, this.#primary.covers(key.split('/')[0]));
      if (!isDone) this.#queue.addAfter(key, RELEASE_RETRY_MS);
      return;
    }
    this.#sweeper.expect(
      key,
      this.#env.settings.selector && this.#hooks.needsFinalizer(object) ? 'selector' : undefined,
    );
    // Until then, a child that is missing from a cache may well exist.
    if (!this.#caches.every((cache) => cache.isSynced(object.metadata.namespace))) return;
    if (this.#policies?.isSynced === false) return;

    const { metrics, log } = this.#env;
    const { kind } = this.#reconciler.resource;
    const earlier = this.#failures.get(key) ?? 0;
    // It only means that a cache was behind, which is no news for the user.
    const isLag = (failure: unknown): boolean => hasCode(failure, 409) && earlier < QUIET_CONFLICTS;
    const stopTimer = metrics.passSeconds.startTimer({ kind });
    this.#passing.add(object);
    const { requeueAfterMs = Infinity, failure } = await this.#pass(object, yieldWorker, isLag).catch(
      (error: unknown) => ({
        failure: error,
        requeueAfterMs: undefined,
      }),
    );
    this.#passing.delete(object);
    this.#sweep();
    stopTimer();
    metrics.passes.inc({ kind, result: failure ? 'error' : 'ok' });

    if (!failure) {
      this.#failures.delete(key);
      if (requeueAfterMs < Infinity) this.#queue.addAfter(key, requeueAfterMs);
      return;
    }
    const failures = earlier + 1;
    this.#failures.set(key, failures);
    // A running job is still polled on time while one of its children keeps failing.
    const ceilingMs = Math.min(MAX_RETRY_MS, Math.max(requeueAfterMs, this.#env.settings.pollSeconds * 1000));
    this.#queue.addAfter(key, backoffMs(failures, 50, ceilingMs));
    const { namespace, name } = object.metadata;
    const error = redact([object], messageOf(failure));
    log[isLag(failure) ? 'debug' : 'warn'](
      { kind, namespace, name, failures, error },
      'pass failed; retrying',
    );
  }

  async #pass(
    object: T,
    yieldWorker: YieldWorker,
    isLag: (failure: unknown) => boolean,
  ): ReturnType<PassRunner<T>['run']> {
    if (await this.#adoption.admits(object)) return this.#runner.run(object, yieldWorker, isLag);
    // No watch reports that a CRD has been replaced.
    return { requeueAfterMs: this.#env.settings.pollSeconds * 1000 };
  }

  async #onDeleted(object: T): Promise<void> {
    if (this.#reconciler.onDeleted && (await this.#adoption.admits(object)))
      await this.#reconciler.onDeleted(object);
  }

  /**
   * Drops the objects of namespaces that are no longer managed. Not while a pass is under way in one: it
   * would take its children for lost.
   */
  #sweep(): void {
    if (!this.#mustSweep) return;
    for (const { metadata } of this.#passing) if (!this.#primary.covers(metadata.namespace)) return;
    this.#mustSweep = false;
    for (const object of this.#primary.store.values())
      if (!this.#primary.covers(object.metadata.namespace) && this.#hooks.needsFinalizer(object))
        this.#sweeper.expect(keyOf(object.metadata), 'namespace');
    for (const cache of this.#caches) cache.prune();
  }

  #wakeAll(): void {
    this.wake(() => true);
  }
}
