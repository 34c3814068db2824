import { stalled } from '../../api/conditions.ts';
import type { Interpreted } from '../../api/interpreter.ts';
import { keyOf } from '../../api/object.ts';
import { hasCode } from '../../kube/errors.ts';
import { KindWatches } from '../../kube/kind-watches.ts';
import { Loop } from '../../runtime/loop.ts';
import { Lull } from '../../runtime/lull.ts';
import type { Aside } from '../../runtime/queue.ts';
import { objectionIn } from '../../runtime/status.ts';
import { watchScopeOf } from '../../runtime/watch-scope.ts';
import type { Context } from '../context.ts';
import { mustRunOnce } from '../interpreters/registry.ts';
import { workKind } from '../model/kinds.ts';
import { keyNamedBy } from '../model/marks.ts';
import { clusterOfWork, FINALIZERS, LABELS, WORK_MARKS } from '../model/names.ts';
import { manifestsOf, type Work } from '../model/work.ts';
import { withoutManagedFields } from '../state.ts';
import { withFinalizers } from '../writes.ts';
import { refusalOf, syncObject, type Errand, type Member, type Result } from './objects.ts';
import { removeDropped, withdraw, type Post } from './withdrawal.ts';
import { describes, reportWork } from './work-status.ts';

/** Failures that pass without a word, such as a namespace that is a moment behind its contents. */
const QUIET_FAILURES = 4;
const RECHECK_MS = 5000;
/** More repairs than this in a row mean that something in the member is undoing them. */
const EAGER_REPAIRS = 5;

/** Carries one member's Works out, for as long as it answers. */
export class Dispatcher {
  readonly #cluster: string;
  readonly #context: Context;
  readonly #member: Member;
  readonly #signal: AbortSignal;
  readonly #loop: Loop;
  readonly #lull = new Lull(() => this.#context.isBacklogged() || this.#loop.queue.isBacklogged);
  readonly #watches: KindWatches<Interpreted>;
  /** By Work, until its status has it: an object may be deleted before a pass has seen it finish. */
  readonly #finished = new Map<string, Interpreted>();
  /** The Works whose first status waits for a lull, and how to end that wait. */
  readonly #resting = new Map<string, { version?: string; rouse: () => void }>();
  readonly #repairs = new Map<string, { count: number; at: number }>();

  constructor(cluster: string, context: Context, { signal, ...member }: Member & { signal: AbortSignal }) {
    const { settings, metrics } = context;
    const log = context.log.child({ cluster });
    this.#cluster = cluster;
    this.#context = context;
    this.#member = member;
    this.#signal = signal;
    this.#loop = new Loop(workKind.resource.kind, settings.concurrency, { metrics, log }, (...args) =>
      this.#pass(...args),
    );
    this.#watches = new KindWatches({
      client: member.client,
      signal,
      scope: watchScopeOf({ settings, log }),
      source: {
        labelSelector: `${LABELS.hub}=${member.hubId}`,
        groupOf: ({ metadata }) => keyNamedBy(metadata, WORK_MARKS),
        project: (object) => {
          const key = keyNamedBy(object.metadata, WORK_MARKS);
          if (key && context.interpreterOf(object).isFinished?.(object)) this.#finished.set(key, object);
          return withoutManagedFields(object);
        },
      },
      onChange: (key) => this.#loop.queue.add(key),
      onSettled: ({ kind }) => {
        for (const work of this.#works())
          if (manifestsOf(work).some((manifest) => manifest.kind === kind)) this.wake(work);
      },
    });
    for (const work of this.#works()) this.wake(work);
  }

  get depth(): number {
    return this.#loop.queue.depth;
  }

  wake({ metadata }: Work): void {
    const resting = this.#resting.get(keyOf(metadata));
    if (resting?.version !== metadata.resourceVersion) resting?.rouse();
    this.#loop.queue.add(keyOf(metadata));
  }

  resize(concurrency: number): void {
    this.#loop.queue.resize(concurrency);
  }

  drain(): Promise<void> {
    this.#lull.release();
    return this.#loop.queue.stop();
  }

  dropUnusedWatches(): void {
    this.#watches.keepOnly(this.#works().flatMap(manifestsOf));
  }

  get #post(): Post {
    return { context: this.#context, member: this.#member, watches: this.#watches, finished: this.#finished };
  }

  #works(): Work[] {
    return this.#context.state.works.store.values().filter((work) => clusterOfWork(work) === this.#cluster);
  }

  async #pass(key: string, failures: number, aside: Aside): Promise<number | undefined> {
    const work = this.#context.state.works.store.get(key);
    // The key may come from an annotation in the member, which must not reach another member's Work.
    const isMine = work !== undefined && clusterOfWork(work) === this.#cluster;
    if (!isMine || work.metadata.deletionTimestamp) {
      this.#repairs.delete(key);
      const againInMs = isMine ? await withdraw(this.#post, work) : undefined;
      if (againInMs === undefined) this.#finished.delete(key);
      return againInMs;
    }
    const { count = 0, at = 0 } = this.#repairs.get(key) ?? {};
    const restMs = at + RECHECK_MS - Date.now();
    if (restMs <= 0) this.#repairs.delete(key);
    else if (count > EAGER_REPAIRS && work.status?.observedGeneration === work.metadata.generation)
      return restMs;
    return this.#dispatch(key, work, failures, aside);
  }

  async #dispatch(key: string, seen: Work, failures: number, aside: Aside): Promise<number | undefined> {
    const { state, writer } = this.#context;
    const findings = workKind.check(seen);
    const objection = objectionIn(findings);
    if (objection)
      return reportWork(this.#context, seen, seen.status?.manifestStatuses ?? [], objection).then(
        () => undefined,
      );
    const work = await writer.retag(state.works, seen, {
      finalizers: withFinalizers(seen.metadata.finalizers, FINALIZERS.work),
    });
    const finished = this.#finished.get(key);
    const results: Result[] = [];
    let failure: Error | undefined;
    for (const [ordinal, manifest] of manifestsOf(work).entries()) {
      const recorded = work.status?.manifestStatuses?.find((status) => describes(status, manifest));
      try {
        const result = await this.#sync({ work, manifest, ordinal, recorded, finished });
        if (!result) return 1000;
        results.push(result);
      } catch (error) {
        const problem = refusalOf(error, { manifest, interpreter: this.#context.interpreterOf(manifest) });
        if (hasCode(error, 409)) throw error;
        if (problem.type !== 'Stalled') failure = new Error(problem.message);
        results.push({ status: recorded, problem });
      }
    }
    if (failure && (failures < QUIET_FAILURES || this.#signal.aborted)) throw failure;
    await removeDropped(this.#post, work);
    if (results.some(({ hasRepaired }) => hasRepaired))
      this.#repairs.set(key, { count: (this.#repairs.get(key)?.count ?? 0) + 1, at: Date.now() });

    const { problem } = results.find((result) => result.problem) ?? {};
    if (!problem && !(await this.#rest(key, work, aside))) return 0;
    await reportWork(
      this.#context,
      work,
      results.flatMap(({ status }) => status ?? []),
      problem,
    );
    if (this.#finished.get(key) === finished) this.#finished.delete(key);
    if (failure) throw failure;
    return problem || results.some(({ isForeign }) => isForeign) ? RECHECK_MS : undefined;
  }

  /** That a new copy has arrived can be told after the others have been sent. A job's record is needed to run it once. */
  #mayReportLate(work: Work): boolean {
    const { interpreterOf } = this.#context;
    return (
      !work.status &&
      !manifestsOf(work).some(
        (each) => mustRunOnce(each, interpreterOf(each)) || interpreterOf(each).isFinished !== undefined,
      )
    );
  }

  /** Waits for a lull if its report can, unless the Work changes. Returns whether it is still as it was. */
  async #rest(key: string, work: Work, aside: Aside): Promise<boolean> {
    if (!this.#mayReportLate(work)) return true;
    const version = work.metadata.resourceVersion;
    const isSame = (): boolean =>
      this.#context.state.works.store.get(key)?.metadata.resourceVersion === version;
    if (!isSame()) return false;
    const roused = new Promise<void>((rouse) => this.#resting.set(key, { version, rouse }));
    await aside(Promise.race([this.#lull.wait(), roused]));
    this.#resting.delete(key);
    return isSame();
  }

  /** Undefined until the kind has been listed. */
  async #sync({ finished, ...errand }: Omit<Errand, 'cache' | 'interpreter'>): Promise<Result | undefined> {
    const { manifest, recorded } = errand;
    const watch = this.#watches.want(manifest);
    const { cache } = watch;
    if (cache) {
      const isSame = finished?.kind === manifest.kind && finished.metadata.name === manifest.metadata.name;
      return syncObject(this.#member, {
        ...errand,
        cache,
        interpreter: this.#context.interpreterOf(manifest),
        finished: isSame ? finished : undefined,
      });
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
