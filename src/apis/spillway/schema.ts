// FlinkJob's spec and status.
import { tenureFields } from '../../contracts/handover.ts';
import { lifecycleFields } from '../../engines/flink/model/job-fields.ts';
import { jobStatus, revisionStatus, savepointStatus } from '../../engines/flink/model/state-schema.ts';
import {
  flag,
  integer,
  object,
  openChoice,
  required,
  text,
  type Field,
  type Infer,
} from '../../schema/builders.ts';
import { commonStatusFields } from '../../schema/conditions.ts';
import type { KubeObject, Resource } from '../../schema/object.ts';

export const FLINK_JOBS: Resource = { apiVersion: 'spillway.dev/v1', kind: 'FlinkJob', plural: 'flinkjobs' };

const args: Field<unknown> = {
  description:
    'Arguments of main(): a list, kept exactly, or a map, which becomes --key value pairs in the order of its keys.',
  'x-kubernetes-preserve-unknown-fields': true,
};

export const flinkJobSpec = object('The job that you want.', {
  flinkCluster: required(text('The session FlinkCluster to run on, in this namespace.', { minLength: 1 })),
  key: text("The job's identity in the checkpoint store. The name of this resource if absent."),
  name: text('The name that Flink shows from the next launch on, unless main() passes its own to execute().'),
  jarRef: text('The jar, as an OCI reference. If its tag moves, the job is upgraded.'),
  jarPullSecret: text('A Secret of type kubernetes.io/dockerconfigjson, for jarRef.', { form: 'name' }),
  jarUri: text('Deprecated: the jar, as an http(s) URL. jarRef replaces it if both are set.'),
  jarURIBasicAuthUsername: text('Deprecated: the user for jarUri.'),
  jarURIBasicAuthPassword: text(
    'Deprecated: the password for jarUri. Whoever can read this resource can read it.',
  ),
  entryClass: text("The main class. The jar's manifest names it if absent."),
  args,
  parallelism: integer("Default parallelism. The cluster's if absent or 0.", { minimum: 0 }),
  savepointInterval: text("Time from one savepoint, or the job's start, to the next, such as 90s or 1h30m."),
  suspend: flag('Stops the job with a savepoint. It resumes from there once this is unset.'),
  ...lifecycleFields,
});

const flinkJobStatus = object('What is running.', {
  ...commonStatusFields,
  ...tenureFields,
  jobStatus: openChoice([
    'INITIALIZING',
    'CREATING',
    'RUNNING',
    'RECONCILING',
    'RESTARTING',
    'FAILING',
    'FAILED',
    'CANCELLING',
    'CANCELED',
    'FINISHED',
    'SUSPENDED',
    'ERROR',
  ]),
  lifeCycleStatus: openChoice([
    'INITIALIZING',
    'RESTORING',
    'HEALTHY',
    'GRACEFULLY_PAUSED',
    'GRACEFUL_STOP_FAILED',
    'UPGRADE_FAILED',
    'UNHEALTHY_JOB_MANAGER',
    'FAILED',
  ]),
  jobId: text("Flink's job id. Every launch has a new one."),
  jarId: text("Flink's id for the uploaded jar."),
  error: text('Why the job is stalled, while it is.'),
  lastSavepointPath: text('The last savepoint.'),
  lastSavepointDate: text('When it was taken.'),
  savepointTriggerId: text('The id of the last request for a savepoint that leaves the job running.'),
  pauseSavepointTriggerId: text('The id of the last request to stop with a savepoint.'),
  lastRestoredSavepointDate: text('When the savepoint that the job was last restored from was taken.'),
  lastRestoredSavepointRestoredDate: text('When the job was last restored.'),
  restoredCount: integer('Launches that restored state.'),
  runningJarRef: text('The jarRef of the present launch.'),
  runningJarDigest: text('The digest of its jar. Restores use exactly that jar.'),
  runningJarURI: text('The jarUri of the present launch, less any credentials and query.'),
  keptJarDigest: text("Set once the present launch's jar is kept in its checkpoint store."),
  jarLookup: object('What jarRef last led to. Its manifest is read again only if it has changed.', {
    manifest: required(text("The manifest's digest, or its ETag if the registry gives none.")),
    jarDigest: required(text('The digest of the jar in it.')),
  }),
  session: object(
    'The cluster of the present launch, as needed to stop the job after that has been deleted.',
    {
      name: required(text('The FlinkCluster.')),
      port: required(integer('Its REST port.')),
      isTls: flag('Whether that port speaks TLS.'),
      flinkVersion: required(text('Its Flink version.')),
      savepointsDir: text('Its savepoint directory.'),
      jobManager: text('The JobManager process that the jar was uploaded to.'),
    },
  ),
  revision: revisionStatus,
  job: jobStatus,
  savepoint: savepointStatus,
});

export const flinkJobSchema = object(
  'A jar that runs on a session FlinkCluster, and whose state is kept through upgrades and crashes.',
  { spec: required(flinkJobSpec), status: flinkJobStatus },
);

export type FlinkJobSpec = Infer<typeof flinkJobSpec>;
export type FlinkJobStatus = Infer<typeof flinkJobStatus>;

export interface FlinkJob extends KubeObject {
  spec: FlinkJobSpec;
  status?: FlinkJobStatus;
}
