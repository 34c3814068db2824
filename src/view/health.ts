// Sums up a resource's conditions as one health, with a reason and advice.
import { RUNNING_CONDITION, type CommonStatus, type Condition } from '../schema/conditions.ts';
import { hasForeignStatus } from '../schema/foreign.ts';
import type { KubeObject } from '../schema/object.ts';
import { PROTECTION_CONDITION } from '../schema/protection.ts';
import { adviceFor } from './advice.ts';
import type { Health, Note, HealthSummary } from '../contracts/report.ts';

export type ReportedObject = KubeObject & { status?: CommonStatus };

/** Conditions that are worth a note when they are false. Any other is worth one when it is true. */
const POSITIVE_CONDITIONS = ['FailoverReady'];
const SUMMARIES = ['Ready', 'Reconciling', 'Stalled', 'Paused', RUNNING_CONDITION];

export function healthSummary(
  health: Health,
  reason: string,
  message: string,
  since?: string,
): HealthSummary {
  return { health, reason, message, since, advice: adviceFor(health, reason) };
}

export function summarizeHealth(object: ReportedObject): HealthSummary {
  const { metadata, status } = object;
  const { generation = 0, deletionTimestamp } = metadata;
  const conditions = status?.conditions ?? [];
  const holding = (type: string): Condition | undefined =>
    conditions.find((each) => each.type === type && each.status === 'True');
  const from = (health: Health, { reason, message, lastTransitionTime }: Condition): HealthSummary =>
    healthSummary(health, reason, message, lastTransitionTime);

  const summary = conditions.find(({ type }) => type === 'Ready');
  const [paused, stall] = [holding('Paused'), holding('Stalled')];
  if (deletionTimestamp && summary?.status !== 'False')
    return healthSummary('Reconciling', 'Deleting', 'It is being deleted', deletionTimestamp);
  if (hasForeignStatus(object))
    return healthSummary(
      'Unknown',
      'AnotherOperator',
      'Another operator has run it, so Spillway leaves it alone',
    );
  if (paused) return from('Paused', paused);
  if (!summary) return healthSummary('Unknown', 'NoStatus', 'No operator has reported on it');
  // Conditions that describe an earlier generation must not pass for those of the new spec.
  if (!deletionTimestamp && (status?.observedGeneration ?? generation) < generation)
    return healthSummary(
      'Reconciling',
      'SpecNotObserved',
      `The spec has changed since the operator last reported, which was: ${summary.message}`,
    );
  if (stall) return from('Stalled', stall);
  return from(summary.status === 'True' ? 'Ready' : 'Reconciling', summary);
}

export function notesIn(conditions: Condition[] = []): Note[] {
  return conditions
    .filter(({ type }) => !SUMMARIES.includes(type) && type !== PROTECTION_CONDITION)
    .filter(({ type, status }) => status === (POSITIVE_CONDITIONS.includes(type) ? 'False' : 'True'))
    .map(({ type, reason, message }) => ({ type, reason, message }));
}
