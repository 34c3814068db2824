// One pass takes a template all the way: claim, binding, Works, status. With one writer for each of them
// nothing is written twice, and the schedule is always stored before a Work follows it.
import { randomUUID } from 'node:crypto';
import { reconciling, timestamp } from '../../schema/conditions.ts';
import type { Finding } from '../../schema/finding.ts';
import { sameJson } from '../../schema/json.ts';
import { controllerOf } from '../../schema/object.ts';
import { satisfies } from '../../kube/drift.ts';
import { hasCode, messageOf } from '../../kube/errors.ts';
import { GATE_MAX_WAIT_MS } from '../../runtime/controller/low-priority-gate.ts';
import { isPaused, pausedStatus, specErrorIn, writeStatus } from '../../runtime/status/status.ts';
import type { HubContext } from '../context.ts';
import { protectionFindings, unprotectAndDelete } from '../deletion-protection.ts';
import { recordMoveEvents } from '../handover/events.ts';
import { handoverWakeAt } from '../handover/work-plan.ts';
import type { Binding } from '../model/binding.ts';
import type { Cluster } from '../model/cluster.ts';
import { validateBinding } from '../model/kinds.ts';
import { DATA_ANNOTATION, metadataClaimedBy, type LabelsAndAnnotations } from '../model/metadata.ts';
import { appliedConditionOf } from '../model/work.ts';
import { buildBinding, type DesiredBinding } from './desired-binding.ts';
import { ColocationIndex } from './colocation.ts';
import { finalizeBinding, handleOrphan } from './deletion.ts';
import { changesOverrides, findCauseOfLostOverrides } from './lost-overrides.ts';
import { findTemplate, LISTING_RECHECK_MS, observe, type TemplateMatch } from './observe.ts';
import { evictionHeldCondition, isDataHold, reportBinding, type BindingReport } from './report.ts';
import { hasEnded, healthIn, memberOf, type BindingObservation } from './observation.ts';
import { buildTemplateStatus } from './template-status.ts';
import { planWorks } from './work-plan.ts';
import { deleteWork, saveWork, stallBinding } from './writes.ts';

/** How long a status waits for members that are about to answer, so that it is written once and not for each. */
const STATUS_DELAY_MS = 2000;
const NEW_MEMBER_MS = 5000;
const RECHECK_MS = 250;
/** How often a binding that is held for the sake of other workloads looks at them again. */
const NEIGHBOURS_RECHECK_MS = 2000;

const hasApplicationFailover = (binding: Binding | undefined): boolean =>
  Boolean(binding?.spec.failover?.application);

/** When a binding gains application failover, another pass must start the clock of copies that are already unhealthy. */
const gainsApplicationFailover = (old: Binding | undefined, next: Binding): boolean =>
  old !== undefined && !hasApplicationFailover(old) && hasApplicationFailover(next);

/** The template's labels and annotations. A deleted binding's data record stays on it until the next binding has it. */
function templateMetadata(
  { template, policy }: TemplateMatch,
  binding: Binding | undefined,
): LabelsAndAnnotations {
  const ownMetadata = metadataClaimedBy(policy, template.metadata);
  const record = binding ? undefined : template.metadata.annotations?.[DATA_ANNOTATION];
  return record
    ? { ...ownMetadata, annotations: { ...ownMetadata.annotations, [DATA_ANNOTATION]: record } }
    : ownMetadata;
}

function awaitsNeighbours(
  { interpreter }: BindingObservation,
  { decision, isKept }: DesiredBinding,
): boolean {
  const hold = evictionHeldCondition(decision);
  return Boolean(isKept || (interpreter.followsUsers && hold && isDataHold(hold)));
}

export class BindingReconciler {
  readonly #context: HubContext;
  readonly #startedAt = Date.now();
  /** Since when each copy has been unhealthy, by binding and cluster. A restart forgets, which only delays a failover. */
  readonly #unhealthySince = new Map<string, Map<string, number>>();
  readonly #statusDelayedUntil = new Map<string, number>();
  readonly #colocations = new ColocationIndex();
  /** The bindings that more capacity could help. */
  readonly waitingForRoom = new Set<string>();

  constructor(context: HubContext) {
    this.#context = context;
  }

  async pass(key: string): Promise<number | undefined> {
    try {
      return await this.#reconcile(key);
    } finally {
      const { state } = this.#context;
      state.wakeDependencies(key);
      for (const part of this.#colocations.staleKeys(key, state.bindings.get(key)))
        this.#context.wakeBinding(part);
    }
  }

  async #reconcile(key: string): Promise<number | undefined> {
    const { state, writer, client } = this.#context;
    const binding = state.bindings.get(key);
    if (!binding || binding.metadata.deletionTimestamp) this.#forget(key);
    if (binding?.metadata.deletionTimestamp) return finalizeBinding(this.#context, key, binding);
    const found = findTemplate(state, key, binding);
    // A watch that finishes its list wakes its keys, but one that fails does not, so the key is polled.
    if (found === 'unknown') return binding ? undefined : LISTING_RECHECK_MS;
    const owner = binding && controllerOf(binding);
    if (
      !found ||
      found.template.metadata.deletionTimestamp ||
      (owner && owner.uid !== found.template.metadata.uid)
    )
      return binding && handleOrphan(this.#context, key, binding);

    // The observation is taken before any write, so that the plan rests on one moment.
    const seen = observe(this.#context, key, found);
    this.#colocations.record(key, seen.colocation);
    if ((!binding && this.#isAnyMemberNew(seen)) || this.#isColocationUndecided(seen)) return RECHECK_MS;
    const template = await writer.patchMetadata(
      found.cache,
      found.template,
      templateMetadata(found, binding),
    );
    const observation = { ...seen, template };
    const cache = state.bindings.cacheOf(key);
    if (binding && isPaused(binding)) {
      await writeStatus(client, cache, binding, pausedStatus(binding, observation.now));
      return undefined;
    }
    const desired = buildBinding(observation, this.#trackUnhealthy(key, observation), randomUUID());
    if (!desired) {
      if (binding) await unprotectAndDelete(client, cache.resource, binding);
      return undefined;
    }
    const readiness = specErrorIn(validateBinding(desired.binding));
    if (binding && readiness) return stallBinding(this.#context, key, binding, readiness);
    const stored = await writer.save(cache, binding, desired.binding);
    this.#recordEvents(key, observation, { ...desired, binding: stored });
    const requeueAfterMs = await this.#applyWorks(key, observation, { ...desired, binding: stored }, found);
    if (gainsApplicationFailover(binding, stored)) return 0;
    return awaitsNeighbours(observation, desired)
      ? Math.min(requeueAfterMs, NEIGHBOURS_RECHECK_MS)
      : requeueAfterMs;
  }

  async #applyWorks(
    key: string,
    observation: BindingObservation,
    desired: DesiredBinding,
    found: TemplateMatch,
  ): Promise<number> {
    const { state, writer } = this.#context;
    const { save, remove, problems } = planWorks(observation, desired.binding);
    const works = new Map(observation.works);
    const altered = [...save].filter(([cluster, work]) => changesOverrides(works.get(cluster), work));
    const cause =
      altered.length > 0 &&
      (await findCauseOfLostOverrides(this.#context.client, desired.binding.metadata.namespace));
    for (const [cluster] of cause ? altered : []) {
      save.delete(cluster);
      problems.set(
        cluster,
        reconciling(
          'Terminating',
          `Its copy keeps its overrides, since ${cause} has been deleted on the hub`,
        ),
      );
    }
    const saving = [...save].map(async ([cluster, work]) => {
      try {
        works.set(cluster, await saveWork(this.#context, works.get(cluster), work));
      } catch (error) {
        problems.set(cluster, reconciling('Retrying', `Its Work cannot be written: ${messageOf(error)}`));
        throw error;
      }
    });
    const results = await Promise.allSettled([
      ...saving,
      ...remove.map((work) => deleteWork(this.#context, work, observation.isSingle)),
    ]);
    const failures = results.flatMap((result): unknown[] =>
      result.status === 'rejected' ? [result.reason] : [],
    );
    if (failures.length > 0 && failures.every((failure) => hasCode(failure, 409))) throw failures[0];

    const after = { ...observation, works };
    const delayMs = this.#statusDelayMs(key, after);
    let { template } = observation;
    if (delayMs === undefined) {
      const report = reportBinding(after, desired, problems);
      const nameClashes = found.nameClashes.map(({ apiVersion, kind, metadata }): Finding => {
        const message = `${apiVersion} ${kind} ${metadata.name} needs a binding of this name too, and is not propagated; rename it`;
        return { severity: 'warning', path: ['metadata', 'name'], message };
      });
      const protection = protectionFindings(template, this.#context.protectionProblem());
      const findings = [
        ...validateBinding(desired.binding),
        ...report.findings,
        ...protection,
        ...nameClashes,
      ];
      await writer.report(state.bindings.cacheOf(key), desired.binding, { ...report, findings });
      const hold = report.extraConditions?.find(isDataHold);
      if (hold && !desired.binding.status?.conditions?.some(isDataHold))
        this.#context.events.record(template, {
          type: 'Warning',
          reason: hold.reason,
          message: hold.message,
        });
      template = await this.#updateTemplateStatus(after, report, found);
    }
    if (failures.length > 0) throw failures[0];
    // The binding's status learns of the end from the template's, which was written later, so another pass is needed.
    if (hasEnded({ ...observation, template }) && !hasEnded(observation)) return 0;
    const wakeAt = Math.min(
      desired.decision?.wakeAt ?? Infinity,
      handoverWakeAt(desired.binding, observation.now),
    );
    return Math.min(delayMs ?? Infinity, wakeAt - Date.now());
  }

  async #updateTemplateStatus(
    observation: BindingObservation,
    report: BindingReport,
    { cache }: TemplateMatch,
  ): Promise<BindingObservation['template']> {
    const { template, interpreter, now } = observation;
    const status = buildTemplateStatus(observation, report);
    if (!status) return template;
    // The API server drops the zeros of a built-in kind, and adds others.
    const isSame = interpreter.mirrorsStatus
      ? sameJson({ ...status, lastUpdateTime: undefined }, { ...template.status, lastUpdateTime: undefined })
      : satisfies(template.status ?? {}, status) && satisfies(status, template.status);
    if (isSame) return template;
    const stamped = interpreter.mirrorsStatus ? { ...status, lastUpdateTime: timestamp(now) } : status;
    return cache.write(
      template.metadata,
      this.#context.client.replace(cache.resource, { ...template, status: stamped }, 'status'),
    );
  }

  #recordEvents(
    key: string,
    { template, binding: old }: BindingObservation,
    { binding, decision }: DesiredBinding,
  ): void {
    const { events, metrics } = this.#context;
    for (const event of decision?.events ?? []) {
      if (event.type === 'Warning') metrics.evictions.inc({ reason: event.reason });
      for (const object of [binding, template]) events.record(object, event);
    }
    recordMoveEvents(this.#context, template, old, binding);
    if (decision?.scheduleError || decision?.holds.length) this.waitingForRoom.add(key);
    else this.waitingForRoom.delete(key);
  }

  /** Whether a member is about to report for the first time. A first schedule sticks, so it waits a moment for that. */
  #isAnyMemberNew({ members, now }: BindingObservation): boolean {
    const knownSince = ({ metadata }: Cluster): number =>
      Math.max(this.#startedAt, Date.parse(metadata.creationTimestamp ?? ''));
    return members.some(({ cluster }) => !cluster.status && now < knownSince(cluster) + NEW_MEMBER_MS);
  }

  /** Whether the template's parent has yet to be scheduled. A topic that went before its Kafka could land elsewhere. */
  #isColocationUndecided({ colocation, policy }: BindingObservation): boolean {
    if (!colocation || !policy) return false;
    const { state } = this.#context;
    const isUnknown =
      !state.bindings.get(colocation.key) && findTemplate(state, colocation.key, undefined) === 'unknown';
    return isUnknown || this.#context.isBindingPending(colocation.key);
  }

  #trackUnhealthy(key: string, observation: BindingObservation): Map<string, number> {
    const before = this.#unhealthySince.get(key);
    // A colocated template is not failed over, since it would be no healthier away from its parent.
    const isTimed = hasApplicationFailover(observation.binding) && !observation.colocation?.clusters.length;
    const clusters = isTimed ? [...observation.works.keys()] : [];
    const since = new Map(
      clusters
        .filter((name) => healthIn(observation, name) === 'Unhealthy')
        .map((name) => [name, before?.get(name) ?? observation.now]),
    );
    if (since.size > 0) this.#unhealthySince.set(key, since);
    else this.#unhealthySince.delete(key);
    return since;
  }

  #statusDelayMs(key: string, observation: BindingObservation): number | undefined {
    const isAwaited = [...observation.works].some(
      ([cluster, work]) =>
        memberOf(observation, cluster)?.isReady &&
        !work.metadata.deletionTimestamp &&
        !appliedConditionOf(work),
    );
    // Just after a start, it is not yet known why a member is not ready. Its first probe wakes every binding.
    if (
      observation.members.some(({ isReady, isProbed }) => !isReady && !isProbed) &&
      observation.binding?.status
    )
      return STATUS_DELAY_MS;
    if (!isAwaited) return void this.#statusDelayedUntil.delete(key);
    // In a burst, members hold their first answers back until the queues clear, so the status waits longer.
    const isLate = !observation.binding && !observation.isSingle && this.#context.isBacklogged();
    const until =
      this.#statusDelayedUntil.get(key) ??
      observation.now + STATUS_DELAY_MS + (isLate ? GATE_MAX_WAIT_MS : 0);
    this.#statusDelayedUntil.set(key, until);
    return observation.now < until ? until - observation.now : undefined;
  }

  #forget(key: string): void {
    for (const memory of [this.#unhealthySince, this.#statusDelayedUntil, this.waitingForRoom])
      memory.delete(key);
    this.#colocations.record(key, undefined);
  }
}
