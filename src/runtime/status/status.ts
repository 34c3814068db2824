// Turns a pass's result into conditions and Events, and writes the status.
import {
  RUNNING_CONDITION,
  stalled,
  timestamp,
  type CommonStatus,
  type Condition,
  type Readiness,
} from '../../schema/conditions.ts';
import { describeFinding, isBlocking, type Finding } from '../../schema/finding.ts';
import { sameJson } from '../../schema/json.ts';
import type { KubeObject, Resource } from '../../schema/object.ts';
import { PROTECTION_CONDITION } from '../../schema/protection.ts';
import type { Reason } from '../../schema/reasons.ts';
import type { Cache } from '../../kube/cache.ts';
import type { KubeClient } from '../../kube/client.ts';
import { ApiError } from '../../kube/errors.ts';
import type { EventInput } from './events.ts';

export interface ManagedObject extends KubeObject {
  status?: CommonStatus;
}

/** What a pass concluded. */
export interface StatusInput<S> {
  /** The kind's own fields. The common ones are filled in here. */
  status: S | undefined;
  readiness: Readiness;
  findings: Finding[];
  /** Conditions of the kind's own, besides the common ones. */
  extraConditions?: ConditionInput[];
}

export type ConditionInput = Pick<Condition, 'type' | 'status' | 'message'> & { reason: Reason };

export const PAUSED_ANNOTATION = 'spillway.dev/paused';

export const isPaused = ({ metadata }: KubeObject): boolean =>
  metadata.annotations?.[PAUSED_ANNOTATION] === 'true';

const MAX_MESSAGE_LENGTH = 8192;
const ADVISORIES = [
  { severity: 'ignored', type: 'FieldsIgnored', reason: 'NotActedOn' },
  { severity: 'warning', type: 'SpecWarnings', reason: 'Risky' },
] as const;

function listFindings(findings: Finding[]): string {
  return findings.map(describeFinding).join('\n');
}

/** Why a spec with these findings cannot be acted on, if it cannot. */
export function specErrorIn(findings: Finding[]): Readiness | undefined {
  const blocking = findings.filter(isBlocking);
  const reason = blocking.some(({ severity }) => severity === 'refused') ? 'Unsupported' : 'InvalidSpec';
  return blocking.length > 0 ? stalled(reason, listFindings(blocking)) : undefined;
}

function stamp({ metadata, status }: ManagedObject, input: ConditionInput, now: number): Condition {
  const old = status?.conditions?.find(({ type }) => type === input.type);
  const { message } = input;
  return {
    ...input,
    // Cut by code points: the server would store half a surrogate pair as something else.
    message:
      message.length > MAX_MESSAGE_LENGTH
        ? `${Array.from(message).slice(0, MAX_MESSAGE_LENGTH).join('')}…`
        : message,
    lastTransitionTime: old?.status === input.status ? old.lastTransitionTime : timestamp(now),
    observedGeneration: metadata.generation,
  };
}

export function reportedStatus(
  object: ManagedObject,
  { status, readiness, findings, extraConditions = [] }: StatusInput<CommonStatus>,
  now: number,
): CommonStatus {
  const inputs: ConditionInput[] = [
    { ...readiness, type: 'Ready', status: readiness.type === 'Ready' ? 'True' : 'False' },
  ];
  if (readiness.type !== 'Ready') inputs.push({ ...readiness, status: 'True' });
  for (const { severity, type, reason } of ADVISORIES) {
    const found = findings.filter((finding) => finding.severity === severity);
    if (found.length > 0) inputs.push({ type, status: 'True', reason, message: listFindings(found) });
  }
  const conditions = [...inputs, ...extraConditions].map((input) => stamp(object, input, now));
  return { ...status, observedGeneration: object.metadata.generation, conditions };
}

/** The status of a paused object: the last report, still at its own generation, plus the Paused condition. */
export function pausedStatus(object: ManagedObject, now: number): CommonStatus {
  const old = object.status?.conditions ?? [];
  if (old.some(({ type }) => type === 'Paused')) return object.status ?? {};
  const cause = {
    reason: 'Paused',
    message: `Left as it is until the ${PAUSED_ANNOTATION} annotation is removed`,
  } as const;
  const kept = old.filter(({ type }) => type !== 'Reconciling');
  if (kept.length === 0) kept.push(stamp(object, { type: 'Ready', status: 'False', ...cause }, now));
  return {
    ...object.status,
    conditions: [...kept, stamp(object, { type: 'Paused', status: 'True', ...cause }, now)],
  };
}

/** The Events for a change of conditions. Reconciling gets none, since the engine reports its own steps. */
export function eventsBetween(before: CommonStatus | undefined, after: CommonStatus): EventInput[] {
  return (after.conditions ?? []).flatMap(({ type, status, reason, message }): EventInput[] => {
    if (status !== 'True' || ['Reconciling', PROTECTION_CONDITION, RUNNING_CONDITION].includes(type))
      return [];
    const old = before?.conditions?.find(
      (condition) => condition.type === type && condition.status === 'True',
    );
    if (old?.reason === reason && (type === 'Ready' || old.message === message)) return [];
    const isAdvisory = ADVISORIES.some((advisory) => advisory.type === type);
    return [
      {
        type: type === 'Ready' || type === 'Paused' ? 'Normal' : 'Warning',
        reason: isAdvisory ? type : reason,
        message,
      },
    ];
  });
}

/**
 * Writes status, and after a lost reply reads back whether the write arrived. Otherwise no later pass would see
 * a change, and the change's Events would never be recorded.
 */
async function replaceStatus<T extends ManagedObject>(
  client: KubeClient,
  resource: Resource,
  object: T,
): Promise<T> {
  try {
    return await client.replace(resource, object, 'status');
  } catch (error) {
    if (error instanceof ApiError && error.code < 500) throw error;
    const found = await client.get<T>(resource, object.metadata).catch(() => undefined);
    if (!found || found.metadata.uid !== object.metadata.uid || !sameJson(found.status, object.status))
      throw error;
    return found;
  }
}

/**
 * The one place where a status is written. It writes only a change, and only over the very version
 * that the pass read, so whatever a later pass finds in status was decided on fresh facts.
 * Returns whether it wrote.
 */
export async function writeStatus<T extends ManagedObject>(
  client: KubeClient,
  cache: Cache<T>,
  object: T,
  next: CommonStatus,
): Promise<boolean> {
  if (sameJson({ ...next, lastUpdateTime: object.status?.lastUpdateTime }, object.status)) return false;
  const status = { ...next, lastUpdateTime: timestamp(Date.now()) };
  const metadata = { ...object.metadata, managedFields: undefined };
  const stored = await cache.write(
    metadata,
    replaceStatus(client, cache.resource, { ...object, metadata, status }),
  );
  if (
    stored.status?.lastUpdateTime === undefined ||
    !sameJson({ ...stored.status, conditions: [] }, { ...status, conditions: [] })
  ) {
    throw new Error(`the installed ${object.kind} CRD drops status fields; run "spillway install-crds"`);
  }
  return true;
}
