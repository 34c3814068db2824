// A binding's status and conditions, from its schedule and from what its members report.
import { ready, reconciling, stalled, timestamp, type Readiness } from '../../schema/conditions.ts';
import type { Finding } from '../../schema/finding.ts';
import { MAY_START_EMPTY_ANNOTATION } from '../../contracts/interpreter.ts';
import { relayed } from '../../schema/reasons.ts';
import type { StatusInput, ConditionInput } from '../../runtime/status/status.ts';
import { governingLedgerOf, ledgerOf } from '../handover/ledger.ts';
import { buildCheckStatus } from '../handover/standbys.ts';
import { failoverCondition, buildMoveStatus, moveReadiness } from '../handover/status.ts';
import { whyNotFenceable } from '../handover/work-plan.ts';
import { isHandedOver } from '../interpreters/registry.ts';
import { membersNamedBy } from '../interpreters/storage.ts';
import {
  isSuspendedIn,
  targetsOf,
  type Binding,
  type BindingStatus,
  type CopyStatus,
} from '../model/binding.ts';
import { ANNOTATIONS, compareText, isAllowLabel } from '../model/names.ts';
import { appliedConditionOf, copyStatusIn } from '../model/work.ts';
import type { DesiredBinding } from './desired-binding.ts';
import {
  finishedClusters,
  hasEnded,
  healthIn,
  isActive,
  memberOf,
  type BindingObservation,
} from './observation.ts';

export interface BindingReport extends StatusInput<BindingStatus> {
  status: BindingStatus;
  /** What keeps the template from its members, as opposed to how it fares there. */
  blockedBy: Readiness | undefined;
}

export const isDataHold = ({ type, reason }: { type: string; reason?: string }): boolean =>
  type === 'EvictionHeld' && reason === 'WouldLoseData';

/** Why a cluster lacks the present template. */
function whyNotApplied(
  cluster: string,
  observation: BindingObservation,
  { spec }: Binding,
): Readiness | undefined {
  const work = observation.works.get(cluster);
  const applied = work && appliedConditionOf(work);
  if (applied?.status === 'True') return undefined;
  if (isSuspendedIn(spec, cluster)) return reconciling('Suspended', 'Dispatching is suspended');
  if (!memberOf(observation, cluster)?.isReady)
    return reconciling('MemberNotReady', 'The member is not ready');
  const stall = applied && work.status?.conditions?.find(({ type }) => type === 'Stalled');
  return stall
    ? stalled(relayed(stall.reason), stall.message)
    : reconciling('Applying', applied?.message ?? 'Not applied yet');
}

function summarizeCopies(
  observation: BindingObservation,
  binding: Binding,
  problems: Map<string, Readiness>,
): { copy: CopyStatus; notApplied?: Readiness }[] {
  const finished = finishedClusters(observation);
  const held = [...observation.works].filter(([, work]) => isActive(work)).map(([cluster]) => cluster);
  const ledger = governingLedgerOf(binding);
  const names = new Set(
    ledger ? [ledger.holder] : [...targetsOf(binding.spec).map(({ name }) => name), ...held],
  );
  return [...names].sort(compareText).map((clusterName) => {
    const copyStatus = held.includes(clusterName)
      ? copyStatusIn(observation.works.get(clusterName))
      : undefined;
    const earlier = binding.status?.aggregatedStatus?.find((copy) => copy.clusterName === clusterName);
    const { status, finishedGeneration } = copyStatus ?? {};
    if (finished.has(clusterName)) {
      const remembered = finishedGeneration === undefined && earlier;
      return {
        copy: remembered || { clusterName, applied: true, health: 'Healthy', status, finishedGeneration },
      };
    }
    const notApplied = problems.get(clusterName) ?? whyNotApplied(clusterName, observation, binding);
    return {
      notApplied,
      copy: {
        clusterName,
        applied: !notApplied,
        appliedMessage: notApplied?.message,
        health: healthIn(observation, clusterName),
        status,
      },
    };
  });
}

function checkDataAnnotation({ template, interpreter, members }: BindingObservation): Finding[] {
  const path = ['metadata', 'annotations', MAY_START_EMPTY_ANNOTATION];
  if (template.metadata.annotations?.[MAY_START_EMPTY_ANNOTATION] === undefined) return [];
  if (isHandedOver(template, interpreter))
    return [
      { severity: 'ignored', path, message: 'a Flink job takes its state along when it moves; remove it' },
    ];
  return membersNamedBy(template)
    .filter((named) => !members.some(({ name }) => name === named))
    .map((named) => ({
      severity: 'warning',
      path,
      message: `"${named}" is not a member; write "true", "false", or the names of members with commas between them`,
    }));
}

/** Why a workload is not evicted. A hold for data comes first, since only a person can end that one. */
export function evictionHeldCondition(decision: DesiredBinding['decision']): ConditionInput | undefined {
  const { scheduleError, holds = [] } = decision ?? {};
  const all = scheduleError?.reason === 'WouldLoseData' ? [scheduleError, ...holds] : holds;
  const first = all.find(({ reason }) => reason === 'WouldLoseData') ?? all[0];
  const message = all.map((hold) => hold.message).join('\n');
  return first && { type: 'EvictionHeld', status: 'True', reason: first.reason, message };
}

function checkTemplate({ template, interpreter }: BindingObservation, { spec }: Binding): Finding[] {
  const { labels = {}, annotations = {} } = template.metadata;
  const findings = [...(interpreter.review?.(template) ?? [])];
  const note = (severity: Finding['severity'], path: string[], message: string): number =>
    findings.push({ severity, path, message });
  for (const key of Object.keys(labels).filter(isAllowLabel))
    note(
      'ignored',
      ['metadata', 'labels', key],
      "is not sent, since only a member's owner may set it; remove it",
    );
  if (!['overwrite', 'abort', undefined].includes(annotations[ANNOTATIONS.conflictResolution]))
    note(
      'ignored',
      ['metadata', 'annotations', ANNOTATIONS.conflictResolution],
      'must be overwrite or abort, in lower case',
    );
  if (
    spec.placement?.replicaScheduling?.replicaSchedulingType === 'Divided' &&
    spec.replicas === undefined &&
    spec.components
  )
    note(
      'warning',
      ['spec', 'placement', 'replicaScheduling'],
      `a ${template.kind} cannot be divided, so each cluster gets a whole one`,
    );
  return findings;
}

function scheduledCondition({ binding, decision }: DesiredBinding): ConditionInput[] {
  const { scheduleError } = decision ?? {};
  if (scheduleError) return [{ type: 'Scheduled', status: 'False', ...scheduleError }];
  const { placement, clusters } = binding.spec;
  if (!placement || !clusters) return [];
  const message = `Scheduled to ${clusters.map(({ name }) => name).join(', ')}`;
  return [{ type: 'Scheduled', status: 'True', reason: 'Success', message }];
}

function appliedCondition(copies: number, allNotApplied: Readiness[]): ConditionInput {
  const type = 'FullyApplied';
  if (copies > 0 && allNotApplied.length === 0)
    return { type, status: 'True', reason: 'FullyAppliedSuccess', message: 'Every member has it' };
  const message = allNotApplied.map((notApplied) => notApplied.message).join('\n') || 'It has no cluster';
  return { type, status: 'False', reason: 'FullyAppliedFailed', message };
}

function propagationReadiness(
  observation: BindingObservation,
  { spec }: Binding,
  copies: CopyStatus[],
): Readiness {
  const names = (some: CopyStatus[]): string => some.map(({ clusterName }) => clusterName).join(', ');
  const unhealthy = copies.filter(({ health }) => health !== 'Healthy');
  const task = spec.gracefulEvictionTasks?.find(({ suppressDeletion }) => !suppressDeletion);
  if (task) return reconciling('Evicting', `Leaving ${task.fromCluster}`);
  if (unhealthy.length > 0) return reconciling('WaitingForHealth', `Not healthy in ${names(unhealthy)}`);
  if (hasEnded(observation)) return ready('Finished', 'It has run to its end, and is not run again');
  if (copies.length > 0) return ready('Propagated', `Healthy in ${names(copies)}`);
  return spec.suspension?.scheduling
    ? reconciling('Suspended', 'Scheduling is suspended')
    : ready('NoTargets', 'No cluster needs it');
}

function reportHandover(
  observation: BindingObservation,
  binding: Binding,
  problems: Map<string, Readiness>,
): { readiness?: Readiness; condition?: ConditionInput; status?: Pick<BindingStatus, 'move' | 'check'> } {
  const ledger = ledgerOf(binding);
  if (!ledger) return {};
  const moving = governingLedgerOf(binding) && moveReadiness(ledger, observation, problems);
  return {
    readiness:
      moving ?? whyNotFenceable(observation.works.get(ledger.holder), binding.spec, observation.interpreter),
    condition: failoverCondition(ledger, observation, binding),
    status: {
      move: buildMoveStatus(ledger, observation),
      check: buildCheckStatus(observation, binding, ledger, problems),
    },
  };
}

export function reportBinding(
  observation: BindingObservation,
  desired: DesiredBinding,
  problems: Map<string, Readiness>,
): BindingReport {
  const { binding, decision } = desired;
  const { metadata, status: old } = binding;
  const { scheduleError } = decision ?? {};
  const copies = summarizeCopies(observation, binding, problems);
  const allNotApplied = copies.flatMap(({ copy, notApplied }) =>
    notApplied ? [{ ...notApplied, message: `${copy.clusterName}: ${notApplied.message}` }] : [],
  );
  const held = evictionHeldCondition(decision);
  const isSilent = copies.some(
    ({ copy }) => copy.finishedGeneration === undefined && !memberOf(observation, copy.clusterName)?.isReady,
  );
  const handover = reportHandover(observation, binding, problems);
  const blockedBy =
    observation.blockedBy ??
    (scheduleError && stalled(scheduleError.reason, scheduleError.message)) ??
    allNotApplied.find(({ type }) => type === 'Stalled') ??
    handover.readiness ??
    (held && isSilent ? reconciling(held.reason, held.message) : allNotApplied[0]);

  const extraConditions: ConditionInput[] = [
    ...scheduledCondition(desired),
    appliedCondition(copies.length, allNotApplied),
    ...(held ? [held] : []),
    ...(handover.condition ? [handover.condition] : []),
  ];
  const aggregatedStatus = copies.map(({ copy }) => copy);
  const isNewlyScheduled =
    decision && !scheduleError && old?.schedulerObservedGeneration !== metadata.generation;
  return {
    readiness: blockedBy ?? propagationReadiness(observation, binding, aggregatedStatus),
    blockedBy,
    extraConditions,
    findings: [...checkTemplate(observation, binding), ...checkDataAnnotation(observation)],
    status: {
      ...handover.status,
      schedulerObservedGeneration: decision ? metadata.generation : old?.schedulerObservedGeneration,
      schedulerObservingAffinityName: metadata.annotations?.[ANNOTATIONS.affinity],
      lastScheduledTime: isNewlyScheduled ? timestamp(observation.now) : old?.lastScheduledTime,
      aggregatedStatus: aggregatedStatus.length > 0 ? aggregatedStatus : undefined,
    },
  };
}
