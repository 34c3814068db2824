// One pass over a session job, as a pure function of what was observed.
import { readableTenureOf } from '../../../contracts/handover.ts';
import { parseGuardResult } from '../../../guard/protocol.ts';
import { JarPending } from '../../../jars/problem.ts';
import type { ChildAction } from '../../../runtime/children/child-plan.ts';
import { stalled, type Readiness } from '../../../schema/conditions.ts';
import { hasPassword } from '../../../schema/secrets/secret-patterns.ts';
import { canGuardFlinkJobs, guardFor } from '../lifecycle/guard-request.ts';
import { imposedHalt } from '../lifecycle/handover.ts';
import { jarSourceOf } from '../lifecycle/inherited-jar.ts';
import type { DesiredJob, JobObservation, LaunchTarget } from '../lifecycle/inputs.ts';
import { planFirstLaunch, planJob } from '../lifecycle/lifecycle.ts';
import { recordOrAct, type JobAction, type JobPlan, type RequeuePolicy } from '../lifecycle/plan.ts';
import { ageMs, jobRecordOf, type JobRecord, type Launcher } from '../lifecycle/record.ts';
import { defaultSavepointDirectory } from '../lifecycle/savepoint-directory.ts';
import { storageOf } from '../lifecycle/savepoints.ts';
import { trackJob } from '../lifecycle/track.ts';
import type { ClusterModel } from '../model/cluster.ts';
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
import { GUARD_CONTAINER } from '../render/helper-containers.ts';
import { isRevision } from '../revisions.ts';
import type { SessionJob } from './adapter.ts';
import { guardPodOf, planJobChildren, planStandby } from './child-plan.ts';
import { planJarReaders } from './jar-reader.ts';
import type { SessionJobObservation } from './observation.ts';
import { planJobPreflight } from './preflight.ts';
import {
  jobIdOf,
  jobIdSuffix,
  programOf,
  publicUri,
  revisionNameOf,
  storeOwnerOf,
  type SessionProgram,
} from './program.ts';
import { withJobProperties } from './properties.ts';
import { jarReadiness } from './stored-jar.ts';

const EAGER_MS = 300_000;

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
  requeue: RequeuePolicy;
  removeFinalizer?: boolean;
}

function formatOf(
  session: ClusterModel | undefined,
  { entryClass, args, properties }: SessionProgram,
): LaunchTarget['stateFormat'] {
  return session && stateFormatOf(withJobProperties(session, properties), { entryClass, args });
}

function buildLaunchTarget(program: SessionProgram, observation: SessionJobObservation): LaunchTarget {
  const { job, sessions, settings } = observation;
  const { model: cluster, blockedBy, lease } = sessions.get(program.flinkCluster) ?? {};
  return {
    name: revisionNameOf(job, program, observation),
    idOf: (revision) => jobIdOf(job, revision),
    guard:
      cluster && canGuardFlinkJobs(cluster)
        ? guardFor(withJobProperties(cluster, program.properties), storeOwnerOf(job, program), settings)
        : undefined,
    lease,
    startsItself: false,
    jarDigest: program.jarDigest,
    jarSource: job.state.keptJarDigest && jarSourceOf(program.jarRef ?? program.jarUri ?? ''),
    ...storageOf(cluster),
    stateFormat: formatOf(cluster, program),
    blockedBy,
  };
}

function buildWantedTarget(observation: SessionJobObservation): LaunchTarget | undefined {
  const { job, specError, jar } = observation;
  if (specError) return undefined;
  const wanted = buildLaunchTarget(programOf(job, jar.digest), observation);
  const problem = jar.digest && !(jar.problem instanceof JarPending) ? undefined : jar.problem;
  const isOutranked = problem instanceof JarPending ? wanted.blockedBy : wanted.blockedBy?.type === 'Stalled';
  return problem && !isOutranked ? { ...wanted, blockedBy: jarReadiness(problem) } : wanted;
}

function haltOf({ job, sessions }: SessionJobObservation): DesiredJob['halt'] {
  const { model, state } = job;
  const halt = imposedHalt(job) ?? model.policy.stop;
  if (halt) return halt;
  return sessions.get(state.session?.name ?? '')?.isBeingReplaced ? 'update' : undefined;
}

/** `writer` is the session that runs the job now, and `target` the one that the spec names. */
function savepointDirectoriesOf(
  job: SessionJob,
  program: SessionProgram,
  { writer, target }: { writer?: ClusterModel; target?: ClusterModel },
): string[] {
  const { savepointsDir = '' } = job.model.policy;
  const named = [
    hasPassword(savepointsDir) ? undefined : savepointsDir,
    target && savepointDirectoryOf(target),
    job.state.session?.savepointsDir,
  ].flatMap((directory) => directory || []);
  if (named.length > 0) return named;
  const owner = storeOwnerOf(job, program);
  return [writer, target].flatMap((session) => (session && defaultSavepointDirectory(session, owner)) ?? []);
}

function buildDesiredJob(wanted: LaunchTarget | undefined, observation: SessionJobObservation): DesiredJob {
  const { job, running, stable, sessions } = observation;
  const { model, state } = job;
  const current = withoutNumber(state.revision?.currentRevision ?? '');
  const unknown = stalled(
    'RevisionMissing',
    "The record of the job's revision is gone; correct the spec to launch it again",
  );
  const program = running ?? programOf(job, undefined);
  const resumed = {
    ...buildLaunchTarget(program, observation),
    ...(!running && { name: current, blockedBy: unknown }),
  };
  // The session's present pods are the ones that write the state.
  const { outgoing } = sessions.get(program.flinkCluster) ?? {};
  const home = sessions.get(state.session?.name ?? model.cluster)?.model;
  const writer = withJobProperties(outgoing ?? home, program.properties);
  const target = withJobProperties(sessions.get(model.cluster)?.model, model.properties);
  return {
    wording: model.wording,
    policy: {
      ...model.policy,
      ...(model.retriesSubmission && state.job?.state === 'DeployFailed' && { restartsOnFailure: true }),
      savepointFormatType: savepointFormatOf(model.policy, writer),
    },
    halt: haltOf(observation),
    tenure: readableTenureOf(job),
    savepointDirectories: savepointDirectoriesOf(job, program, { writer, target }),
    checkpointDirectory: home && checkpointDirectoryOf(withJobProperties(home, program.properties)),
    wanted,
    isChanged: wanted !== undefined && wanted.name !== current,
    isUncertain: observation.jar.problem !== undefined || model.policy.stop !== undefined,
    running: {
      ...resumed,
      ...(outgoing && { ...storageOf(outgoing), stateFormat: formatOf(outgoing, program) }),
    },
    resumed,
    stable: stable && buildLaunchTarget(stable, observation),
  };
}

/** Once the jar is uploaded, main() may be running on that JobManager, or may have run on a lost one. */
function launcherOf({ job: { state }, report, jobManager }: SessionJobObservation): Launcher {
  if (state.job?.state !== 'Deploying' || !state.jarId) return { type: 'idle' };
  const isSame =
    report.type !== 'down' && (jobManager ?? state.session?.jobManager) === state.session?.jobManager;
  return isSame ? { type: 'active' } : { type: 'exited', mayHaveRun: true };
}

function trackSessionJob(
  stored: JobRecord,
  strays: string[],
  observation: SessionJobObservation,
): JobObservation {
  const { job, report, sessions, children, jar, now } = observation;
  const { revision = {}, session, runningJar } = job.state;
  // An adopted job is taken to run the jar that is first found at its address.
  const isItsJar = revision.adopted === revision.launchId && runningJar?.url === publicUri(job.model.jar.url);
  const record = isItsJar
    ? { ...stored, job: { ...stored.job, jarDigest: stored.job.jarDigest ?? jar.digest } }
    : stored;
  const home = sessions.get(session?.name ?? '')?.model;
  const guard = containerOf(guardPodOf(children, revision.launchId), GUARD_CONTAINER);
  return trackJob(
    { revision, record, report, launcher: launcherOf(observation), ownsJobManager: false, now },
    {
      guardResult: parseGuardResult(terminationMessage(guard)),
      canLaunch: report.type === 'answered' && strays.length === 0,
      heals: home !== undefined && isHighlyAvailable(home),
      restartsItself: false,
      statisticsCacheMs: statisticsCacheMs(home),
    },
  );
}

function submissionFor(
  { jobPlan, desired }: Pick<SessionJobPlan, 'jobPlan' | 'desired'>,
  { job: { state }, report }: SessionJobObservation,
): SessionJobPlan['jobAction'] {
  const isDue = state.job?.state === 'Deploying' && report.type === 'answered' && !report.job;
  // A launch that is being given up is only watched, in case its main() is still under way.
  const isGivenUp = jobPlan.revision.pendingSince && (desired.halt ?? !desired.wanted?.blockedBy);
  if (!isDue || isGivenUp) return undefined;
  return state.jarId ? 'run' : 'upload';
}

function planDeletion(
  plan: SessionJobPlan,
  { job: { state }, report, sessions, isOverdue }: SessionJobObservation,
): SessionJobPlan {
  const { isHalted = false, record } = plan.jobPlan;
  const hasNoCluster = report.type === 'down' && !sessions.get(state.session?.name ?? '')?.model;
  // A job whose savepoint is taking too long is still cancelled, if anything answers.
  const left = isOverdue && !isHalted && report.type === 'answered' ? [record?.job.id ?? ''] : [];
  const requeue = plan.requeue === 'closely' ? 'closely' : 'soon';
  return {
    ...plan,
    strays: [...plan.strays, ...left],
    requeue,
    removeFinalizer: isHalted || hasNoCluster || isOverdue,
  };
}

/** Neither the session cluster nor the jar's registry is watched, so they are polled. */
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

export function planSessionJob(observation: SessionJobObservation): SessionJobPlan {
  const { metadata, state } = observation.job;
  const { job, report, running, stable, jar, now } = observation;
  const record = jobRecordOf(state);
  const unchecked = buildWantedTarget(observation);
  const preflight = unchecked && !haltOf(observation) ? planJobPreflight(unchecked, observation) : undefined;
  const wanted = unchecked && { ...unchecked, blockedBy: unchecked.blockedBy ?? preflight?.blockedBy };
  const desired = buildDesiredJob(wanted, observation);
  const others = report.type === 'answered' ? report.others.map(({ id }) => id) : [];
  const strays = others.filter((id) => id.endsWith(jobIdSuffix(job)));
  const jobPlan = record
    ? planJob(trackSessionJob(record, strays, observation), desired)
    : planFirstLaunch(desired, now);

  const name = withoutNumber(jobPlan.revision.currentRevision ?? '');
  const program = [programOf(job, jar.digest), running, stable].find(
    (each) => each && revisionNameOf(job, each, observation) === name,
  );
  const plan = { jobPlan, desired, program, childActions: [], strays: [] };
  const step = recordOrAct(state, { revision: jobPlan.revision, ...jobPlan.record }, jobPlan, observation);
  if (step.type === 'record') return { ...plan, requeue: 'now' };

  const { jobAction, requeue } = step;
  if (metadata.deletionTimestamp) return planDeletion({ ...plan, jobAction, strays, requeue }, observation);
  const readers = planJarReaders(observation);
  if (desired.tenure?.role === 'Standby' && jobPlan.isHalted) {
    const { check, childActions } = planStandby(desired, observation);
    return { ...plan, check, childActions: [...childActions, ...readers], requeue: 'soon' };
  }
  const childActions = planJobChildren(program, observation, {
    isQuiet: report.type === 'answered' && strays.length === 0,
    preflight: preflight?.children ?? [],
  });
  const isRecording = childActions.some((each) => 'wanted' in each && isRevision(each.wanted));
  return {
    ...plan,
    strays,
    jobAction: jobAction ?? (running && submissionFor(plan, observation)),
    childActions: [...childActions, ...readers],
    requeue: isRecording ? 'now' : requeueForUnwatched(requeue, plan, now),
  };
}
