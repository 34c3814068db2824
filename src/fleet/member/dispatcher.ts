import { stalled } from '../../schema/conditions.ts';
import type { Interpreted } from '../../contracts/interpreter.ts';
import { keyOf, type KubeObject } from '../../schema/object.ts';
import { redact } from '../../schema/secrets/redact.ts';
import { hasCode, messageOf } from '../../kube/errors.ts';
import { KindWatches } from '../../kube/kind-watches.ts';
import { KeyedController } from '../../runtime/controller/keyed-controller.ts';
import { LowPriorityGate } from '../../runtime/controller/low-priority-gate.ts';
import type { YieldWorker } from '../../runtime/controller/queue.ts';
import { specErrorIn } from '../../runtime/status/status.ts';
import { watchScopeOf } from '../../runtime/controller/watch-scope.ts';
import type { HubContext } from '../context.ts';
import { isEncrypted, wasDecrypted } from '../encryption/stored-work.ts';
import { WORK_KEY_SECRET } from '../encryption/work-key.ts';
import { mustRunOnce } from '../interpreters/registry.ts';
import { workKind } from '../model/kinds.ts';
import { bindingOfWork, keyNamedBy } from '../model/metadata.ts';
import {
  clusterOfWork,
  FINALIZERS,
  isNamespaceKind,
  LABELS,
  namedAs,
  titleOf,
  WORK_KEYS,
} from '../model/names.ts';
import { manifestsOf, namespaceConflictOf, type Work } from '../model/work.ts';
import { withoutManagedFields } from '../state.ts';
import { withFinalizers } from '../writes.ts';
import { MemberNamespaces, NamespaceConflict } from './namespace-access.ts';
import {
  readinessForError,
  syncObject,
  type SyncTask,
  type MemberAccess,
  type SyncResult,
} from './objects.ts';
import { mayOverwrite, type MemberConnection } from './ownership.ts';
import { deleteCopies, droppedFrom, removeDropped, type MemberContext } from './delete-copies.ts';
import { describes, reportWork } from './work-status.ts';

/** How many failures in a row are kept out of status. A namespace may be just a moment behind its contents. */
const QUIET_FAILURES = 4;
const RECHECK_MS = 5000;
/** More repairs than this in a row mean that something in the member is undoing them. */
const EAGER_REPAIRS = 5;

/** Applies one member's Works to it and reports on them, for as long as the member answers. */
export class Dispatcher {
  readonly #cluster: string;
  readonly #context: HubContext;
  readonly #member: MemberAccess;
  readonly #signal: AbortSignal;
  readonly #controller: KeyedController;
  readonly #gate = new LowPriorityGate(
    () => this.#context.isBacklogged() || this.#controller.queue.isBacklogged,
  );
  readonly #watches: KindWatches<Interpreted>;
  /** The copies that the watch saw finish, by Work, until status has that. A copy may go before a pass sees it. */
  readonly #finished = new Map<string, Interpreted>();
  /** The Works whose first status waits for the queues to clear, and how to end that wait. */
  readonly #waitingForGate = new Map<string, { version?: string; resume: () => void }>();
  readonly #repairs = new Map<string, { count: number; at: number }>();

  constructor(
    cluster: string,
    context: HubContext,
    { signal, ...member }: MemberConnection & { signal: AbortSignal },
  ) {
    const { settings, metrics } = context;
    const log = context.log.child({ cluster });
    this.#cluster = cluster;
    this.#context = context;
    this.#member = { ...member, namespaces: new MemberNamespaces(cluster, context, member) };
    this.#signal = signal;
    this.#controller = new KeyedController(
      workKind.resource.kind,
      settings.concurrency,
      { metrics, log },
      (...args) => this.#pass(...args),
    );
    this.#watches = new KindWatches({
      client: member.client,
      signal,
      scope: watchScopeOf({ settings, log }),
      source: {
        labelSelector: `${LABELS.hub}=${member.hubId}`,
        groupOf: ({ metadata }) => keyNamedBy(metadata, WORK_KEYS),
        project: (object) => {
          const key = keyNamedBy(object.metadata, WORK_KEYS);
          if (key && context.interpreterOf(object).isFinished?.(object)) this.#finished.set(key, object);
          return withoutManagedFields(object);
        },
      },
      onChange: (key) => this.#controller.queue.add(key),
      onSettled: ({ kind }) => {
        for (const work of this.#works())
          if (manifestsOf(work).some((manifest) => manifest.kind === kind)) this.wake(work);
      },
    });
    for (const work of this.#works()) this.wake(work);
  }

  get depth(): number {
    return this.#controller.queue.depth;
  }

  wake({ metadata }: Work): void {
    const waitingForGate = this.#waitingForGate.get(keyOf(metadata));
    if (waitingForGate?.version !== metadata.resourceVersion) waitingForGate?.resume();
    this.#controller.queue.add(keyOf(metadata));
  }

  resize(concurrency: number): void {
    this.#controller.queue.resize(concurrency);
  }

  drain(): Promise<void> {
    this.#gate.release();
    return this.#controller.queue.stop();
  }

  dropUnusedWatches(): void {
    this.#watches.keepOnly(this.#works().flatMap(manifestsOf));
  }

  get #memberContext(): MemberContext {
    return { context: this.#context, member: this.#member, watches: this.#watches, finished: this.#finished };
  }

  #works(): Work[] {
    return this.#context.state.works.store.values().filter((work) => clusterOfWork(work) === this.#cluster);
  }

  async #pass(key: string, failures: number, yieldWorker: YieldWorker): Promise<number | undefined> {
    const work = this.#context.state.works.store.get(key);
    // The key may come from an annotation in the member, which must not reach another member's Work.
    const isMine = work !== undefined && clusterOfWork(work) === this.#cluster;
    if (!isMine || work.metadata.deletionTimestamp) {
      this.#repairs.delete(key);
      const requeueAfterMs = isMine ? await this.#finalize(work) : undefined;
      if (requeueAfterMs === undefined) this.#finished.delete(key);
      return requeueAfterMs;
    }
    const { count = 0, at = 0 } = this.#repairs.get(key) ?? {};
    const waitMs = at + RECHECK_MS - Date.now();
    if (waitMs <= 0) this.#repairs.delete(key);
    else if (count > EAGER_REPAIRS && work.status?.observedGeneration === work.metadata.generation)
      return waitMs;
    return this.#dispatch(key, work, failures, yieldWorker);
  }

  /** Deletes a Work's copies. If the member's owner forbids that, the Work stays and its status says why. */
  async #finalize(work: Work): Promise<number | undefined> {
    try {
      return await deleteCopies(this.#memberContext, work);
    } catch (error) {
      const isConflict = error instanceof NamespaceConflict;
      if (!isConflict && !hasCode(error, 403)) throw error;
      const problem = isConflict
        ? stalled('Conflict', error.message)
        : stalled('Refused', `Its copy cannot be removed: ${redact(manifestsOf(work), messageOf(error))}`);
      await reportWork(this.#context, work, { problem });
      return RECHECK_MS;
    }
  }

  async #dispatch(
    key: string,
    seen: Work,
    failures: number,
    yieldWorker: YieldWorker,
  ): Promise<number | undefined> {
    const { state, writer } = this.#context;
    const findings = workKind.check(seen);
    const specError = specErrorIn(findings);
    if (specError) return reportWork(this.#context, seen, { problem: specError }).then(() => undefined);
    const work = await writer.patchMetadata(state.works, seen, {
      finalizers: withFinalizers(seen.metadata.finalizers, FINALIZERS.work),
    });
    const finished = this.#finished.get(key);
    const results: SyncResult[] = [];
    let failure: Error | undefined;
    for (const [ordinal, manifest] of manifestsOf(work).entries()) {
      const recorded = work.status?.manifestStatuses?.find((status) => describes(status, manifest));
      try {
        const result = await this.#sync({ work, manifest, ordinal, recorded, finished });
        if (!result) return 1000;
        results.push(result);
      } catch (error) {
        const problem = readinessForError(error, {
          manifest,
          interpreter: this.#context.interpreterOf(manifest),
        });
        if (hasCode(error, 409)) throw error;
        if (problem.type !== 'Stalled') failure = new Error(problem.message);
        results.push({ status: recorded, problem });
      }
    }
    if (failure && (failures < QUIET_FAILURES || this.#signal.aborted)) throw failure;
    results.push(...(await this.#removeDropped(work)));
    if (results.some(({ hasRepaired }) => hasRepaired))
      this.#repairs.set(key, { count: (this.#repairs.get(key)?.count ?? 0) + 1, at: Date.now() });

    if (!(await this.#report(key, work, results, yieldWorker))) return 0;
    if (this.#finished.get(key) === finished) this.#finished.delete(key);
    if (failure) throw failure;
    return results.some(({ problem, isForeign }) => problem ?? isForeign) ? RECHECK_MS : undefined;
  }

  /** Resolves to the records of the dropped objects that had to stay, so that a later pass removes them. */
  async #removeDropped(work: Work): Promise<SyncResult[]> {
    try {
      await removeDropped(this.#memberContext, work);
      return [];
    } catch (error) {
      if (!(error instanceof NamespaceConflict)) throw error;
      return droppedFrom(work).map((status) => ({ status, problem: stalled('Conflict', error.message) }));
    }
  }

  /** Resolves to false if the Work changed while its report waited. */
  async #report(key: string, work: Work, results: SyncResult[], yieldWorker: YieldWorker): Promise<boolean> {
    const { problem } = results.find((result) => result.problem) ?? {};
    const { namespaceConflict } = results.find((result) => result.namespaceConflict) ?? {};
    if (!problem && !namespaceConflict && !(await this.#waitForGate(key, work, yieldWorker))) return false;
    const manifestStatuses = results.flatMap(({ status }) => status ?? []);
    await reportWork(this.#context, work, { manifestStatuses, problem, namespaceConflict });
    if (namespaceConflict !== namespaceConflictOf(work)) this.#wakeContentsOf(work);
    return true;
  }

  /** Wakes the Works and bindings in a namespace that has just been allowed or forbidden. */
  #wakeContentsOf(work: Work): void {
    const names = new Set(
      manifestsOf(work)
        .filter(isNamespaceKind)
        .map(({ metadata }) => metadata.name),
    );
    const isInside = ({ metadata }: KubeObject): boolean => names.has(metadata?.namespace ?? '');
    for (const each of this.#works()) if (manifestsOf(each).some(isInside)) this.wake(each);
    for (const { metadata } of this.#context.state.bindings.values().filter(isInside))
      this.#context.wakeBinding(keyOf(metadata));
  }

  /**
   * A hub sends all its namespaces to every member, even its own operator's. That a member has one of the same
   * name is a problem only if the hub wants something of it.
   */
  #isNamespaceNeeded(work: Work, namespace: KubeObject): boolean {
    return (
      !bindingOfWork(work) ||
      mayOverwrite(namespace, work) ||
      this.#context.state.bindings
        .values()
        .some(({ metadata }) => metadata.namespace === namespace.metadata.name)
    );
  }

  /** Whether a Work's first status may wait out a burst. A job's may not, since that record keeps it from running twice. */
  #mayReportLate(work: Work): boolean {
    const { interpreterOf } = this.#context;
    return (
      !work.status &&
      !manifestsOf(work).some(
        (each) => mustRunOnce(each, interpreterOf(each)) || interpreterOf(each).isFinished !== undefined,
      )
    );
  }

  /** Waits for the queues to clear, if the Work's report may be late. Returns whether the Work is still unchanged. */
  async #waitForGate(key: string, work: Work, yieldWorker: YieldWorker): Promise<boolean> {
    if (!this.#mayReportLate(work)) return true;
    const version = work.metadata.resourceVersion;
    const isSame = (): boolean =>
      this.#context.state.works.store.get(key)?.metadata.resourceVersion === version;
    if (!isSame()) return false;
    const resumed = new Promise<void>((resume) => this.#waitingForGate.set(key, { version, resume }));
    await yieldWorker(Promise.race([this.#gate.wait(), resumed]));
    this.#waitingForGate.delete(key);
    return isSame();
  }

  /** Syncs one manifest. Resolves to undefined until its kind has been listed. */
  async #sync({
    finished,
    ...task
  }: Pick<SyncTask, 'work' | 'manifest' | 'ordinal' | 'recorded' | 'finished'>): Promise<
    SyncResult | undefined
  > {
    const { work, manifest, recorded } = task;
    const { state, interpreterOf } = this.#context;
    if (isEncrypted(manifest)) {
      const message = `${titleOf(namedAs(manifest))}: its secret values do not decrypt with Secret ${keyOf(WORK_KEY_SECRET)}. The hub writes this Work anew unless its binding is paused or stalled; a Work that is written by hand must not have the label ${LABELS.encryptedValues}`;
      return { status: recorded, problem: stalled('InvalidSpec', message) };
    }
    const watch = this.#watches.want(manifest);
    const { cache } = watch;
    if (cache) {
      const isSame =
        finished?.kind === manifest.kind && keyOf(finished.metadata) === keyOf(manifest.metadata);
      const result = await syncObject(this.#member, {
        ...task,
        cache,
        interpreter: interpreterOf(manifest),
        finished: isSame ? finished : undefined,
        publicDigest: (digest) => (wasDecrypted(manifest) ? state.workKey.keyedDigest(digest) : digest),
      });
      return result.namespaceConflict && this.#isNamespaceNeeded(work, manifest)
        ? { ...result, problem: stalled('Conflict', result.namespaceConflict) }
        : result;
    }
    if (watch.isUnserved)
      return {
        status: recorded,
        problem: stalled(
          'KindNotServed',
          `The member does not serve ${manifest.apiVersion} ${manifest.kind}; install its CRD there`,
        ),
      };
    const failure = watch.failure();
    if (failure) throw new Error(`cannot watch ${failure}`);
    return undefined;
  }
}
