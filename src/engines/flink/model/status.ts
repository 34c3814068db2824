// Spotify's status names are written. Google's and the fork's are kept in the schema, so that what
// those operators stored is never pruned.
import { commonStatusFields } from '../../../api/conditions.ts';
import { embedded } from '../../../api/embedded.ts';
import {
  flag,
  integer,
  list,
  object,
  text,
  textList,
  textMap,
  type Field,
  type Infer,
} from '../../../api/schema.ts';

/** Not an enum in the CRD: other operators, and later releases, may have stored other values. */
function oneOf<const T extends string>(values: readonly T[]): Field<T> {
  return text(`One of ${values.join(', ')}.`) as Field<T>;
}

const FOREIGN = 'Written only by other operators.';

const component = {
  name: text('Name of the object.'),
  state: oneOf(['NotReady', 'Ready', 'Updating', 'Deleted']),
};

const workload = {
  ...component,
  replicas: integer('Pods that it should have.'),
  readyReplicas: integer('Pods that are ready.'),
  ready: text('Both, as "ready/replicas".'),
};

const restorePoint = object('Where the next launch carries on from. Set once the job has ended.', {
  type: oneOf(['Savepoint', 'Checkpoint', 'Unchanged', 'Finished', 'Unknown']),
  path: text('Its location. For Unchanged, the state that the job was launched from, if any.'),
  time: text('When the state was taken.'),
});

const job = object('The job.', {
  id: text("Flink's job id. Every launch has a new one."),
  name: text("Flink's name for it."),
  state: oneOf([
    'Pending',
    'Deploying',
    'Running',
    'Updating',
    'Succeeded',
    'Failed',
    'Cancelled',
    'Lost',
    'DeployFailed',
  ]),
  submitterName: text('The Kubernetes Job that submits it.'),
  submitterExitCode: integer("The submitter's exit code."),
  fromSavepoint: text('The state that this launch started from.'),
  usedFromSavepoint: text(
    'The last value of spec.job.fromSavepoint that was acted on. It is not acted on again.',
  ),
  savepointGeneration: integer('Savepoints taken so far.'),
  savepointLocation: text('The last savepoint.'),
  savepointTime: text('When it was taken.'),
  finalSavepoint: flag('Whether the job stopped with it, and has not run since.'),
  cancelledForUpdate: flag('Whether Spillway is cancelling the job in order to upgrade it.'),
  restorePoint,
  deployTime: text('When this launch was decided.'),
  startTime: text('When the job started.'),
  completionTime: text('When the job was seen to have ended.'),
  restartCount: integer('Launches after a failure.'),
  failureReasons: textList('Why it failed.'),
  lastSavepointTriggerID: text(FOREIGN),
  lastSavepointTriggerTime: text(FOREIGN),
  lastSavepointTime: text(FOREIGN),
});

const savepoint = object('The last savepoint that was asked for.', {
  jobID: text('The job.'),
  triggerID: text('The id under which Flink knows the request.'),
  triggerTime: text('When it was asked for.'),
  triggerReason: text('Why it was asked for.'),
  requestTime: text('When its state last changed.'),
  state: oneOf(['InProgress', 'TriggerFailed', 'Failed', 'Succeeded']),
  directory: text('Where it goes.'),
  formatType: text('Its format.'),
  attempt: integer('Which try this is for the job, from 1.'),
  message: text('Why it failed.'),
});

export const statusSchema = object('What is running.', {
  ...commonStatusFields,
  state: oneOf(['Creating', 'Running', 'Reconciling', 'Updating', 'Stopping', 'PartiallyStopped', 'Stopped']),
  revision: object('An upgrade is pending while the two revisions differ.', {
    currentRevision: text('The ControllerRevision that the pods are built from.'),
    nextRevision: text('The one that the spec asks for.'),
    launchId: text('Labels the pods of the current revision, and is the id of its job.'),
    pendingSince: text('Since when the upgrade has been pending.'),
    collisionCount: integer(FOREIGN),
  }),
  components: object('The parts of the cluster.', {
    configMap: object("Flink's configuration.", component),
    jobManager: object('The JobManager.', workload),
    taskManager: object('The TaskManagers.', { ...workload, selector: text('Selects their pods.') }),
    jobManagerService: object("The JobManager's Service.", {
      ...component,
      nodePort: integer('Node port of the web UI.'),
      loadBalancerIngress: list(
        'Addresses of the load balancer.',
        embedded('LoadBalancerIngress', 'An address.'),
      ),
    }),
    jobManagerIngress: object("The JobManager's Ingress.", {
      ...component,
      urls: textList('Where the web UI is.'),
    }),
    job,
    jobManagerStatefulSet: object(FOREIGN, component),
    taskManagerStatefulSet: object(FOREIGN, component),
    jobManagerDeployment: object(FOREIGN, component),
    taskManagerDeployment: object(FOREIGN, component),
  }),
  savepoint,
  control: object('The last request through the user-control annotation.', {
    name: text('What was asked for.'),
    state: oneOf(['Requested', 'InProgress', 'Succeeded', 'Failed']),
    details: textMap('More about it.'),
    message: text('Why it failed.'),
    updateTime: text('When its state last changed.'),
  }),
  currentRevision: text(FOREIGN),
  nextRevision: text(FOREIGN),
  collisionCount: integer(FOREIGN),
});

export type ClusterStatus = Infer<typeof statusSchema>;
export type Components = NonNullable<ClusterStatus['components']>;
export type JobStatus = Infer<typeof job>;
export type RestorePoint = Infer<typeof restorePoint>;
export type SavepointStatus = Infer<typeof savepoint>;
