// FlinkStateSnapshot: its adapter, its definition, and how a hub and the views read it.
import type { ApiKind } from '../../../contracts/api.ts';
import type { Interpreter } from '../../../contracts/interpreter.ts';
import type { Presenter } from '../../../contracts/presenter.ts';
import type {
  SnapshotAdapter,
  SnapshotModel,
  SnapshotState,
  SubjectKind,
} from '../../../engines/flink/snapshot/adapter.ts';
import { columnsWith } from '../../../schema/columns.ts';
import { apiGroupOf } from '../../../schema/group-kind.ts';
import type { Labels } from '../../../schema/object.ts';
import type { ResourceDefinition } from '../../../schema/resource-definition.ts';
import { unused } from '../../../schema/spec-findings.ts';
import {
  checkSnapshot,
  FLINK_STATE_SNAPSHOTS,
  snapshotSchema,
  type FlinkStateSnapshot,
  type SnapshotStatus,
} from './schema.ts';

export const TRIGGER_LABEL = 'snapshot.trigger-type';
const MAX_LABEL_LENGTH = 63;

const STATES = {
  Pending: 'TRIGGER_PENDING',
  InProgress: 'IN_PROGRESS',
  Completed: 'COMPLETED',
  Failed: 'FAILED',
  Abandoned: 'ABANDONED',
} as const;

function toModel({ spec }: FlinkStateSnapshot): SnapshotModel {
  const { jobReference: { kind = 'FlinkDeployment', name } = {}, savepoint, backoffLimit = -1 } = spec ?? {};
  return {
    type: savepoint ? 'savepoint' : 'checkpoint',
    job: name ? { kind, name } : undefined,
    [savepoint?.alreadyExists ? 'existingPath' : 'directory']: savepoint?.path || undefined,
    formatType: savepoint?.formatType === 'NATIVE' ? 'NATIVE' : 'CANONICAL',
    // It takes a job's JobManager to reach the files.
    disposesOnDelete: Boolean(name && savepoint && savepoint.disposeOnDelete !== false),
    retries: backoffLimit < 0 ? Infinity : backoffLimit,
    fields: { job: 'spec.jobReference', directory: 'spec.savepoint.path' },
  };
}

function readState({ status = {} }: FlinkStateSnapshot): SnapshotState {
  const { state, triggerTimestamp, resultTimestamp, jobId, triggerId, path, error, disposalId } = status;
  const phase = (Object.keys(STATES) as SnapshotState['phase'][]).find((each) => STATES[each] === state);
  const times = { triggerTime: triggerTimestamp, resultTime: resultTimestamp };
  return {
    phase: phase ?? 'Pending',
    ...times,
    jobId,
    triggerId,
    path,
    error,
    failures: status.failures ?? 0,
    disposalId,
  };
}

const writeStatus = ({ phase, triggerTime, resultTime, ...same }: SnapshotState): SnapshotStatus => ({
  ...same,
  state: STATES[phase],
  triggerTimestamp: triggerTime,
  resultTimestamp: resultTime,
});

function labelsOf(snapshot: FlinkStateSnapshot, { phase }: SnapshotState): Labels {
  const { type, job } = toModel(snapshot);
  return {
    'snapshot.type': type.toUpperCase(),
    [TRIGGER_LABEL]: snapshot.metadata.labels?.[TRIGGER_LABEL] ?? 'MANUAL',
    'snapshot.state': STATES[phase],
    ...(job &&
      job.name.length <= MAX_LABEL_LENGTH && {
        'job-reference.kind': job.kind,
        'job-reference.name': job.name,
      }),
  };
}

export const snapshotAdapter = (subjects: SubjectKind[]): SnapshotAdapter<FlinkStateSnapshot> => ({
  subjects,
  toModel,
  readState,
  writeStatus,
  labelsOf,
});

const definition: ResourceDefinition<FlinkStateSnapshot> = {
  resource: FLINK_STATE_SNAPSHOTS,
  shortNames: ['flinksnp'],
  schema: snapshotSchema,
  columns: columnsWith([
    { name: 'Path', type: 'string', jsonPath: '.status.path' },
    { name: 'Result Timestamp', type: 'string', jsonPath: '.status.resultTimestamp' },
    { name: 'Snapshot State', type: 'string', jsonPath: '.status.state' },
  ]),
  check: checkSnapshot,
  render: () => [],
  foreignFinalizers: { pattern: /^flinkstatesnapshots\.flink\.apache\.org\//, removeWhileDeleting: true },
};

const interpreter: Interpreter<FlinkStateSnapshot> = {
  group: apiGroupOf(FLINK_STATE_SNAPSHOTS),
  kind: FLINK_STATE_SNAPSHOTS.kind,
  colocateWith(snapshot) {
    const { job = { kind: 'FlinkDeployment', name: '' } } = toModel(snapshot);
    return { ...job, namespace: snapshot.metadata.namespace };
  },
  // A member cannot tell a copy that follows its job elsewhere from one that its owner has deleted.
  prune({ spec }) {
    if (spec?.savepoint) spec.savepoint.disposeOnDelete = false;
  },
  review: (snapshot) =>
    toModel(snapshot).disposesOnDelete
      ? [unused(['savepoint', 'disposeOnDelete'], "a hub deletes no savepoint's files; set it to false")]
      : [],
  isFinished: (live) => !['Pending', 'InProgress'].includes(readState(live).phase),
  mirrorsStatus: true,
};

const presenter: Presenter<FlinkStateSnapshot> = {
  details: (snapshot) => ({ cluster: toModel(snapshot).job?.name }),
  isRecord: (snapshot) => readState(snapshot).phase === 'Completed',
};

export const snapshotKind = { definition, interpreter, presenter } satisfies ApiKind;
