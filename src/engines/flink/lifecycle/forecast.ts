// Runs the lifecycle forward, supposing that Flink does what it is asked.
import type { Preview, Step } from '../../../contracts/preview.ts';
import { SECRETS } from '../../../kube/resources.ts';
import type { ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import type { CommonStatus } from '../../../schema/conditions.ts';
import type { KubeObject } from '../../../schema/object.ts';
import type { JobManagerReport } from '../client/observe.ts';
import type { Snapshots } from '../client/rest-types.ts';
import type { JobState, RevisionState, StopReason } from '../model/job-state.ts';
import { findRevision, isRevision } from '../revisions.ts';
import type { DesiredJob, JobObservation } from './inputs.ts';
import { planFirstLaunch, planJob, type JobPlan } from './lifecycle.ts';
import { launchNumber, stopReasonOf, type JobRecord } from './record.ts';
import { recordEnd, recordFinalSavepoint } from './restore-point.ts';
import { withSavepoint } from './savepoints.ts';

const MOST_PASSES = 8;
const NEW_SAVEPOINT = '(the new savepoint)';
/** The waits that time alone ends, and the longest that each takes. */
const WAITS_MS: Record<string, number> = {
  WaitingForJob: 61_000,
  BackingOff: 301_000,
  SavepointFailed: 301_000,
};
const HALTS: Partial<Record<StopReason, Step>> = {
  suspend: { brief: 'suspend', detail: 'Leave the job suspended', isDisruptive: true },
  'job cancel': { brief: 'stop', detail: 'Leave the job cancelled', isDisruptive: true },
};

export const PREFLIGHT_STEP: Step = {
  detail: 'Try what the new pods depend on in a short Job, and go on only if that passes',
};

type Foreseen = Preview & { jobPlan: JobPlan };

interface Outset {
  revision: RevisionState;
  record: JobRecord | undefined;
  report: JobManagerReport;
  ownsJobManager: boolean;
  now: number;
}

function snapshotsOf({ origin, checkpointing }: JobState, now: number): Snapshots {
  const checkpoint = origin?.witness && { id: 0, path: `${origin.witness.directory}/chk-N`, timeMs: now };
  return { checkpoint, isPeriodic: checkpointing, keptOnCancel: true, keptOnFailure: true };
}

/** What Flink would say, going by status, where it cannot be asked. */
export function viewFromStatus(
  job: JobState | undefined,
  status: CommonStatus | undefined,
  now: number,
): JobManagerReport {
  if (job?.state !== 'Running') return { type: 'down' };
  const { reason = '' } = status?.conditions?.find(({ type }) => type === 'Ready') ?? {};
  const tasksRunning = reason !== 'TasksNotRunning' && reason !== 'Recovering';
  const listed = { id: job.id ?? '', name: '', state: 'RUNNING', startMs: 0, steadyMs: 0, tasksRunning };
  return { type: 'answered', job: listed, others: [], isSteady: true, snapshots: snapshotsOf(job, now) };
}

function describeOrigin({ origin, fromSavepoint }: JobState, launch: number): string {
  if (origin?.since !== launch || origin.type === 'Latest' || (origin.inherited && !fromSavepoint))
    return 'from its newest state, which its guard finds';
  if (fromSavepoint?.endsWith(NEW_SAVEPOINT)) return 'from that savepoint';
  return fromSavepoint ? `from ${fromSavepoint}` : 'with empty state';
}

function launchStep({ revision, record }: JobPlan, was: JobState | undefined): Step {
  const job = record?.job ?? {};
  const whence = describeOrigin(job, launchNumber(revision.currentRevision));
  if (!was) return { brief: 'start', detail: `Start the job ${whence}` };
  const isChosen =
    job.origin?.type === 'Requested' && job.origin.since === launchNumber(revision.currentRevision);
  const verb = was.state === 'Suspended' && !isChosen ? 'resume' : 'restart';
  return {
    brief: isChosen ? `${verb} ${whence}` : verb,
    detail: `Start a new job ${whence}${isChosen ? ', which can repeat output' : ''}`,
    isDisruptive: true,
  };
}

/** The record once Flink has done what it announces, if it announces anything. */
function carriedOut(
  record: JobRecord,
  { report, now }: JobObservation,
): { record: JobRecord; step: Step } | undefined {
  const { job, savepoint } = record;
  if (job.state !== 'Running') return undefined;
  if (savepoint?.state === 'InProgress' && !job.cancelledFor) {
    const path = `${savepoint.directory}/${NEW_SAVEPOINT}`;
    const where = `a savepoint in ${savepoint.directory}`;
    return stopReasonOf(savepoint)
      ? {
          record: recordFinalSavepoint(record, path, now),
          step: { brief: 'savepoint', detail: `Stop job ${job.id} with ${where}`, isDisruptive: true },
        }
      : {
          record: withSavepoint(record, path, savepoint, now),
          step: { brief: 'savepoint', detail: `Take ${where}` },
        };
  }
  if (!job.cancelledFor) return undefined;
  const snapshots = (report.type === 'answered' && report.snapshots) || snapshotsOf(job, now);
  const detail = `Cancel job ${job.id} without a savepoint`;
  return {
    record: recordEnd(record, 'CANCELED', snapshots, now),
    step: { brief: 'cancel', detail, isDisruptive: true },
  };
}

/** A check that has not run yet is supposed to pass, and a periodic savepoint is none of the change's doing. */
function hopeful(given: DesiredJob): { desired: DesiredJob; steps: Step[] } {
  const desired = { ...given, policy: { ...given.policy, savepointEveryMs: undefined } };
  if (given.wanted?.blockedBy?.reason !== 'Preflight' || given.halt) return { desired, steps: [] };
  return {
    desired: { ...desired, wanted: { ...given.wanted, blockedBy: undefined } },
    steps: [PREFLIGHT_STEP],
  };
}

function course(outset: JobObservation, given: DesiredJob): Foreseen {
  const was = outset.record.job;
  let { desired, steps } = hopeful(given);
  let observed = outset;
  let hasWaited = false;
  for (let passes = 1; ; passes++) {
    const jobPlan = planJob(observed, desired);
    const { revision, record = observed.record, blockedBy } = jobPlan;
    if (revision.launchId !== outset.revision.launchId)
      return { jobPlan, steps: [...steps, launchStep(jobPlan, was)] };
    const done = passes < MOST_PASSES ? carriedOut(record, observed) : undefined;
    const waitMs = (!done && !hasWaited && blockedBy && WAITS_MS[blockedBy.reason]) || 0;
    if (!done && !waitMs) {
      const halt = desired.halt && record.job.state !== was.state && HALTS[desired.halt];
      return { jobPlan, blockedBy, steps: halt ? [...steps, halt] : steps };
    }
    const { step, record: next } = done ?? { step: { detail: `Wait: ${blockedBy?.message}` }, record };
    // A savepoint that leaves the job running, and was under way already, is only waited for.
    const isOld = passes === 1 && outset.record.savepoint?.state === 'InProgress' && !step.isDisruptive;
    if (!isOld) steps = [...steps, step];
    hasWaited ||= !done;
    desired = { ...desired, wantsSavepoint: false };
    observed = { ...observed, revision, record: next, now: observed.now + waitMs };
  }
}

export function foreseeJob({ record, ...outset }: Outset, desired: DesiredJob): Foreseen {
  if (!record) {
    const jobPlan = planFirstLaunch(desired, outset.now);
    return {
      jobPlan,
      blockedBy: jobPlan.blockedBy,
      steps: jobPlan.record ? [launchStep(jobPlan, undefined)] : [],
    };
  }
  const foreseen = course({ ...outset, record, launcher: { type: 'idle' } }, desired);
  const isRacing = record.job.state === 'Deploying' && foreseen.steps.some((step) => step.isDisruptive);
  return isRacing
    ? {
        ...foreseen,
        notes: ['Its job is starting; if that runs by then, it is first stopped as any running job is'],
      }
    : foreseen;
}

/** An estimate asks nothing, and so has no cause to give. */
export const notesOnSilence = (report: JobManagerReport): string[] =>
  report.type === 'unreachable' && report.cause
    ? [`Flink could not be asked, so the job is taken to be as its status says: ${report.cause}`]
    : [];

/** For a user who may not list Secrets, a record in one only seems to be gone. Asking for it raises the refusal. */
export async function requireRecord(
  owner: KubeObject & { status?: { revision?: RevisionState } },
  children: KubeObject[],
  context: ReconcileContext,
): Promise<void> {
  const name = owner.status?.revision?.currentRevision;
  const isListed = children.some((child) => isRevision(child) && child.metadata.name === name);
  if (isListed && !findRevision(owner, children, name))
    await context.read.list(SECRETS, owner.metadata.namespace, { limit: 1 });
}
