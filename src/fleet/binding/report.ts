import { ready, reconciling, stalled, timestamp, type Readiness } from '../../schema/conditions.ts';
import type { Finding } from '../../schema/finding.ts';
import { MAY_START_EMPTY_ANNOTATION } from '../../contracts/interpreter.ts';
import { relayed } from '../../schema/reasons.ts';
import type { StatusInput, ConditionInput } from '../../runtime/status/status.ts';
import { governingLedgerOf, ledgerOf } from '../handover/ledger.ts';
import { checkStatusOf } from '../handover/standbys.ts';
import { failoverCondition, moveStatusOf, moveReadiness } from '../handover/story.ts';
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
import { appliedConditionOf, reflectionOf } from '../model/work.ts';
import type { Draft } from './draft.ts';
import { finishedClusters, hasEnded, healthIn, isStanding, memberOf, type Sighting } from './sighting.ts';

export interface BindingReport extends StatusInput<BindingStatus> {
  status: BindingStatus;
  /** What keeps the template from its members, as opposed to how it fares there. */
  blockedBy: Readiness | undefined;
}

export const isDataHold = ({ type, reason }: { type: string; reason?: string }): boolean =>
  type === 'EvictionHeld' && reason === 'WouldLoseData';

/** Why a cluster lacks the present template. */
function shortfallIn(cluster: string, sighting: Sighting, { spec }: Binding): Readiness | undefined {
  const work = sighting.works.get(cluster);
  const applied = work && appliedConditionOf(work);
  if (applied?.status === 'True') return undefined;
  if (isSuspendedIn(spec, cluster)) return reconciling('Suspended', 'Dispatching is suspended');
  if (!memberOf(sighting, cluster)?.isReady) return reconciling('MemberNotReady', 'The member is not ready');
  const stall = applied && work.status?.conditions?.find(({ type }) => type === 'Stalled');
  return stall
    ? stalled(relayed(stall.reason), stall.message)
    : reconciling('Applying', applied?.message ?? 'Not applied yet');
}

function copiesOf(
  sighting: Sighting,
  binding: Binding,
  problems: Map<string, Readiness>,
): { copy: CopyStatus; shortfall?: Readiness }[] {
  const finished = finishedClusters(sighting);
  const held = [...sighting.works].filter(([, work]) => isStanding(work)).map(([cluster]) => cluster);
  const ledger = governingLedgerOf(binding);
  const names = new Set(
    ledger ? [ledger.holder] : [...targetsOf(binding.spec).map(({ name }) => name), ...held],
  );
  return [...names].sort(compareText).map((clusterName) => {
    const reflection = held.includes(clusterName) ? reflectionOf(sighting.works.get(clusterName)) : undefined;
    const earlier = binding.status?.aggregatedStatus?.find((copy) => copy.clusterName === clusterName);
    const { status, finishedGeneration } = reflection ?? {};
    if (finished.has(clusterName)) {
      const remembered = finishedGeneration === undefined && earlier;
      return {
        copy: remembered || { clusterName, applied: true, health: 'Healthy', status, finishedGeneration },
      };
    }
    const shortfall = problems.get(clusterName) ?? shortfallIn(clusterName, sighting, binding);
    return {
      shortfall,
      copy: {
        clusterName,
        applied: !shortfall,
        appliedMessage: shortfall?.message,
        health: healthIn(sighting, clusterName),
        status,
      },
    };
  });
}

function adviceOnData({ template, interpreter, members }: Sighting): Finding[] {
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

/** Why the work stays where it is. Data comes first, since only a person can end that wait. */
export function holdOf(decision: Draft['decision']): ConditionInput | undefined {
  const { refusal, holds = [] } = decision ?? {};
  const all = refusal?.reason === 'WouldLoseData' ? [refusal, ...holds] : holds;
  const first = all.find(({ reason }) => reason === 'WouldLoseData') ?? all[0];
  const message = all.map((hold) => hold.message).join('\n');
  return first && { type: 'EvictionHeld', status: 'True', reason: first.reason, message };
}

function adviceOn({ template, interpreter }: Sighting, { spec }: Binding): Finding[] {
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

function scheduledCondition({ binding, decision }: Draft): ConditionInput[] {
  const { refusal } = decision ?? {};
  if (refusal) return [{ type: 'Scheduled', status: 'False', ...refusal }];
  const { clusters } = binding.spec;
  return binding.spec.placement && clusters
    ? [
        {
          type: 'Scheduled',
          status: 'True',
          reason: 'Success',
          message: `Scheduled to ${clusters.map(({ name }) => name).join(', ')}`,
        },
      ]
    : [];
}

function appliedCondition(copies: number, shortfalls: Readiness[]): ConditionInput {
  const type = 'FullyApplied';
  if (copies > 0 && shortfalls.length === 0)
    return { type, status: 'True', reason: 'FullyAppliedSuccess', message: 'Every member has it' };
  const message = shortfalls.map((shortfall) => shortfall.message).join('\n') || 'It has no cluster';
  return { type, status: 'False', reason: 'FullyAppliedFailed', message };
}

function outcomeOf(sighting: Sighting, { spec }: Binding, copies: CopyStatus[]): Readiness {
  const names = (some: CopyStatus[]): string => some.map(({ clusterName }) => clusterName).join(', ');
  const ailing = copies.filter(({ health }) => health !== 'Healthy');
  const task = spec.gracefulEvictionTasks?.find(({ suppressDeletion }) => !suppressDeletion);
  if (task) return reconciling('Evicting', `Leaving ${task.fromCluster}`);
  if (ailing.length > 0) return reconciling('WaitingForHealth', `Not healthy in ${names(ailing)}`);
  if (hasEnded(sighting)) return ready('Finished', 'It has run to its end, and is not run again');
  if (copies.length > 0) return ready('Propagated', `Healthy in ${names(copies)}`);
  return spec.suspension?.scheduling
    ? reconciling('Suspended', 'Scheduling is suspended')
    : ready('NoTargets', 'No cluster needs it');
}

function reportHandover(
  sighting: Sighting,
  binding: Binding,
  problems: Map<string, Readiness>,
): { readiness?: Readiness; aspect?: ConditionInput; status?: Pick<BindingStatus, 'move' | 'check'> } {
  const ledger = ledgerOf(binding);
  if (!ledger) return {};
  const moving = governingLedgerOf(binding) && moveReadiness(ledger, sighting, problems);
  return {
    readiness:
      moving ?? whyNotFenceable(sighting.works.get(ledger.holder), binding.spec, sighting.interpreter),
    aspect: failoverCondition(ledger, sighting, binding),
    status: {
      move: moveStatusOf(ledger, sighting),
      check: checkStatusOf(sighting, binding, ledger, problems),
    },
  };
}

export function reportBinding(
  sighting: Sighting,
  draft: Draft,
  problems: Map<string, Readiness>,
): BindingReport {
  const { binding, decision } = draft;
  const { metadata, status: old } = binding;
  const { refusal } = decision ?? {};
  const copies = copiesOf(sighting, binding, problems);
  const shortfalls = copies.flatMap(({ copy, shortfall }) =>
    shortfall ? [{ ...shortfall, message: `${copy.clusterName}: ${shortfall.message}` }] : [],
  );
  const held = holdOf(decision);
  const isSilent = copies.some(
    ({ copy }) => copy.finishedGeneration === undefined && !memberOf(sighting, copy.clusterName)?.isReady,
  );
  const handover = reportHandover(sighting, binding, problems);
  const blockedBy =
    sighting.blockedBy ??
    (refusal && stalled(refusal.reason, refusal.message)) ??
    shortfalls.find(({ type }) => type === 'Stalled') ??
    handover.readiness ??
    (held && isSilent ? reconciling(held.reason, held.message) : shortfalls[0]);

  const extraConditions: ConditionInput[] = [
    ...scheduledCondition(draft),
    appliedCondition(copies.length, shortfalls),
    ...(held ? [held] : []),
    ...(handover.aspect ? [handover.aspect] : []),
  ];
  const aggregatedStatus = copies.map(({ copy }) => copy);
  const isNewlyScheduled = decision && !refusal && old?.schedulerObservedGeneration !== metadata.generation;
  return {
    readiness: blockedBy ?? outcomeOf(sighting, binding, aggregatedStatus),
    blockedBy,
    extraConditions,
    findings: [...adviceOn(sighting, binding), ...adviceOnData(sighting)],
    status: {
      ...handover.status,
      schedulerObservedGeneration: decision ? metadata.generation : old?.schedulerObservedGeneration,
      schedulerObservingAffinityName: metadata.annotations?.[ANNOTATIONS.affinity],
      lastScheduledTime: isNewlyScheduled ? timestamp(sighting.now) : old?.lastScheduledTime,
      aggregatedStatus: aggregatedStatus.length > 0 ? aggregatedStatus : undefined,
    },
  };
}
