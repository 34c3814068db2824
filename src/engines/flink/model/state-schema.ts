// The schema of the engine's stored state, for an API to embed in its status.
import {
  flag,
  integer,
  list,
  object,
  openChoice,
  required,
  text,
  textList,
  type Infer,
} from '../../../schema/builders.ts';
import type { JobState, RevisionState, SavepointState } from './job-state.ts';

type Complete<T> = T extends object ? { [Key in keyof T]-?: Complete<NonNullable<T[Key]>> } : T;
type Storing<Schema, State> = Complete<Infer<Schema>> extends Complete<State> ? Schema : never;

export const FOREIGN = 'Written only by other operators.';

export const revisionStatus = object('A launch is pending while the current and next revisions differ.', {
  currentRevision: text('The ControllerRevision of the present launch.'),
  nextRevision: text('The one that is to follow it.'),
  stableRevision: text('The last one that became healthy, to which a rollback returns.'),
  stableJarDigest: text('The digest of its jar, if that was downloaded.'),
  launchId: text('Labels the pods of the present launch, and is the id of its job.'),
  pendingSince: text('Since when the next launch, or a stop, has been pending.'),
  stoppingSince: text('Since when the job has been due to stop. Its savepoint deadline counts from here.'),
  silentSince: text('Since when the JobManager has not reported on a job that is due to stop.'),
  checked: text('Stands for the images and keys that a pod has found to be there for the next launch.'),
  trialSince: text('Since when the present spec has been on trial. Its rollback deadline counts from here.'),
  rolledBack: object('The spec that was given up. It is not tried again until it changes.', {
    revision: text('The revision that it was launched as.'),
    cause: text('What went wrong.'),
  }),
  adopted: text('The launch id that stands for pods which another operator made.'),
  restartNonce: text("A session cluster's last restart nonce."),
  lease: object("Set if a session cluster's JobManager was launched with a lease.", {
    store: required(text('The folder that holds its claims.')),
    seconds: required(integer('Its length.')),
  }),
  collisionCount: integer(FOREIGN),
});

const restorePoint = object('Where the next launch carries on from. Set once the job has ended.', {
  type: openChoice(['Savepoint', 'Checkpoint', 'Unchanged', 'Finished', 'HighAvailability', 'Unknown']),
  path: text('Its location. For Unchanged, the state that the job was launched from, if any.'),
  time: text('When the state was taken.'),
});

const origin = object('The last state that is known for certain. A guard looks for anything newer.', {
  type: required(openChoice(['First', 'Handover', 'Requested', 'Latest'])),
  path: text('Its location, unless it is empty.'),
  request: text('The digest of the request that chose it.'),
  since: required(integer('The number of the first revision that was launched from it.')),
  store: text('For Handover: the store that the last launch ran in.'),
  stores: textList('Other checkpoint stores that have been used since.'),
  witness: object('The last launch since then that was seen to complete a checkpoint.', {
    launch: required(integer('The number of its revision.')),
    directory: required(text('Where its checkpoints go.')),
  }),
  stoppingIn: text('The savepoint directory of a stop whose outcome was not seen.'),
  sinceEpoch: integer('Whatever another copy of the job ran from this epoch on is newer.'),
  inherited: object('Set if a copy in another cluster had the job last.', {
    store: text('The store that it used.'),
    run: text('Its last known run, which the store must hold.'),
    hasRun: flag('Whether it may have made state.'),
  }),
});

const keptSavepoint = object('A savepoint.', {
  location: required(text('Where it is.')),
  time: text('When it was taken.'),
  reason: text('Why it was taken.'),
  disposalId: text('The id under which Flink is deleting it.'),
});

export const jobStatus = object('The job.', {
  id: text("Flink's job id. Every launch has a new one."),
  name: text("Flink's name for it."),
  state: openChoice([
    'Pending',
    'Deploying',
    'Running',
    'Updating',
    'Suspended',
    'Succeeded',
    'Failed',
    'Cancelled',
    'Lost',
    'DeployFailed',
  ]),
  submitterName: text('The Kubernetes Job that submits it.'),
  submitterExitCode: integer("The submitter's exit code."),
  jarDigest: text('The digest of a jar that was downloaded. Restores use exactly that jar.'),
  fromSavepoint: text('The state that this launch started from.'),
  usedRequests: textList(
    'Digests of the last restart ids and fromSavepoint values, and the last value of each nonce. None is acted on again.',
  ),
  restartId: text('The id of the last restart request that was acted on.'),
  origin,
  guard: object('Set if a guard picks the state that this launch starts from.', {
    store: required(text("The folder that holds the guard's records and the job's checkpoints.")),
    image: required(text("The guard's image.")),
    leaseSeconds: integer('Set if its JobManager holds a lease.'),
    leaseStore: text("The folder that holds that lease's claims, if it is a session cluster's."),
    formerLeaseStores: textList('The folders in which an earlier JobManager of the job may hold a lease.'),
    checkpoints: text('The checkpoint directory that it gave this submission.'),
    run: text("The folder of the job's present run."),
    stateTime: text('When the state that this run started from was written.'),
    fencingSeconds: integer('How long this run waited for earlier ones.'),
    refusal: object('Why it will not let the job start.', {
      reason: required(text('A stable code.')),
      message: required(text('What it found.')),
      epoch: integer('Of the run that has superseded this one.'),
    }),
  }),
  tenure: object('Set if a hub had placed the job when it was launched.', {
    epoch: required(integer('The epoch of its runs.')),
    lineage: required(text('What all copies of the job have in common.')),
    stopped: list('Epochs whose runs are known to have stopped.', integer('An epoch.')),
    leaseSeconds: integer('Set if the launch can fail over.'),
  }),
  permit: object('Set until the job is seen, if its JobManager has no guard and may start only once.', {
    pod: required(text('The UID of the pod that may start it.')),
    isWithdrawn: flag('Whether it has been taken back, for a stop or another launch.'),
    goneSince: text('When its ConfigMap was seen to have gone.'),
    isUnused: flag('Whether the pod has since shown that it ran no job.'),
  }),
  isRecovery: flag('Whether this launch replaces one that was lost.'),
  checkpointing: flag('Whether the job takes checkpoints.'),
  checkpointSeconds: integer('The longest that it waits between two checkpoints, if they are periodic.'),
  checkpointLag: object('Set while its checkpoints are overdue.', {
    since: required(text('When the last one completed, or else when its tasks started.')),
    isFirst: flag('Whether this launch has completed none.'),
    cause: required(text("What Flink's last failure was.")),
  }),
  healthy: flag('Whether all its tasks have run steadily since it last started.'),
  savepointGeneration: integer('Savepoints taken so far.'),
  savepointLocation: text('The last savepoint.'),
  savepointTime: text('When it was taken.'),
  savepointHistory: list('The newest savepoints, oldest first.', keptSavepoint),
  triggeredCheckpoint: object('The last checkpoint that the operator asked for.', {
    triggerID: required(text('The id under which Flink knows the request.')),
    triggerTime: required(text('When it was asked for.')),
    triggerReason: required(openChoice(['user requested', 'scheduled'])),
    type: required(openChoice(['FULL', 'CONFIGURED'])),
    state: required(openChoice(['InProgress', 'Failed', 'Succeeded'])),
    message: text('Why it failed.'),
  }),
  finalSavepoint: flag('Whether the job stopped with the last savepoint, and has not run since.'),
  cancelledFor: openChoice(['update', 'job cancel', 'suspend', 'deletion', 'move']),
  restorePoint,
  deployTime: text('When this launch was decided.'),
  startTime: text('When the job last started.'),
  tasksStartTime: text('When all its tasks were first seen running.'),
  runningSince: text('Since when all its tasks have been running, until it counts as healthy.'),
  missingSince: text(
    "Since when the JobManager has not known the job, while Flink's high availability may bring it back.",
  ),
  completionTime: text('When the job was seen to have ended.'),
  isExpired: flag('Whether it ended so long ago that its pods are deleted.'),
  taskRestarts: object("The health check's present window.", {
    since: required(text('When it began.')),
    before: required(integer("How often Flink had restarted the job's tasks by then.")),
  }),
  unhealthy: text('Why the health check has given this launch up.'),
  restartCount: integer('Starts after a failure or the loss of a JobManager.'),
  failures: integer('Launches in a row that failed or were lost before they were healthy.'),
  failureReasons: textList('Why it failed.'),
  lastSavepointTriggerID: text(FOREIGN),
  lastSavepointTriggerTime: text(FOREIGN),
  lastSavepointTime: text(FOREIGN),
});

export const savepointStatus = object('The last savepoint that was asked for.', {
  jobID: text('The job.'),
  triggerID: text('The id under which Flink knows the request.'),
  triggerTime: text('When it was asked for.'),
  triggerReason: openChoice([
    'user requested',
    'scheduled',
    'update',
    'job cancel',
    'suspend',
    'deletion',
    'move',
  ]),
  requestTime: text('When its state last changed.'),
  state: openChoice(['InProgress', 'TriggerFailed', 'Failed', 'Succeeded']),
  directory: text('Where it goes.'),
  formatType: text('Its format.'),
  drain: flag('Whether the job fires all its timers first.'),
  generation: integer("The job's savepointGeneration once it has succeeded."),
  nonce: text('The nonce that it answers.'),
  attempt: integer('Which try in a row this is, from 1.'),
  message: text('Why it failed.'),
});

// The API server drops a member that the schema lacks, so these fail to compile if the state has one.
revisionStatus satisfies Storing<typeof revisionStatus, RevisionState>;
jobStatus satisfies Storing<typeof jobStatus, JobState>;
savepointStatus satisfies Storing<typeof savepointStatus, SavepointState>;
