// One resource, as it is shown.
import type { Condition } from '../schema/conditions.ts';
import { isFleetCopy } from '../contracts/interpreter.ts';
import { isRecord, type KubeObject, type Labels } from '../schema/object.ts';
import { protectionCondition, protectionIn } from '../schema/protection.ts';
import { redact } from '../schema/secrets/redact.ts';
import type { MoveStatus } from '../contracts/handover.ts';
import type { Binding } from '../fleet/model/binding.ts';
import { claimantOf } from '../fleet/model/metadata.ts';
import { FLINK_LENSES } from './engines/flink.ts';
import { KAFKA_LENSES } from './engines/kafka.ts';
import { SPARK_LENSES } from './engines/spark.ts';
import { fleetMemories, moveOf, placementOf } from './fleet.ts';
import type { JobAddress, Lens, Memory } from './lens.ts';
import type { Checkpoint, Identity, Workload } from './model.ts';
import { notesIn, standing, standingOf, type Reported } from './standing.ts';
import { timelineOf, type KubeEvent } from './timeline.ts';

export interface Subject {
  object: Reported & { status?: { move?: MoveStatus; tenure?: object } };
  binding?: Binding;
  /** It is on a hub, whose bindings have been read. */
  needsBinding?: boolean;
}

/** What is read only for a workload that is asked for by name. */
export interface Surroundings {
  events: KubeEvent[];
  pods?: KubeObject[];
}

/** A running job, and the cluster that it runs in. */
export interface JobSite extends JobAddress {
  namespace: string;
  isOnHub: boolean;
  /** Unknown to one who may not read bindings. */
  member?: string;
}

const LENSES = new Map([...FLINK_LENSES, ...KAFKA_LENSES, ...SPARK_LENSES].map((lens) => [lens.kind, lens]));

/** Names and codes, which others match on. Every other text may quote the spec. */
const VERBATIM = new Set(
  'kind namespace name cluster member from to id health state stage type reason time since advice answer'.split(
    ' ',
  ),
);

const lensOf = ({ kind }: KubeObject): Lens | undefined => LENSES.get(kind);

export const identityOf = ({ kind, metadata: { namespace = '', name } }: KubeObject): Identity => ({
  kind,
  namespace,
  name,
});

/** A template runs nowhere but in a hub's members. */
export function isTemplate({ object, binding }: Subject): boolean {
  const isClaimed = claimantOf(object) !== undefined || object.status?.tenure !== undefined;
  return binding !== undefined || (isClaimed && !isFleetCopy(object));
}

export function jobSiteOf(subject: Subject): JobSite | undefined {
  const { object, binding } = subject;
  const addressIn = (status: unknown): JobAddress | undefined =>
    lensOf(object)?.jobAddress?.({ ...object, status } as KubeObject);
  const address = addressIn(object.status);
  if (!address) return undefined;
  const copy = binding?.status?.aggregatedStatus?.find(
    ({ status }) => addressIn(status)?.jobId === address.jobId,
  );
  return {
    ...address,
    namespace: object.metadata.namespace ?? '',
    isOnHub: isTemplate(subject),
    member: copy?.clusterName,
  };
}

/** Undefined if no pod tells more, or if the pods are in another cluster. */
export function podSelectorOf(subject: Subject): Labels | undefined {
  const isElsewhere = isTemplate(subject) || subject.needsBinding;
  return isElsewhere ? undefined : lensOf(subject.object)?.podSelector?.(subject.object);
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

function memoriesOf({ object, binding }: Subject): Memory[] {
  const time = object.metadata.creationTimestamp ?? '';
  return [
    { time, type: 'Normal', reason: 'Created', message: `The ${object.kind} was created` },
    ...fleetMemories(binding, object.status?.move),
    ...(lensOf(object)?.memories?.(object) ?? []),
  ];
}

function protectionOf({ status }: Reported): Workload['protection'] {
  const protection = protectionIn(status?.conditions);
  return protection && { reason: protectionCondition(protection).reason, ...protection };
}

function describe(subject: Subject, checkpoint?: Checkpoint, surroundings?: Surroundings): Workload {
  const { object, binding, needsBinding } = subject;
  const { metadata, status } = object;
  const particulars = lensOf(object)?.particulars(object, surroundings?.pods);
  const isUnclaimed = needsBinding && !isTemplate(subject) && !status?.conditions;
  const isHeld = ({ type }: Condition): boolean => type === 'EvictionHeld';
  const held = status?.conditions?.some(isHeld) ? [] : (binding?.status?.conditions?.filter(isHeld) ?? []);
  const where = isUnclaimed
    ? standing('Unknown', 'NoPolicy', 'The hub has placed it nowhere')
    : standingOf(object);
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
    ...particulars,
    job: particulars?.job && { ...particulars.job, checkpoint },
    timeline: surroundings && timelineOf(surroundings.events, memoriesOf(subject)),
  };
}

export function workloadOf(subject: Subject, checkpoint?: Checkpoint, surroundings?: Surroundings): Workload {
  const { object } = subject;
  const hide = (text: string): string => redact([object], text);
  try {
    return redacted(describe(subject, checkpoint, surroundings), hide);
  } catch {
    // Another project's CRD of the same name admits other shapes, and one such object must not hide the rest.
    const message = 'Its spec or status does not have the shape that Spillway gives this kind';
    return { ...identityOf(object), ...standing('Unknown', 'Unreadable', message) };
  }
}
