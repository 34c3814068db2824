// Turns one resource into the summary that `status` and the dashboard show, with its secrets hidden.
import { APIS } from '../apis/index.ts';
import type { Condition } from '../schema/conditions.ts';
import { isFleetCopy } from '../contracts/interpreter.ts';
import { groupKindOf, kindLabelOf } from '../schema/group-kind.ts';
import { isRecord, type KubeObject, type Labels } from '../schema/object.ts';
import { protectionCondition, protectionIn } from '../schema/protection.ts';
import { redact } from '../schema/secrets/redact.ts';
import type { MoveStatus } from '../contracts/handover.ts';
import type { Binding } from '../fleet/model/binding.ts';
import { claimantOf } from '../fleet/model/metadata.ts';
import { fleetStatusEvents, moveOf, placementOf } from './fleet.ts';
import type { JobAddress, Presenter, StatusEvent } from '../contracts/presenter.ts';
import type { Checkpoint, WorkloadIdentity, WorkloadSummary } from '../contracts/report.ts';
import { notesIn, healthSummary, summarizeHealth, type ReportedObject } from './health.ts';
import { buildTimeline, type KubeEvent } from './timeline.ts';

export interface WorkloadObservation {
  object: ReportedObject & { status?: { move?: MoveStatus; tenure?: object } };
  binding?: Binding;
  /** The object is on a hub whose bindings could be read, so a missing binding means that it is not placed. */
  needsBinding?: boolean;
}

/** What is read only for a workload that is asked for by name. */
export interface RelatedObjects {
  events: KubeEvent[];
  pods?: KubeObject[];
}

/** A running job, and the cluster that it runs in. */
export interface JobLocation extends JobAddress {
  namespace: string;
  isOnHub: boolean;
  /** The member that runs the job. Undefined for a user who may not read bindings. */
  member?: string;
}

const PRESENTERS = new Map(
  APIS.flatMap(({ kinds }) => kinds).map(({ definition, presenter }) => [
    groupKindOf(definition.resource),
    presenter,
  ]),
);

/** Fields that are never redacted: names and codes that scripts match on. Any other text may quote the spec. */
const VERBATIM = new Set(
  'kind namespace name cluster member from to id health state stage type reason time since advice answer'.split(
    ' ',
  ),
);

const presenterFor = (object: KubeObject): Presenter | undefined => PRESENTERS.get(groupKindOf(object));

export const isPastRecord = (object: KubeObject): boolean =>
  presenterFor(object)?.isRecord?.(object) ?? false;

export function identityOf(object: KubeObject): WorkloadIdentity {
  const { namespace = '', name } = object.metadata;
  return { kind: kindLabelOf(object), namespace, name };
}

/** A template runs nowhere but in a hub's members. */
export function isTemplate({ object, binding }: WorkloadObservation): boolean {
  const isClaimed = claimantOf(object) !== undefined || object.status?.tenure !== undefined;
  return binding !== undefined || (isClaimed && !isFleetCopy(object));
}

export function locateJob(observation: WorkloadObservation): JobLocation | undefined {
  const { object, binding } = observation;
  const addressIn = (status: unknown): JobAddress | undefined =>
    presenterFor(object)?.jobAddress?.({ ...object, status } as KubeObject);
  const address = addressIn(object.status);
  if (!address) return undefined;
  const copy = binding?.status?.aggregatedStatus?.find(
    ({ status }) => addressIn(status)?.jobId === address.jobId,
  );
  return {
    ...address,
    namespace: object.metadata.namespace ?? '',
    isOnHub: isTemplate(observation),
    member: copy?.clusterName,
  };
}

/** Undefined if no pod tells more, or if the pods are in another cluster. */
export function podSelectorOf(observation: WorkloadObservation): Labels | undefined {
  const isElsewhere = isTemplate(observation) || observation.needsBinding;
  return isElsewhere ? undefined : presenterFor(observation.object)?.podSelector?.(observation.object);
}

function redacted<T>(value: T, hide: (text: string) => string): T {
  if (typeof value === 'string') return hide(value) as T;
  if (Array.isArray(value)) return value.map((item: unknown) => redacted(item, hide)) as T;
  if (!isRecord(value)) return value;
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return Object.fromEntries(
    members.map(([key, member]) => [key, VERBATIM.has(key) ? member : redacted(member, hide)]),
  ) as T;
}

function collectStatusEvents({ object, binding }: WorkloadObservation): StatusEvent[] {
  const time = object.metadata.creationTimestamp ?? '';
  return [
    { time, type: 'Normal', reason: 'Created', message: `The ${object.kind} was created` },
    ...fleetStatusEvents(binding, object.status?.move),
    ...(presenterFor(object)?.statusEvents?.(object) ?? []),
  ];
}

function protectionOf({ status }: ReportedObject): WorkloadSummary['protection'] {
  const protection = protectionIn(status?.conditions);
  return protection && { reason: protectionCondition(protection).reason, ...protection };
}

function describe(
  observation: WorkloadObservation,
  checkpoint?: Checkpoint,
  related?: RelatedObjects,
): WorkloadSummary {
  const { object, binding, needsBinding } = observation;
  const { metadata, status } = object;
  const details = presenterFor(object)?.details(object, related?.pods);
  const isUnclaimed = needsBinding && !isTemplate(observation) && !status?.conditions;
  const isHeld = ({ type }: Condition): boolean => type === 'EvictionHeld';
  const held = status?.conditions?.some(isHeld) ? [] : (binding?.status?.conditions?.filter(isHeld) ?? []);
  const where = isUnclaimed
    ? healthSummary('Unknown', 'NoPolicy', 'The hub has placed it nowhere')
    : summarizeHealth(object);
  const notes = notesIn([...(status?.conditions ?? []), ...held]).filter(
    ({ reason }) => reason !== where.reason,
  );
  return {
    ...identityOf(object),
    creationTime: metadata.creationTimestamp,
    ...where,
    notes: notes.length > 0 ? notes : undefined,
    protection: protectionOf(object),
    placement: binding && placementOf(binding),
    move: status?.move && moveOf(status.move),
    ...details,
    job: details?.job && { ...details.job, checkpoint },
    timeline: related && buildTimeline(related.events, collectStatusEvents(observation)),
  };
}

export function presentWorkload(
  observation: WorkloadObservation,
  checkpoint?: Checkpoint,
  related?: RelatedObjects,
): WorkloadSummary {
  const { object } = observation;
  const hide = (text: string): string => redact([object], text);
  try {
    return redacted(describe(observation, checkpoint, related), hide);
  } catch {
    // Another project's CRD of the same name admits other shapes, and one such object must not hide the rest.
    const message = 'Its spec or status does not have the shape that Spillway gives this kind';
    return { ...identityOf(object), ...healthSummary('Unknown', 'Unreadable', message) };
  }
}
