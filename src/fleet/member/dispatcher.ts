import { ready, stalled, type Verdict } from '../../api/conditions.ts';
import type { Interpreted } from '../../api/interpreter.ts';
import { keyOf, type Resource } from '../../api/object.ts';
import { findResource } from '../../kube/discovery.ts';
import { hasCode } from '../../kube/errors.ts';
import { isListing, KindWatches } from '../../kube/kind-watches.ts';
import { Loop } from '../../runtime/loop.ts';
import { Lull } from '../../runtime/lull.ts';
import type { Aside } from '../../runtime/queue.ts';
import { watchScopeOf } from '../../runtime/watch-scope.ts';
import { objectionIn, type Statement } from '../../runtime/status.ts';
import type { Context } from '../context.ts';
import { tenureIn } from '../handover/ledger.ts';
import { mustRunOnce } from '../interpreters/registry.ts';
import { targetsOf } from '../model/binding.ts';
import { workKind } from '../model/kinds.ts';
import { bindingOfWork, keyNamedBy } from '../model/marks.ts';
import { ANNOTATIONS, clusterOfWork, FINALIZERS, groupOf, LABELS, WORK_MARKS } from '../model/names.ts';
import {
  manifestsOf,
  templateGenerationOf,
  templateUidOf,
  type ManifestStatus,
  type Work,
} from '../model/work.ts';
import { withoutManagedFields, type HubState } from '../state.ts';
import { withFinalizers } from '../writes.ts';
import { refusalOf, removeObject, syncObject, type Errand, type Member, type Result } from './objects.ts';
import { belongsTo } from './ownership.ts';

/** Failures that pass without a word, such as a namespace that is a moment behind its contents. */
const QUIET_FAILURES = 4;
const RECHECK_MS = 5000;
const BINDING_RECHECK_MS = 100;
/** More repairs than this in a row mean that something in the member is undoing them. */
const EAGER_REPAIRS = 5;

function describes({ identifier }: ManifestStatus, { apiVersion, kind, metadata }: Interpreted): boolean {
  const { group = '', namespace = '' } = identifier;
  return (
    group === groupOf(apiVersion) &&
    identifier.kind === kind &&
    identifier.name === metadata.name &&
    namespace === (metadata.namespace ?? '')
  );
}

/** Whether the Work's binding has a use for its cluster. */
function isWanted(state: HubState, work: Work): boolean {
  const binding = state.bindings.get(bindingOfWork(work) ?? '');
  const { role } = tenureIn(work) ?? {};
  return (
    role !== 'Standby' &&
    role !== 'Retire' &&
    binding !== undefined &&
    !binding.metadata.deletionTimestamp &&
    targetsOf(binding.spec).some(({ name }) => name === clusterOfWork(work))
  );
}

function aspectsOf({ spec }: Work, problem: Verdict | undefined): Statement[] {
  const dispatching: Statement = spec.suspendDispatching
    ? {
        type: 'Dispatching',
        status: 'False',
        reason: 'SuspendDispatching',
        message: 'Nothing is created, updated or repaired',
      }
    : {
        type: 'Dispatching',
        status: 'True',
        reason: 'Dispatching',
        message: 'Changes are sent to the member',
      };
  const applied: Statement = problem
    ? { type: 'Applied', status: 'False', reason: 'AppliedFailed', message: problem.message }
    : {
        type: 'Applied',
        status: 'True',
        reason: 'AppliedSuccessful',
        message: 'The member has every manifest',
      };
  return [applied, dispatching];
}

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

  #works(): Work[] {
    return this.#context.state.works.store.values().filter((work) => clusterOfWork(work) === this.#cluster);
  }

  async #pass(key: string, failures: number, aside: Aside): Promise<number | undefined> {
    const work = this.#context.state.works.store.get(key);
    // The key may come from an annotation in the member, which must not reach another member's Work.
    const isMine = work !== undefined && clusterOfWork(work) === this.#cluster;
    if (!isMine || work.metadata.deletionTimestamp) {
      this.#repairs.delete(key);
      const againInMs = isMine ? await this.#withdraw(work) : undefined;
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
      return this.#report(seen, seen.status?.manifestStatuses ?? [], objection).then(() => undefined);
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
    await this.#removeDropped(work);
    if (results.some(({ hasRepaired }) => hasRepaired))
      this.#repairs.set(key, { count: (this.#repairs.get(key)?.count ?? 0) + 1, at: Date.now() });

    const { problem } = results.find((result) => result.problem) ?? {};
    if (!problem && this.#mayReportLate(work)) await aside(this.#lull.wait());
    await this.#report(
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
        (each) => mustRunOnce(each, interpreterOf(each)) || interpreterOf(each).isFinished,
      )
    );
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

  async #report(work: Work, manifestStatuses: ManifestStatus[], problem: Verdict | undefined): Promise<void> {
    const { state, writer } = this.#context;
    const verdict = problem ?? ready('Applied', 'The member has every manifest');
    const wrote = await writer.report(state.works, work, {
      status: { manifestStatuses },
      verdict,
      findings: [],
      aspects: aspectsOf(work, problem),
    });
    const binding = bindingOfWork(work);
    if (wrote && binding) this.#context.wakeBinding(binding);
  }

  /** Removes what the Work once held, and holds no more. */
  async #removeDropped(work: Work): Promise<void> {
    for (const status of work.status?.manifestStatuses ?? []) {
      if (manifestsOf(work).some((manifest) => describes(status, manifest))) continue;
      const { group, version, kind, resource: plural, name, namespace } = status.identifier;
      await removeObject(
        this.#member,
        work,
        { apiVersion: group ? `${group}/${version}` : version, kind, plural },
        { name, namespace },
      );
    }
  }

  #resourceOf(manifest: Interpreted): Promise<Resource | undefined> {
    const { cache } = this.#watches.want(manifest);
    return cache
      ? Promise.resolve(cache.resource)
      : findResource(this.#member.client, manifest.apiVersion, manifest.kind);
  }

  /** A job that moves leaves its volume behind, perhaps with its last savepoint. Only deleting the template gives that up. */
  async #isDataStillOwned(resource: Resource, manifest: Interpreted): Promise<boolean> {
    const { client, interpreterOf } = this.#context;
    const template = interpreterOf(manifest).holdsData
      ? await client.get(resource, manifest.metadata)
      : undefined;
    return (
      template !== undefined &&
      !template.metadata.deletionTimestamp &&
      template.metadata.uid === templateUidOf(manifest)
    );
  }

  /** A job can finish just as it is taken away, and its successor would then repeat it. Returns whether that was news. */
  async #reportEnd(work: Work): Promise<boolean> {
    const finished = this.#finished.get(keyOf(work.metadata));
    const statuses = work.status?.manifestStatuses ?? [];
    const old = finished && statuses.find((status) => describes(status, finished));
    const isOfThisTemplate =
      finished && manifestsOf(work).some((each) => templateUidOf(each) === templateUidOf(finished));
    if (!finished || !old || old.finishedGeneration !== undefined || !isOfThisTemplate) return false;
    const { status, metadata } = finished;
    const ended = {
      ...old,
      status,
      generation: metadata.generation,
      finishedGeneration: templateGenerationOf(finished),
    };
    await this.#report(
      work,
      statuses.map((each) => (each === old ? ended : each)),
      undefined,
    );
    return true;
  }

  /** Whether the watch has yet to tell all that became of an object which has gone. */
  #isBehindOn(manifest: Interpreted, work: Work): boolean {
    const watch = this.#watches.want(manifest);
    const seen = watch.cache?.store.get(keyOf(manifest.metadata));
    return isListing(watch) || (seen !== undefined && belongsTo(seen, work, this.#member.hubId));
  }

  async #withdraw(work: Work): Promise<number | undefined> {
    const { state, writer, interpreterOf } = this.#context;
    if (!work.metadata.finalizers?.includes(FINALIZERS.work)) return undefined;
    // A member that is back may be chosen again, and then its copy need not be deleted and made anew.
    if (this.#context.isBindingPending(bindingOfWork(work) ?? '')) return BINDING_RECHECK_MS;
    if (await this.#reportEnd(work)) return BINDING_RECHECK_MS;
    const isAbandoned = work.metadata.annotations?.[ANNOTATIONS.abandoned] === 'true';
    if (!isAbandoned && !isWanted(state, work) && !objectionIn(workKind.check(work))) {
      await this.#removeDropped(work);
      for (const manifest of manifestsOf(work)) {
        const resource = await this.#resourceOf(manifest);
        if (resource && (await this.#isDataStillOwned(resource, manifest))) continue;
        const wasThere =
          resource &&
          (await removeObject(this.#member, work, resource, {
            namespace: manifest.metadata.namespace,
            name: manifest.metadata.name,
          }));
        // Its successor starts when this Work has gone, so that must mean that the job has stopped.
        if ((wasThere || this.#isBehindOn(manifest, work)) && mustRunOnce(manifest, interpreterOf(manifest)))
          return 1000;
      }
    }
    await writer.release(state.works, work, FINALIZERS.work);
    return undefined;
  }
}
