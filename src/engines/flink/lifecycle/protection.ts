// Whether a job's state survives an upgrade, a crash and a lost cluster, and which edits would make it so.
// Its messages never quote the spec, whose locations may hold a secret.
import { hasConsistentListings } from '../../../guard/storage/schemes.ts';
import { ANSWERS, HAZARDS, type HazardAnswer, type Protection } from '../../../schema/protection.ts';
import type { ClusterModel } from '../model/cluster.ts';
import { isFenced, isFencedByFlink, leaseSecondsIn } from '../model/fence.ts';
import { fieldName } from '../model/fields.ts';
import type { JobState, RevisionState } from '../model/job-state.ts';
import type { JobPolicy, JobWording } from '../model/job.ts';
import {
  checkpointDirectoryOf,
  isHighlyAvailable,
  parseFlinkDuration,
  propertyOf,
  RETENTION_KEY,
  savepointDirectoryOf,
} from '../model/properties.ts';
import { clusterBoundStoreOf, isDurable } from '../model/storage.ts';
import { isAtLeast } from '../model/version.ts';
import { canBeGuarded, NO_IMAGE } from './guard-request.ts';
import { launchNumber } from './record.ts';

export interface ProtectionInput {
  /** What the job's next launch would run on: its own cluster, or its session cluster. */
  cluster: ClusterModel;
  policy: JobPolicy;
  wording: JobWording;
  isSessionJob?: boolean;
  /** The session cluster's JobManager was launched with no lease. */
  isSessionUnfenced?: boolean;
  guardImage: string;
  /** A hub's policy asks for failover. */
  hasFailover?: boolean;
  launch?: {
    job: JobState;
    revision?: RevisionState;
    /** What the job's JobManager runs. */
    cluster: ClusterModel;
    /** The spec has been edited since, and needs another launch. */
    isOutdated: boolean;
  };
}

/** What one launch has, or would have. */
interface Safeguards {
  cluster: ClusterModel;
  /** Undefined while only main() knows. */
  takesCheckpoints: boolean | undefined;
  /** The job's main() was seen to send checkpoints to a place that goes with the pods. */
  keepsThemInPods?: boolean;
  hasGuard: boolean;
  hasLease: boolean;
  isFenced: boolean;
}

type Assessment = HazardAnswer & { edits: string[] };

const assessment = (answer: HazardAnswer['answer'], message: string, ...edits: string[]): Assessment => ({
  answer,
  message,
  edits,
});

const AVAILABILITY_DIRECTORY_KEY = 'high-availability.storageDir';
const OBJECT_STORE = 'an object store, such as s3://bucket/checkpoints';

const leastMinorOf = ({ isSessionJob }: ProtectionInput): number => (isSessionJob ? 17 : 15);
const clusterName = ({ cluster: { owner } }: ProtectionInput): string => `${owner.kind} ${owner.name}`;
const propertiesOf = (input: ProtectionInput): string =>
  fieldName(input.cluster.fields.properties) + (input.isSessionJob ? ` of ${clusterName(input)}` : '');

const knownStoreEdit = (input: ProtectionInput): string =>
  `In ${propertiesOf(input)}, put execution.checkpointing.dir on S3, GCS, Azure or a named HDFS.`;

function hasDurableCheckpoints(cluster: ClusterModel): boolean {
  const directory = checkpointDirectoryOf(cluster);
  return directory !== undefined && isDurable(cluster, directory);
}

function takesCheckpointsBy(cluster: ClusterModel): true | undefined {
  const interval = propertyOf(cluster, 'execution.checkpointing.interval');
  return interval !== undefined && parseFlinkDuration(interval) !== 0 ? true : undefined;
}

/** One edit for all that is missing, so that it reads the same under every hazard. */
function checkpointEdits(safeguards: Safeguards, input: ProtectionInput): string[] {
  const { cluster, takesCheckpoints, keepsThemInPods } = safeguards;
  const isOverridden = takesCheckpoints === false && takesCheckpointsBy(cluster);
  const settings = [
    !takesCheckpoints && !isOverridden && 'execution.checkpointing.interval, such as to "1 min"',
    !hasDurableCheckpoints(cluster) && `execution.checkpointing.dir to ${OBJECT_STORE}`,
  ].filter(Boolean);
  return [
    settings.length > 0 && `In ${propertiesOf(input)}, set ${settings.join(', and ')}.`,
    isOverridden && 'Have main() leave checkpoints on.',
    keepsThemInPods && hasDurableCheckpoints(cluster) && 'Have main() leave the checkpoint storage as it is.',
  ].filter((edit) => typeof edit === 'string');
}

/** Empty if the next launch will have a guard. */
function guardEdits(cluster: ClusterModel, input: ProtectionInput): string[] {
  const minor = leastMinorOf(input);
  const isRecent = isAtLeast(cluster.version, 1, minor);
  return [
    input.guardImage === NO_IMAGE && 'Run the operator with a --guard-image.',
    !isRecent && `Use Flink 1.${minor} or later${input.isSessionJob ? ` in ${clusterName(input)}` : ''}.`,
    isRecent &&
      hasDurableCheckpoints(cluster) &&
      !canBeGuarded(cluster) &&
      `In ${propertiesOf(input)}, write execution.checkpointing.dir as a whole URI, such as s3://bucket/checkpoints or file:///data/checkpoints.`,
  ].filter((edit) => typeof edit === 'string');
}

/** Undefined if there are checkpoints that outlive the pods, or may be. */
function withoutCheckpoints(safeguards: Safeguards, input: ProtectionInput): Assessment | undefined {
  const { cluster, takesCheckpoints, keepsThemInPods } = safeguards;
  const edits = [...checkpointEdits(safeguards, input), ...guardEdits(cluster, input)];
  if (takesCheckpoints === false) return assessment('no', 'The job takes no checkpoints.', ...edits);
  if (hasDurableCheckpoints(cluster) && !keepsThemInPods) return undefined;
  return assessment('no', 'Checkpoints have nowhere to go that outlives the pods.', ...edits);
}

/** A yes holds only if the job turns out to take checkpoints, and exact ones. */
function ifCheckpointed(message: string, safeguards: Safeguards, input: ProtectionInput): Assessment {
  const mode = propertyOf(safeguards.cluster, 'execution.checkpointing.mode');
  if (mode?.toUpperCase() === 'AT_LEAST_ONCE')
    return assessment(
      'partly',
      'The job resumes from its last checkpoint, but may count records twice.',
      `In ${propertiesOf(input)}, set execution.checkpointing.mode to EXACTLY_ONCE.`,
    );
  return safeguards.takesCheckpoints
    ? assessment('yes', message)
    : assessment('unknown', 'Only if main() turns checkpoints on.', ...checkpointEdits(safeguards, input));
}

/** Undefined if a cancelled job leaves its last checkpoint. A guard sees to that, and so does a job's own cluster. */
function withoutRetention({ cluster, hasGuard }: Safeguards, input: ProtectionInput): Assessment | undefined {
  const retention = propertyOf(cluster, RETENTION_KEY)?.toUpperCase();
  if (hasGuard || (retention ? retention === 'RETAIN_ON_CANCELLATION' : !input.isSessionJob))
    return undefined;
  return assessment(
    'no',
    'Cancelling the job would delete its checkpoints, so an edit that needs a restart stalls.',
    `In ${propertiesOf(input)}, set ${RETENTION_KEY} to RETAIN_ON_CANCELLATION.`,
  );
}

/** High availability keeps checkpoints in its own directory, if they have no other. Both must outlive the pods. */
function canFlinkRecover({ cluster, takesCheckpoints, keepsThemInPods }: Safeguards): boolean {
  const checkpoints = checkpointDirectoryOf(cluster);
  return (
    isHighlyAvailable(cluster) &&
    takesCheckpoints !== false &&
    isDurable(cluster, propertyOf(cluster, AVAILABILITY_DIRECTORY_KEY) ?? '') &&
    (checkpoints === undefined || (isDurable(cluster, checkpoints) && !keepsThemInPods))
  );
}

function afterUpgrade(safeguards: Safeguards, input: ProtectionInput): Assessment {
  const { policy, wording, cluster } = input;
  if (policy.upgradeFrom === 'empty')
    return assessment(
      'no',
      'The job is cancelled, and starts with empty state.',
      `Set ${wording.keepState}.`,
      ...checkpointEdits(safeguards, input),
    );
  if (policy.upgradeFrom === 'checkpoint')
    return (
      withoutCheckpoints(safeguards, input) ??
      withoutRetention(safeguards, input) ??
      ifCheckpointed('The job is cancelled, and resumes from its last checkpoint.', safeguards, input)
    );
  // The job is told where to put its savepoint, so the edit that adds a directory can already use it.
  const named =
    policy.savepointsDir || savepointDirectoryOf(cluster) || savepointDirectoryOf(safeguards.cluster);
  const besideCheckpoints = [cluster, safeguards.cluster]
    .map(checkpointDirectoryOf)
    .filter((each) => each?.includes(':'));
  if (
    (named ? [named] : besideCheckpoints).some((directory = '') => isDurable(safeguards.cluster, directory))
  )
    return assessment('yes', 'The job stops with a savepoint, and resumes from it.');
  const edits = named
    ? [`Set ${wording.fields.savepointsDir} to an object store, or to a volume that all pods mount.`]
    : [...checkpointEdits(safeguards, input), ...guardEdits(cluster, input)];
  return assessment(
    'no',
    'A savepoint has nowhere lasting to go, so an edit that needs a restart stalls.',
    ...edits,
  );
}

function afterCrash(safeguards: Safeguards, input: ProtectionInput): Assessment {
  const { cluster, hasGuard } = safeguards;
  const isRecoveredByFlink = canFlinkRecover(safeguards);
  const lack = isRecoveredByFlink ? undefined : withoutCheckpoints(safeguards, input);
  if (lack) return lack;
  if (isHighlyAvailable(cluster) && !isRecoveredByFlink)
    return assessment(
      'partly',
      "The checkpoints remain, but Flink's high availability loses track of them.",
      `In ${propertiesOf(input)}, set ${AVAILABILITY_DIRECTORY_KEY} to a place that outlives the pods.`,
    );
  const edits = [...checkpointEdits(safeguards, input), ...guardEdits(cluster, input)];
  if (!hasGuard && !isRecoveredByFlink && input.policy.upgradeFrom === 'empty')
    return assessment('no', 'With no guard, a job that loses its JobManager begins again.', ...edits);
  if (!hasGuard && !isRecoveredByFlink)
    return assessment(
      'partly',
      'With no guard, a job that loses its JobManager stalls until you name its last checkpoint.',
      ...edits,
    );
  if (!safeguards.isFenced)
    return assessment(
      'partly',
      'The job resumes from its last checkpoint, but is not fenced: a JobManager that is only cut off can run on, and double the output.',
      ...edits,
    );
  if (!isFencedByFlink(cluster) && !hasConsistentListings(checkpointDirectoryOf(cluster) ?? ''))
    return assessment(
      'unknown',
      'The job resumes from its last checkpoint, but its fence holds only if this store lists every write at once.',
      knownStoreEdit(input),
    );
  const message = isRecoveredByFlink
    ? "Flink's high availability resumes the job from its last checkpoint."
    : 'The job resumes from its last checkpoint, and its old JobManager is fenced.';
  return ifCheckpointed(message, safeguards, input);
}

function afterLostCluster(safeguards: Safeguards, input: ProtectionInput): Assessment {
  const { cluster, hasGuard, hasLease } = safeguards;
  const lack = withoutCheckpoints(safeguards, input);
  if (lack) return lack;
  const move = `In ${propertiesOf(input)}, set execution.checkpointing.dir to ${OBJECT_STORE}, outside the cluster.`;
  const bound = clusterBoundStoreOf(cluster, checkpointDirectoryOf(cluster) ?? '');
  if (bound && !input.hasFailover)
    return assessment(
      'no',
      `The checkpoints are on a ${bound} of this cluster.`,
      move,
      ...guardEdits(cluster, input),
    );
  const unfenced = (why: string, ...edits: string[]): Assessment =>
    assessment(
      'partly',
      `The checkpoints remain, but ${why}: see that it has stopped before you start another.`,
      ...edits,
    );
  if (!hasGuard) return unfenced('no guard finds them or stops the old copy', ...guardEdits(cluster, input));
  // A session job's lease is its cluster's, which a session in another Kubernetes cluster knows nothing of.
  if (input.isSessionJob)
    return unfenced(
      `nothing stops the old copy of a ${cluster.fields.phrases.sessionJobKind}`,
      `To have it fenced across clusters, run it as a ${cluster.owner.kind} with ${fieldName(cluster.fields.job)}.`,
    );
  if (isFencedByFlink(cluster))
    return unfenced(
      "Flink's high availability does not stop the old copy from another cluster",
      `To have a guard recover and fence the job instead, remove high-availability.type from ${propertiesOf(input)}.`,
    );
  if (!hasLease) return unfenced('nothing stops the old copy');
  if (!hasConsistentListings(checkpointDirectoryOf(cluster) ?? ''))
    return unfenced(
      'this store is not known to be consistent enough to stop the old copy, so there is no failover',
      knownStoreEdit(input),
    );
  if (bound)
    return assessment(
      'unknown',
      `The checkpoints are on a ${bound}, which the other members must share.`,
      'Run "spillway failover check" to see whether they do.',
    );
  const message = `Apply the job in another cluster with ${input.wording.latestInManifest}, and it resumes from its last checkpoint.`;
  return ifCheckpointed(message, safeguards, input);
}

function observedCheckpointing({
  job,
  cluster,
}: NonNullable<ProtectionInput['launch']>): boolean | undefined {
  // Flink has nothing to say about the checkpoints of a job that has none.
  return job.checkpointing ?? (job.healthy ? false : takesCheckpointsBy(cluster));
}

function presentSafeguards(launch: NonNullable<ProtectionInput['launch']>): Safeguards {
  const { job, revision, cluster } = launch;
  const { witness } = job.origin ?? {};
  return {
    cluster,
    takesCheckpoints: observedCheckpointing(launch),
    keepsThemInPods:
      witness?.launch === launchNumber(revision?.currentRevision) && !isDurable(cluster, witness.directory),
    hasGuard: job.guard !== undefined,
    hasLease: job.guard !== undefined && leaseSecondsIn(job) !== undefined,
    isFenced: isFenced(job, cluster),
  };
}

function nextSafeguards(input: ProtectionInput, present: Safeguards | undefined): Safeguards {
  const { cluster, launch } = input;
  const hasGuard = canBeGuarded(cluster) && guardEdits(cluster, input).length === 0;
  const hasLease = hasGuard && !isFencedByFlink(cluster);
  const same = launch?.isOutdated ? undefined : present;
  return {
    cluster,
    takesCheckpoints: same ? same.takesCheckpoints : takesCheckpointsBy(cluster),
    keepsThemInPods: same?.keepsThemInPods,
    hasGuard,
    hasLease,
    isFenced: hasLease || isFencedByFlink(cluster),
  };
}

function relaunchAdvice(input: ProtectionInput): string {
  const { cluster, isSessionUnfenced, launch } = input;
  if (launch?.isOutdated) return 'The job gains more once its edited spec is launched.';
  return isSessionUnfenced
    ? `The job gains its fence when ${clusterName(input)} is next launched. To cause that, change an annotation in that cluster's ${fieldName(cluster.jobManager.fields.annotations)}.`
    : `The job gains its guard and fence at its next launch. To cause one, set ${input.wording.restartFromLatest}.`;
}

const ASSESSORS = { upgrade: afterUpgrade, crash: afterCrash, lostCluster: afterLostCluster };

const BATCH: HazardAnswer = { answer: 'no', message: 'A batch job keeps no state, and can only run again.' };

/** The answers are about the launch that runs, if there is one. The advice starts from the spec as it is now. */
export function assessProtection(input: ProtectionInput): Protection {
  const present = input.launch && presentSafeguards(input.launch);
  const next = nextSafeguards(input, present);
  const actual =
    present ??
    (input.isSessionUnfenced ? { ...next, hasLease: false, isFenced: isFencedByFlink(next.cluster) } : next);
  const isBatch = propertyOf(actual.cluster, 'execution.runtime-mode')?.toUpperCase() === 'BATCH';
  if (isBatch && input.launch?.job.checkpointing !== true)
    return { upgrade: BATCH, crash: BATCH, lostCluster: BATCH };

  const answerFor = (hazard: keyof typeof ASSESSORS): HazardAnswer => {
    const { answer, message } = ASSESSORS[hazard](actual, input);
    return { answer, message };
  };
  const edits = HAZARDS.flatMap((hazard) => ASSESSORS[hazard](next, input).edits);
  const gains = HAZARDS.some(
    (hazard) =>
      ANSWERS.indexOf(ASSESSORS[hazard](next, input).answer) > ANSWERS.indexOf(answerFor(hazard).answer),
  );
  return {
    upgrade: answerFor('upgrade'),
    crash: answerFor('crash'),
    lostCluster: answerFor('lostCluster'),
    advice: [...(gains ? [relaunchAdvice(input)] : []), ...new Set(edits)].join(' ') || undefined,
  };
}
