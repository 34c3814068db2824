import { reconciling, type CommonStatus, type Verdict } from '../api/conditions.ts';
import { keyOf } from '../api/object.ts';
import { backoffMs } from '../kube/backoff.ts';
import { Cache } from '../kube/cache.ts';
import { hasCode, messageOf } from '../kube/errors.ts';
import { Children } from './children.ts';
import { Departures } from './departures.ts';
import type { Notice } from './events.ts';
import { deletionTimeOf, FINALIZER, hasFinalizer, releaseOf } from './finalizer.ts';
import { Obstacle } from './obstacle.ts';
import { WorkQueue, type Aside } from './queue.ts';
import type { Environment, Outcome, Pass, Reconciler } from './reconciler.ts';
import { noticesBetween, pausedStatus, reportedStatus, writeStatus, type Managed } from './status.ts';
import { watchScopeOf } from './watch-scope.ts';

export type { Environment, Outcome, Pass, Reconciler };

export const PAUSED_ANNOTATION = 'spillway.dev/paused';
const MAX_RETRY_MS = 60_000;
/** So many in a row, over some ten seconds, are no longer a cache that is behind. */
const QUIET_CONFLICTS = 8;
const RELEASE_RETRY_MS = 5000;

/** Runs one reconciler: a pass for each object whenever it, or anything grouped under it, changes. */
export class Controller<T extends Managed> {
  readonly #reconciler: Reconciler<T>;
  readonly #env: Environment;
  readonly #queue: WorkQueue;
  readonly #primary: Cache<T>;
  readonly #caches: Omit<Cache, 'store' | 'write' | 'edit'>[];
  readonly #children: Children;
  readonly #departures: Departures;
  readonly #failures = new Map<string, number>();
  readonly #passing = new Set<T>();
  readonly #endMetrics: () => void;
  #mustSweep = false;
  #drained: Promise<void> | undefined;

  constructor(reconciler: Reconciler<T>, env: Environment) {
    const { client, settings } = env;
    const scope = watchScopeOf(env);
    const wake = (key: string): void => this.#queue.add(key);
    const others = reconciler.sources.map((source) => new Cache(client, source, scope, wake));
    this.#reconciler = reconciler;
    this.#env = env;
    this.#queue = new WorkQueue(settings.concurrency, (key, aside) => this.#work(key, aside));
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
    this.#caches = [this.#primary, ...others];
    this.#children = new Children(client, others, reconciler.resource);
    this.#departures = new Departures(reconciler.resource, env);
    this.#endMetrics = this.#publishMetrics();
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
    await Promise.all(this.#caches.map((cache) => cache.run(signal, () => this.#wakeAll())));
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

  /** Starts no more passes, and waits for those under way. */
  drain(): Promise<void> {
    return (this.#drained ??= this.#queue.stop());
  }

  async #work(key: string, aside: Aside): Promise<void> {
    const object = this.#primary.store.get(key);
    if (!object || (object.metadata.deletionTimestamp && !hasFinalizer(object))) {
      this.#failures.delete(key);
      this.#children.forget(key);
      this.#reconciler.forget?.(key);
      const isDone = object
        ? await this.#departures.attempt(key, async () => this.#reconciler.letGo?.(object))
        : await this.#departures.release(key, this.#primary.covers(key.split('/')[0]));
      if (!isDone) this.#queue.addAfter(key, RELEASE_RETRY_MS);
      return;
    }
    this.#departures.expect(
      key,
      this.#env.settings.selector && this.#isHeldBack(object) ? 'selector' : undefined,
    );
    // Until then, a child that is missing from a cache may well exist.
    if (!this.#caches.every((cache) => cache.isSynced(object.metadata.namespace))) return;

    const { metrics, log } = this.#env;
    const { kind } = this.#reconciler.resource;
    const stopTimer = metrics.passSeconds.startTimer({ kind });
    this.#passing.add(object);
    const { againInMs = Infinity, failure } = await this.#pass(object, aside).catch((error: unknown) => ({
      failure: error,
      againInMs: undefined,
    }));
    this.#passing.delete(object);
    this.#sweep();
    stopTimer();
    metrics.passes.inc({ kind, result: failure ? 'error' : 'ok' });

    if (!failure) {
      this.#failures.delete(key);
      if (againInMs < Infinity) this.#queue.addAfter(key, againInMs);
      return;
    }
    const failures = (this.#failures.get(key) ?? 0) + 1;
    this.#failures.set(key, failures);
    // A running job is still polled on time while one of its children keeps failing.
    const ceilingMs = Math.min(MAX_RETRY_MS, Math.max(againInMs, this.#env.settings.pollSeconds * 1000));
    this.#queue.addAfter(key, backoffMs(failures, 50, ceilingMs));
    const { namespace, name } = object.metadata;
    const error = this.#redact(object, messageOf(failure));
    log[this.#isPassingConflict(key, failure) ? 'debug' : 'warn'](
      { kind, namespace, name, failures, error },
      'pass failed; retrying',
    );
  }

  /** It only means that a cache was behind, which is no news for the user. */
  #isPassingConflict(key: string, failure: unknown): boolean {
    return hasCode(failure, 409) && (this.#failures.get(key) ?? 0) < QUIET_CONFLICTS;
  }

  async #pass(object: T, aside: Aside): Promise<Pick<Outcome<unknown>, 'againInMs' | 'failure'>> {
    const { annotations, finalizers = [] } = object.metadata;
    const isHeldBack = this.#isHeldBack(object);
    const deletionTimestamp = isHeldBack ? await deletionTimeOf(this.#env.client, object) : undefined;
    if (deletionTimestamp && !hasFinalizer(object)) return {};
    const release = (): Promise<void> => this.#editMetadata(object, releaseOf(object).metadata);
    // Whoever orphans the children wants them left running.
    if (deletionTimestamp && finalizers.includes('orphan')) return release().then(() => ({}));
    // A pause does not hold up a deletion.
    if (annotations?.[PAUSED_ANNOTATION] === 'true' && !deletionTimestamp) {
      await this.#publish(object, pausedStatus(object, PAUSED_ANNOTATION, Date.now()), []);
      return {};
    }
    if (isHeldBack && !hasFinalizer(object)) {
      await this.#editMetadata(object, { finalizers: [...finalizers, FINALIZER] });
      return { againInMs: 0 };
    }

    const deadline = deletionTimestamp ? Date.parse(deletionTimestamp) + this.#deletionMs(object) : Infinity;
    const isOverdue = Date.now() >= deadline;
    const outcome = await this.#reconcile(
      { ...object, metadata: { ...object.metadata, deletionTimestamp } },
      { aside, isOverdue },
    );
    if (!isOverdue && deadline < Infinity)
      outcome.againInMs = Math.min(outcome.againInMs ?? MAX_RETRY_MS, Math.max(0, deadline - Date.now()));
    if (this.#isPassingConflict(keyOf(object.metadata), outcome.failure)) return outcome;
    if (outcome.intent) {
      const held = [...new Set([...finalizers, FINALIZER])];
      await this.#editMetadata(object, { annotations: outcome.intent, finalizers: held });
      return { againInMs: 0 };
    }
    if (outcome.isReleased || (outcome.failure && isOverdue)) {
      for (const notice of outcome.notices) this.#announce(object, notice);
      await this.#env.events.flushFor(object);
      return release().then(() => ({}));
    }
    return this.#report(object, outcome);
  }

  async #report(object: T, outcome: Outcome<CommonStatus>): Promise<Outcome<CommonStatus>> {
    const { type, reason, message } = outcome.failure ? this.#explain(outcome.failure) : outcome.verdict;
    const verdict = { type, reason, message: this.#redact(object, message) };
    const status = reportedStatus(object, { ...outcome, verdict }, Date.now());
    const wrote = await this.#publish(object, status, outcome.notices);
    if (!outcome.spentAnnotation) return outcome;
    if (!wrote) await this.#editMetadata(object, { annotations: { [outcome.spentAnnotation]: null } });
    return { ...outcome, againInMs: 0 };
  }

  #reconcile(
    object: T,
    { aside, isOverdue }: Pick<Pass, 'aside' | 'isOverdue'>,
  ): Promise<Outcome<CommonStatus>> {
    const { client, route, settings } = this.#env;
    const pass: Pass = {
      children: this.#children,
      read: client,
      aside,
      settings,
      isOverdue,
      reach: (service, request) => aside(route(service, request)),
    };
    return this.#reconciler.reconcile(object, pass).catch((failure: unknown) => ({
      status: object.status,
      verdict: this.#explain(failure),
      findings: [],
      notices: [],
      failure,
    }));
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
      if (!this.#primary.covers(object.metadata.namespace) && this.#isHeldBack(object))
        this.#departures.expect(keyOf(object.metadata), 'namespace');
    for (const cache of this.#caches) cache.prune();
  }

  #wakeAll(): void {
    for (const { metadata } of this.#primary.store.values()) this.#queue.add(keyOf(metadata));
  }

  /** Only over the version that the pass read. */
  async #editMetadata({ metadata }: T, change: object): Promise<void> {
    const patch = { metadata: { ...change, resourceVersion: metadata.resourceVersion } };
    await this.#primary.edit(metadata, this.#env.client.patch<T>(this.#reconciler.resource, metadata, patch));
  }

  #announce(object: T, notice: Notice): void {
    this.#env.events.record(object, { ...notice, message: this.#redact(object, notice.message) });
  }

  /** An object of the wrong shape needs none: its pass fails, and says so. */
  #isHeldBack(object: T): boolean {
    try {
      return hasFinalizer(object) || this.#reconciler.needsFinalizer(object);
    } catch {
      return false;
    }
  }

  /** An object of the wrong shape gets the usual time. */
  #deletionMs(object: T): number {
    const { settings } = this.#env;
    try {
      const seconds = this.#reconciler.deletionSeconds?.(object, settings) ?? NaN;
      return (Number.isFinite(seconds) ? seconds : settings.deletionSeconds) * 1000;
    } catch {
      return settings.deletionSeconds * 1000;
    }
  }

  /** An object that was stored under another CRD may have any shape, and must not end the process. */
  #redact(object: T, text: string): string {
    try {
      return this.#reconciler.redact(object, text);
    } catch {
      return 'The spec does not fit the schema; "spillway validate" shows where';
    }
  }

  #explain(failure: unknown): Verdict {
    return failure instanceof Obstacle
      ? failure.verdict
      : reconciling('Retrying', `The last pass failed: ${messageOf(failure)}`);
  }

  async #publish(object: T, status: CommonStatus, notices: Notice[]): Promise<boolean> {
    if (!(await writeStatus(this.#env.client, this.#primary, object, status))) return false;
    for (const notice of [...notices, ...noticesBetween(object.status, status)])
      this.#announce(object, notice);
    return true;
  }

  /** Nothing is known of an object that gets no passes. One of the wrong shape must not spoil the scrape. */
  #measure(object: T): void {
    if (object.metadata.annotations?.[PAUSED_ANNOTATION] === 'true') return;
    if (object.metadata.deletionTimestamp && !hasFinalizer(object)) return;
    try {
      for (const sample of this.#reconciler.measure?.(object) ?? []) this.#env.metrics.record(sample);
    } catch {
      // Its pass fails too, and says why.
    }
  }

  #publishMetrics(): () => void {
    const { metrics } = this.#env;
    const { kind } = this.#reconciler.resource;
    for (const result of ['ok', 'error']) metrics.passes.inc({ kind, result }, 0);
    metrics.passSeconds.zero({ kind });
    const end = metrics.onScrape(() => {
      metrics.queueDepth.set({ kind }, this.#queue.depth);
      const objects = this.#primary.store
        .values()
        .filter(({ metadata }) => this.#primary.covers(metadata.namespace));
      metrics.countConditions(kind, objects);
      for (const object of objects) this.#measure(object);
    });
    return () => {
      end();
      metrics.queueDepth.set({ kind }, 0);
      metrics.countConditions(kind, []);
    };
  }
}
