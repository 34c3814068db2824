// A job that is submitted to a session cluster, as the engine knows it, whichever API it is written in.
import type { TenureStatus } from '../../../contracts/handover.ts';
import type { FieldPath } from '../../../schema/finding.ts';
import type { Properties } from './cluster.ts';
import type { JobState, RevisionState, SavepointState } from './job-state.ts';
import type { JobPolicy, JobWording } from './job.ts';

export const UNCLAIMED_STATE_KEY = 'execution.savepoint.ignore-unclaimed-state';

/** Where the jar comes from. `reference` wins if both addresses are set. With neither, the job's class is the cluster's own. */
export interface JarAddress {
  /** An OCI reference, and the Secret with its registry's credentials. */
  reference?: string;
  pullSecret?: string;
  /** An http(s) URL, with its login and headers, or a file in one of the session cluster's file systems. */
  url?: string;
  username?: string;
  password?: string;
  headers?: Record<string, string>;
  /** Whether each upgrade and each resume takes what is at the URL by then, in place of the jar that last ran. */
  isReadAgain?: boolean;
}

export interface SessionJobModel {
  /** The name of the session cluster, in the job's namespace. */
  cluster: string;
  /** Names the job's folder in the checkpoint store. */
  key: string;
  /** The job's own properties, which are laid over the cluster's. A change of them is an upgrade. */
  properties?: Properties;
  /** What other fields stand for, from the next launch on. They beat the cluster's properties, and lose to the job's. */
  impliedProperties?: Properties;
  jar: JarAddress;
  entryClass?: string;
  args: string[];
  /** The cluster's default if absent. */
  parallelism?: number;
  /** If absent, `UNCLAIMED_STATE_KEY` decides. */
  allowNonRestoredState?: boolean;
  /** Whether a launch whose main() submitted no job is tried again, whatever the policy says of failures. */
  retriesSubmission?: boolean;
  policy: JobPolicy;
  wording: JobWording;
  /** Where these are in the user's spec, for findings and messages. */
  fields: Record<'cluster' | 'jar' | 'pullSecret' | 'savepointInterval', FieldPath>;
}

/** The cluster of the present launch, as needed to stop the job even after that cluster has been deleted. */
export interface SessionAddress {
  name: string;
  port: number;
  isTls?: boolean;
  flinkVersion: string;
  savepointsDir?: string;
  /** The JobManager process that the jar was uploaded to. */
  jobManager?: string;
}

export interface SessionJobState {
  revision?: RevisionState;
  job?: JobState;
  savepoint?: SavepointState;
  /** This copy's answer to its hub. */
  tenure?: TenureStatus;
  session?: SessionAddress;
  /** Flink's id for the uploaded jar. */
  jarId?: string;
  /** The address of the present launch's jar. A URL is stored without its login and query. */
  runningJar?: Pick<JarAddress, 'reference' | 'url'>;
  /** Set once the present launch's jar is kept in its checkpoint store. */
  keptJarDigest?: string;
  /** What the jar's reference last led to, so that a restarted operator need not read the manifest again. */
  jarLookup?: { manifest: string; jarDigest: string };
}
