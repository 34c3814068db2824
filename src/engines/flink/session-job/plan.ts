// One pass over a FlinkJob, as a pure function. As for a FlinkCluster, a pass either records or acts.
import { readableTenureOf } from '../../../contracts/handover.ts';
import { parseGuardResult } from '../../../guard/protocol.ts';
import type { ChildAction } from '../../../runtime/children/child-plan.ts';
import type { Settings } from '../../../runtime/settings/settings.ts';
import { stalled, type Readiness } from '../../../schema/conditions.ts';
import { sameJson } from '../../../schema/json.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { hasPassword } from '../../../schema/secrets/secrets.ts';
import { canGuardFlinkJobs, guardFor } from '../lifecycle/guard-request.ts';
import { imposedHalt } from '../lifecycle/handover.ts';
import { jarSourceOf } from '../lifecycle/inherited-jar.ts';
import type { DesiredJob, JobObservation, LaunchTarget } from '../lifecycle/inputs.ts';
import { planFirstLaunch, planJob } from '../lifecycle/lifecycle.ts';
import {
  chooseJobAction,
  chooseRequeue,
  type JobAction,
  type JobPlan,
  type RequeuePolicy,
} from '../lifecycle/plan.ts';
import { ageMs, isStableSpec, launchNumber, type JobRecord, type Launcher } from '../lifecycle/record.ts';
import type { JobManagerReport } from '../lifecycle/report.ts';
import { defaultSavepointDirectory } from '../lifecycle/savepoint-directory.ts';
import { storageOf } from '../lifecycle/savepoints.ts';
import { trackJob } from '../lifecycle/track.ts';
import type { ClusterModel } from '../model/cluster.ts';
import { parseDuration } from '../model/duration.ts';
import type { FlinkJob, FlinkJobStatus } from '../model/flink-job.ts';
import { jobWordingAt, toJobPolicy } from '../model/job-fields.ts';
import { withoutNumber } from '../model/naming.ts';
import {
  checkpointDirectoryOf,
  isHighlyAvailable,
  savepointDirectoryOf,
  savepointFormatOf,
  statisticsCacheMs,
} from '../model/properties.ts';
import { stateFormatOf } from '../model/state-format.ts';
import { containerOf, terminationMessage } from '../pod-state.ts';
import type { ReferencedObjects } from '../references.ts';
import { GUARD_CONTAINER } from '../render/helper-containers.ts';
import { isRevision } from '../revisions.ts';
import { guardPodOf, planJobChildren, planStandby } from './child-plan.ts';
import type { NamedJar } from './jars.ts';
import { planJobPreflight } from './preflight.ts';
import {
  jobIdOf,
  jobIdSuffix,
  programOf,
  revisionNameOf,
  type RecordedPrograms,
  type SessionProgram,
} from './program.ts';
import type { SessionCluster } from './session.ts';

const EAGER_MS = 300_000;

export interface SessionJobObservation extends RecordedPrograms {
  specError?: Readiness;
  jar: NamedJar;
  /** By name: every cluster that one of the programs names. */
  sessions: Map<string, SessionCluster>;
  children: KubeObject[];
  /** What the guard's pod would need. Looked up only while a launch is pending. */
  referencedObjects?: ReferencedObjects;
  report: JobManagerReport;
  jobManager?: string;
  settings: Settings;
  /** Its deletion has taken too long. */
  isOverdue: boolean;
  now: number;
}

export interface SessionJobPlan {
  jobPlan: JobPlan;
  desired: DesiredJob;
  /** The program of the revision in `jobPlan`. */
  program?: SessionProgram;
  /** How a standby's check stands. */
  check?: Readiness;
  childActions: ChildAction[];
  jobAction?: JobAction | 'upload' | 'run';
  /** Jobs of earlier launches that have turned up after all. */
  strays: string[];
  again: RequeuePolicy;
  removeFinalizer?: boolean;
}

export function recordOf(status: FlinkJobStatus | undefined): JobRecord | undefined {
  return status?.job && { job: status.job, savepoint: status.savepoint };
}

function formatOf(
  session: ClusterModel | undefined,
  { entryClass, args }: SessionProgram,
): LaunchTarget['stateFormat'] {
  return session && stateFormatOf(session, { entryClass, args });
}

function buildLaunchTarget(
  job: FlinkJob,
  program: SessionProgram,
  observation: SessionJobObservation,
): LaunchTarget {
  const { sessions, settings } = observation;
  const { spec, blockedBy, lease } = sessions.get(program.flinkCluster) ?? {};
  const identity = { kind: job.kind, namespace: job.metadata.namespace, identity: program.key };
  return {
    name: revisionNameOf(job, program, observation),
    idOf: (revision) => jobIdOf(job, revision),
    guard: spec && canGuardFlinkJobs(spec) ? guardFor(spec, identity, settings) : undefined,
    lease,
    startsItself: false,
    jarDigest: program.jarDigest,
    jarSource: job.status?.keptJarDigest && jarSourceOf(program.jarRef ?? program.jarUri ?? ''),
    ...storageOf(spec),
    stateFormat: formatOf(spec, program),
    blockedBy,
  };
}

function buildWantedTarget(job: FlinkJob, observation: SessionJobObservation): LaunchTarget | undefined {
  const { specError, jar } = observation;
  if (specError) return undefined;
  const wanted = buildLaunchTarget(job, programOf(job, jar.digest), observation);
  const problem = jar.digest ? undefined : jar.problem;
  return problem && wanted.blockedBy?.type !== 'Stalled'
    ? { ...wanted, blockedBy: stalled(problem.reason, problem.message) }
    : wanted;
}

function haltOf(job: FlinkJob, { sessions }: SessionJobObservation): DesiredJob['halt'] {
  const { spec, status } = job;
  const halt = imposedHalt(job) ?? (spec.suspend ? 'suspend' : undefined);
  if (halt) return halt;
  return sessions.get(status?.session?.name ?? '')?.isBeingReplaced ? 'update' : undefined;
}

/** `writer` is the session that runs the job now, and `target` the one that the spec names. */
function savepointDirectoriesOf(
  { kind, metadata, spec, status }: FlinkJob,
  { key }: SessionProgram,
  { writer, target }: { writer?: ClusterModel; target?: ClusterModel },
): string[] {
  const named = [
    hasPassword(spec.savepointsDir ?? '') ? undefined : spec.savepointsDir,
    target && savepointDirectoryOf(target),
    status?.session?.savepointsDir,
  ].flatMap((directory) => directory || []);
  if (named.length > 0) return named;
  const holder = { kind, namespace: metadata.namespace, identity: key };
  return [writer, target].flatMap((session) => (session && defaultSavepointDirectory(session, holder)) ?? []);
}

function buildDesiredJob(
  job: FlinkJob,
  wanted: LaunchTarget | undefined,
  observation: SessionJobObservation,
): DesiredJob {
  const { spec, status } = job;
  const { running, stable, sessions } = observation;
  const current = withoutNumber(status?.revision?.currentRevision ?? '');
  const home = sessions.get(status?.session?.name ?? spec.flinkCluster)?.spec;
  const target = sessions.get(spec.flinkCluster)?.spec;
  const unknown = stalled(
    'RevisionMissing',
    "The record of the job's revision is gone; correct the spec to launch it again",
  );
  const program = running ?? programOf(job, undefined);
  const resumed = {
    ...buildLaunchTarget(job, program, observation),
    ...(!running && { name: current, blockedBy: unknown }),
  };
  // It is the session's present pods that write the state.
  const { outgoing } = sessions.get(program.flinkCluster) ?? {};
  return {
    wording: jobWordingAt('spec', 'suspend'),
    policy: {
      ...toJobPolicy(spec),
      savepointEveryMs: parseDuration(spec.savepointInterval ?? ''),
      savepointFormatType: savepointFormatOf(spec, outgoing ?? home),
    },
    halt: haltOf(job, observation),
    tenure: readableTenureOf(job),
    savepointDirectories: savepointDirectoriesOf(job, program, { writer: outgoing ?? home, target }),
    checkpointDirectory: home && checkpointDirectoryOf(home),
    wanted,
    isChanged: wanted !== undefined && wanted.name !== current,
    isUncertain: observation.jar.problem !== undefined || spec.suspend,
    running: {
      ...resumed,
      ...(outgoing && { ...storageOf(outgoing), stateFormat: formatOf(outgoing, program) }),
    },
    resumed,
    stable: stable && buildLaunchTarget(job, stable, observation),
  };
}

/** Once the jar is uploaded, main() may be running on that JobManager, or may have run on a lost one. */
function launcherOf({ status }: FlinkJob, { report, jobManager }: SessionJobObservation): Launcher {
  if (status?.job?.state !== 'Deploying' || !status.jarId) return { type: 'idle' };
  const isSame =
    report.type !== 'down' && (jobManager ?? status.session?.jobManager) === status.session?.jobManager;
  return isSame ? { type: 'active' } : { type: 'exited', mayHaveRun: true };
}

function trackSessionJob(
  job: FlinkJob,
  stored: JobRecord,
  strays: string[],
  observation: SessionJobObservation,
): JobObservation {
  const { report, sessions, children, now } = observation;
  const { revision = {}, session } = job.status ?? {};
  const { currentRevision, launchId } = revision;
  const home = sessions.get(session?.name ?? '')?.spec;
  const launcher = launcherOf(job, observation);
  const record = trackJob(stored, {
    report,
    launcher,
    answer: parseGuardResult(
      terminationMessage(containerOf(guardPodOf(children, launchId), GUARD_CONTAINER)),
    ),
    launch: launchNumber(currentRevision),
    canLaunch: report.type === 'answered' && strays.length === 0,
    heals: home !== undefined && isHighlyAvailable(home),
    restartsItself: false,
    isStableSpec: isStableSpec(revision),
    statisticsCacheMs: statisticsCacheMs(home),
    now,
  });
  return { revision, record, report, launcher, ownsJobManager: false, now };
}

function submissionFor(
  { status }: FlinkJob,
  { jobPlan, desired }: Pick<SessionJobPlan, 'jobPlan' | 'desired'>,
  { report }: SessionJobObservation,
): SessionJobPlan['jobAction'] {
  const isDue = status?.job?.state === 'Deploying' && report.type === 'answered' && !report.job;
  // A launch that is being given up is only watched, in case its main() is still under way.
  const isGivenUp = jobPlan.revision.pendingSince && (desired.halt ?? !desired.wanted?.blockedBy);
  if (!isDue || isGivenUp) return undefined;
  return status.jarId ? 'run' : 'upload';
}

function planDeletion(
  { status }: FlinkJob,
  plan: SessionJobPlan,
  { report, sessions, isOverdue }: SessionJobObservation,
): SessionJobPlan {
  const { isHalted = false, record } = plan.jobPlan;
  const hasNoCluster = report.type === 'down' && !sessions.get(status?.session?.name ?? '')?.spec;
  // A job whose savepoint is taking too long is still cancelled, if anything answers.
  const left = isOverdue && !isHalted && report.type === 'answered' ? [record?.job.id ?? ''] : [];
  const again = plan.again === 'closely' ? 'closely' : 'soon';
  return {
    ...plan,
    strays: [...plan.strays, ...left],
    again,
    removeFinalizer: isHalted || hasNoCluster || isOverdue,
  };
}

/** Neither the session cluster nor the registry is watched. */
function requeueForUnwatched(
  requeue: RequeuePolicy,
  { jobPlan, desired }: Pick<SessionJobPlan, 'jobPlan' | 'desired'>,
  now: number,
): RequeuePolicy {
  const { state, restorePoint } = jobPlan.record?.job ?? {};
  // Output is paused until the session is back.
  if (state === 'Updating' && ageMs(restorePoint?.time, now) < EAGER_MS) return 'soon';
  return requeue === 'idle' && desired.halt !== 'suspend' ? 'poll' : requeue;
}

export function planSessionJob(job: FlinkJob, observation: SessionJobObservation): SessionJobPlan {
  const { metadata, status } = job;
  const { report, running, stable, jar, now } = observation;
  const record = recordOf(status);
  const unchecked = buildWantedTarget(job, observation);
  const preflight =
    unchecked && !haltOf(job, observation) ? planJobPreflight(job, unchecked, observation) : undefined;
  const wanted = unchecked && { ...unchecked, blockedBy: unchecked.blockedBy ?? preflight?.blockedBy };
  const desired = buildDesiredJob(job, wanted, observation);
  const others = report.type === 'answered' ? report.others.map(({ id }) => id) : [];
  const strays = others.filter((id) => id.endsWith(jobIdSuffix(job)));
  const jobPlan = record
    ? planJob(trackSessionJob(job, record, strays, observation), desired)
    : planFirstLaunch(desired, now);

  const name = withoutNumber(jobPlan.revision.currentRevision ?? '');
  const program = [programOf(job, jar.digest), running, stable].find(
    (each) => each && revisionNameOf(job, each, observation) === name,
  );
  const plan = { jobPlan, desired, program, childActions: [], strays: [] };
  if (!sameJson([jobPlan.revision, jobPlan.record], [status?.revision ?? {}, record]))
    return { ...plan, again: 'now' };

  const requeue = chooseRequeue(jobPlan, report, now);
  const jobAction = record && chooseJobAction(record, report);
  if (metadata.deletionTimestamp)
    return planDeletion(job, { ...plan, jobAction, strays, again: requeue }, observation);
  if (desired.tenure?.role === 'Standby' && jobPlan.isHalted)
    return { ...plan, ...planStandby(job, desired, observation), again: 'soon' };
  const childActions = planJobChildren(job, program, observation, {
    isQuiet: report.type === 'answered' && strays.length === 0,
    preflight: preflight?.children ?? [],
  });
  const isRecording = childActions.some((each) => 'wanted' in each && isRevision(each.wanted));
  return {
    ...plan,
    strays,
    jobAction: jobAction ?? (running && submissionFor(job, plan, observation)),
    childActions,
    again: isRecording ? 'now' : requeueForUnwatched(requeue, plan, now),
  };
}
