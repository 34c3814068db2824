import type { ServiceRoute } from '../../kube/service-route.ts';
import { reconciling, type CommonStatus, type Readiness } from '../../schema/conditions.ts';
import { redact, redactMessages } from '../../schema/secrets/redact.ts';
import type { Cache } from '../../kube/cache.ts';
import { messageOf } from '../../kube/errors.ts';
import type { Children } from '../children/children.ts';
import type { EventInput } from '../status/events.ts';
import { callReconciler, FindingsCache, type FullResult } from './call-reconciler.ts';
import { readDeletionTime, FINALIZER, hasFinalizer, finalizerRemovalPatch } from './finalizer.ts';
import { ConditionError } from '../status/condition-error.ts';
import type { YieldWorker } from './queue.ts';
import type { Environment, ReconcileResult, ReconcileContext, Reconciler } from './reconciler.ts';
import { safeHooks, type SafeHooks } from './safe-hooks.ts';
import {
  eventsBetween,
  isPaused,
  pausedStatus,
  reportedStatus,
  writeStatus,
  type ManagedObject,
} from '../status/status.ts';

export const MAX_RETRY_MS = 60_000;

function explain(failure: unknown): Readiness {
  return failure instanceof ConditionError
    ? failure.readiness
    : reconciling('Retrying', `The last pass failed: ${messageOf(failure)}`);
}

/** Does what every kind's pass needs around its reconciler: the pause, finalizers, a deletion's deadline and status. */
export class PassRunner<T extends ManagedObject> {
  readonly #reconciler: Reconciler<T>;
  readonly #hooks: SafeHooks<T>;
  readonly #env: Environment;
  readonly #primary: Cache<T>;
  readonly #children: Children;
  readonly #findings = new FindingsCache();

  constructor(reconciler: Reconciler<T>, env: Environment, primary: Cache<T>, children: Children) {
    this.#reconciler = reconciler;
    this.#hooks = safeHooks(reconciler);
    this.#env = env;
    this.#primary = primary;
    this.#children = children;
  }

  forget(key: string): void {
    this.#findings.forget(key);
  }

  async #isLeftAlone(object: T): Promise<boolean> {
    if (!isPaused(object)) return this.#reconciler.definition.isInert?.(object) ?? false;
    await this.#publish(object, pausedStatus(object, Date.now()), []);
    return true;
  }

  /** `isLag` picks the failures that only mean a stale cache. They are kept out of status. */
  async run(
    object: T,
    yieldWorker: YieldWorker,
    isLag: (failure: unknown) => boolean,
  ): Promise<Pick<ReconcileResult<unknown>, 'requeueAfterMs' | 'failure'>> {
    const { finalizers = [] } = object.metadata;
    const needsFinalizer = this.#hooks.needsFinalizer(object);
    const deletionTimestamp = needsFinalizer ? await readDeletionTime(this.#env.client, object) : undefined;
    if (deletionTimestamp && !hasFinalizer(object)) return {};
    const release = (): Promise<void> => this.#editMetadata(object, finalizerRemovalPatch(object).metadata);
    // Whoever orphans the children wants them left running.
    if (deletionTimestamp && finalizers.includes('orphan')) return release().then(() => ({}));
    // A pause does not hold up a deletion.
    if (!deletionTimestamp && (await this.#isLeftAlone(object))) return {};
    if (needsFinalizer && !hasFinalizer(object)) {
      await this.#editMetadata(object, { finalizers: [...finalizers, FINALIZER] });
      return { requeueAfterMs: 0 };
    }

    const foreign = this.#reconciler.definition.foreignFinalizers?.pattern;
    if (foreign && hasFinalizer(object, foreign)) {
      await this.#editMetadata(object, finalizerRemovalPatch(object, foreign).metadata);
      return { requeueAfterMs: 0 };
    }

    const deadline = deletionTimestamp
      ? Date.parse(deletionTimestamp) + this.#hooks.deletionSeconds(object, this.#env.settings) * 1000
      : Infinity;
    const isOverdue = Date.now() >= deadline;
    const result = await this.#reconcile(
      { ...object, metadata: { ...object.metadata, deletionTimestamp } },
      { yieldWorker, isOverdue },
    );
    if (!isOverdue && deadline < Infinity)
      result.requeueAfterMs = Math.min(
        result.requeueAfterMs ?? MAX_RETRY_MS,
        Math.max(0, deadline - Date.now()),
      );
    if (isLag(result.failure)) return result;
    if (result.annotate) {
      const held = [...new Set([...finalizers, FINALIZER])];
      await this.#editMetadata(object, { annotations: result.annotate, finalizers: held });
      return { requeueAfterMs: 0 };
    }
    if (result.removeFinalizer || (result.failure && isOverdue)) {
      for (const event of result.events) this.#recordEvent(object, event);
      await this.#env.events.flushFor(object);
      return release().then(() => ({}));
    }
    return this.#report(object, result);
  }

  async #report(object: T, result: FullResult): Promise<FullResult> {
    const readiness = result.failure ? explain(result.failure) : result.readiness;
    // Redact before a long message is cut, which could leave half of a secret.
    const report = redactMessages([object], {
      status: result.status,
      extraConditions: [
        ...(result.extraConditions ?? []),
        ...(this.#reconciler.definition.conditionsOf?.(result.status ?? {}) ?? []),
      ],
      readiness,
    });
    const status = reportedStatus(object, { ...result, ...report }, Date.now());
    const wrote = await this.#publish(object, status, result.events);
    const { removeAnnotation, labels = {} } = result;
    const isLabelled = Object.entries(labels).every(
      ([key, value]) => object.metadata.labels?.[key] === value,
    );
    if (!removeAnnotation && isLabelled) return result;
    const change = removeAnnotation ? { annotations: { [removeAnnotation]: null } } : { labels };
    if (!wrote) await this.#editMetadata(object, change);
    return { ...result, requeueAfterMs: 0 };
  }

  #reconcile(
    object: T,
    { yieldWorker, isOverdue }: Pick<ReconcileContext, 'yieldWorker' | 'isOverdue'>,
  ): Promise<FullResult> {
    const { client, route, settings } = this.#env;
    const callService: ServiceRoute = (service, request) => yieldWorker(route(service, request));
    const ports = {
      children: this.#children,
      read: client,
      yieldWorker,
      settings,
      isOverdue,
      now: this.#env.now ?? (() => Date.now()),
      callService,
    };
    return callReconciler(this.#reconciler, object, ports, this.#findings).catch((failure: unknown) => ({
      status: object.status,
      readiness: explain(failure),
      findings: [],
      events: [],
      failure,
    }));
  }

  /** Fails with a conflict unless the stored object is still the version that the pass read. */
  async #editMetadata({ metadata }: T, change: object): Promise<void> {
    const patch = { metadata: { ...change, resourceVersion: metadata.resourceVersion } };
    await this.#primary.edit(metadata, this.#env.client.patch<T>(this.#primary.resource, metadata, patch));
  }

  #recordEvent(object: T, event: EventInput): void {
    this.#env.events.record(object, { ...event, message: redact([object], event.message) });
  }

  async #publish(object: T, status: CommonStatus, events: EventInput[]): Promise<boolean> {
    if (!(await writeStatus(this.#env.client, this.#primary, object, status))) return false;
    for (const event of [...events, ...eventsBetween(object.status, status)])
      this.#recordEvent(object, event);
    return true;
  }
}
