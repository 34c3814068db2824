// The status of FlinkDeployment and FlinkSessionJob: every field of Apache's operator, and Spillway's own record.
// The API server drops what the schema lacks, and both operators read what the other has stored.
import { tenureFields } from '../../../contracts/handover.ts';
import { jobStatus, revisionStatus, savepointStatus } from '../../../engines/flink/model/state-schema.ts';
import {
  integer,
  list,
  object,
  openChoice,
  text,
  textList,
  textMap,
  type Field,
  type Infer,
} from '../../../schema/builders.ts';
import { commonStatusFields } from '../../../schema/conditions.ts';

const long = (description: string): Field<number> => integer(description, { format: 'int64' });
const keepingUnknown = <T>(field: Field<T>): Field<T> => ({
  ...field,
  'x-kubernetes-preserve-unknown-fields': true,
});

const triggerType = openChoice(['MANUAL', 'PERIODIC', 'UPGRADE', 'UNKNOWN']);
const snapshotFields = {
  timeStamp: long('When it was taken, in milliseconds.'),
  triggerType,
  formatType: text('Its format.'),
  triggerNonce: long('The nonce that asked for it.'),
};
const triggerFields = {
  triggerId: text('Set while one is being taken.'),
  triggerTimestamp: long('When that was asked for, in milliseconds.'),
  triggerType,
  formatType: text('Its format.'),
};
const savepoint = object('A savepoint.', { ...snapshotFields, location: text('Where it is.') });

const jobSummary = object('The job.', {
  jobId: text("Flink's job id."),
  jobName: text("Flink's name for it."),
  state: text("Flink's state, such as RUNNING. RECONCILING while that is not known."),
  startTime: text('When it started, in milliseconds.'),
  updateTime: text('When its state last changed, in milliseconds.'),
  upgradeSavepointPath: text('The state that it stopped with, or else the state that it started from.'),
  savepointInfo: object('Its savepoints.', {
    ...triggerFields,
    lastSavepoint: savepoint,
    savepointHistory: list('Oldest first. Empty while FlinkStateSnapshots record them.', savepoint),
    lastPeriodicSavepointTimestamp: long('When the last periodic one was taken, in milliseconds.'),
  }),
  checkpointInfo: object('The checkpoints that were asked for.', {
    ...triggerFields,
    lastCheckpoint: object('The last one.', snapshotFields),
    lastPeriodicCheckpointTimestamp: long('When the last periodic one was taken, in milliseconds.'),
  }),
});

const sharedFields = {
  ...commonStatusFields,
  ...tenureFields,
  lifecycleState: openChoice([
    'CREATED',
    'DEPLOYED',
    'STABLE',
    'UPGRADING',
    'SUSPENDED',
    'ROLLING_BACK',
    'ROLLED_BACK',
    'FAILED',
    'DELETING',
  ]),
  error: text('What is wrong, as JSON with a type and a message.'),
  jobStatus: keepingUnknown(jobSummary),
  reconciliationStatus: object('Which spec is in force.', {
    state: openChoice(['UPGRADING', 'DEPLOYED', 'ROLLING_BACK', 'ROLLED_BACK']),
    reconciliationTimestamp: long('When that last changed, in milliseconds.'),
    lastReconciledSpec: text('The spec that was last launched, as JSON, with its secrets hidden.'),
    lastStableSpec: text('The last one that ran well, in the same form.'),
  }),
  autoscaler: object("What Apache's autoscaler had reached when Spillway adopted the resource.", {
    parallelismOverrides: text('The parallelism of each vertex, which later launches are given.'),
    resetNonce: text('Another spec.job.autoscalerResetNonce than this ends that.'),
  }),
  // The rest of the record differs between a cluster and a session job.
  spillway: keepingUnknown(
    object("Spillway's own record, from which the other fields follow.", {
      revision: revisionStatus,
      job: jobStatus,
      savepoint: savepointStatus,
      snapshots: textList('The savepoints of its history that have been recorded as FlinkStateSnapshots.'),
    }),
  ),
};

export const sessionJobStatus = keepingUnknown(object('What is running.', sharedFields));

export const deploymentStatus = keepingUnknown(
  object('What is running.', {
    ...sharedFields,
    jobManagerDeploymentStatus: openChoice(['MISSING', 'DEPLOYING', 'DEPLOYED_NOT_READY', 'READY', 'ERROR']),
    clusterInfo: textMap('flink-version, flink-revision, total-cpu and total-memory.'),
    taskManager: object('The TaskManagers.', {
      replicas: integer('Pods that they should have.'),
      labelSelector: text('Selects their pods.'),
    }),
  }),
);

/** What both kinds have. */
export type SessionJobStatus = Infer<typeof sessionJobStatus>;
export type DeploymentStatus = Infer<typeof deploymentStatus>;
export type JobStatus = Infer<typeof jobSummary>;
