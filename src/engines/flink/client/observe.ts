// Asks a JobManager about one job. Each pass makes only the calls that the job's stored record gives a reason for.
import { messageOf } from '../../../kube/errors.ts';
import { timestamp } from '../../../schema/conditions.ts';
import type { JobRecord } from '../lifecycle/record.ts';
import {
  hasEnded,
  STEADY_MS,
  type JobManagerReport,
  type ListedJob,
  type TriggerResult,
} from '../lifecycle/report.ts';
import type { JobState } from '../model/job-state.ts';
import { MalformedResponse } from './rest-types.ts';
import { AccessRefusal, type FlinkRest } from './rest.ts';

/** How the transport says that an answer did not come, or did not end. */
const ENDLESS = /^(no complete answer|the answer is longer|UND_ERR_CONNECT_TIMEOUT)/;

export interface QueryOptions {
  /** The number of the present revision. */
  launch: number;
  /** The job picked its own id, so the cluster's only job is ours. */
  anyJob: boolean;
  /** The job is about to be stopped, so its checkpoints matter. */
  stopping: boolean;
  countsRestarts?: boolean;
}

function needsSnapshots(record: JobState, job: ListedJob, { launch, stopping }: QueryOptions): boolean {
  const awaitsFirstCheckpoint = record.checkpointing !== false && record.origin?.witness?.launch !== launch;
  const isNew = !record.healthy || record.startTime !== timestamp(job.startMs);
  // Statistics are cached for seconds, and before the tasks run they would say too little.
  return hasEnded(job) || stopping || (job.state !== 'INITIALIZING' && (isNew || awaitsFirstCheckpoint));
}

/** A hub is told how each run began. A guard that ran before the submission has reported that already. */
function needsFacts({ tenure, guard, startTime }: JobState, job: ListedJob): boolean {
  return Boolean(
    tenure && guard && !guard.checkpoints && (!guard.run || startTime !== timestamp(job.startMs)),
  );
}

/** The guard beside a JobManager passes the state to submit with through that JobManager's configuration. */
function awaitsClearance({ state, guard, submitterName }: JobState): boolean {
  return Boolean(state === 'Pending' && submitterName && guard && !guard.checkpoints);
}

/**
 * Whether the savepoint's progress is all that the pass needs. A stop's savepoint may be given up for a
 * checkpoint, so then the statistics are needed too.
 */
function isTriggerEnough(
  trigger: TriggerResult | undefined,
  job: ListedJob,
  { stopping }: QueryOptions,
): boolean {
  return trigger?.type === 'done' || (trigger?.type === 'running' && !stopping && !hasEnded(job));
}

export function unreachable(error: unknown): JobManagerReport {
  // The message goes into status, where a socket's port number would make every pass a write.
  const { code, name } = error as { code?: unknown; name?: unknown };
  if (name === 'HTTPParserError' || String(code).startsWith('HPE_'))
    return { type: 'unreachable', cause: 'its answer is not HTTP', isFaulty: true };
  const cause = typeof code === 'string' ? code : messageOf(error);
  return { type: 'unreachable', cause, isFaulty: error instanceof MalformedResponse || ENDLESS.test(cause) };
}

/** Probes a session cluster, which has no job to ask about. Refused access is no fault: its owner may intend that. */
export async function observeEndpoint(rest: FlinkRest): Promise<JobManagerReport> {
  try {
    await rest.probe();
    return { type: 'answered', others: [], isSteady: false };
  } catch (error) {
    return error instanceof AccessRefusal ? { type: 'down' } : unreachable(error);
  }
}

async function readDetails(
  rest: FlinkRest,
  record: JobState,
  job: ListedJob,
  query: QueryOptions,
): Promise<Partial<JobManagerReport & { type: 'answered' }>> {
  const asked = record.triggeredCheckpoint;
  const disposalId = record.savepointHistory?.find((kept) => kept.disposalId)?.disposalId;
  const disposal = disposalId && (await rest.disposal(disposalId));
  return {
    checkpointTrigger:
      asked?.state === 'InProgress' && !hasEnded(job)
        ? await rest.checkpointTrigger(job.id, asked.triggerID)
        : undefined,
    isDisposed: disposal === 'done',
    mustDisposeAgain: disposal === 'unknown',
    snapshots: needsSnapshots(record, job, query) ? await rest.snapshots(job.id) : undefined,
    restarts: query.countsRestarts && !hasEnded(job) ? await rest.restarts(job.id) : undefined,
    facts: needsFacts(record, job) ? await rest.runFacts() : undefined,
    failure: job.state === 'FAILED' || job.state === 'RESTARTING' ? await rest.failure(job.id) : undefined,
  };
}

export function observeActiveJobs(rest: FlinkRest): Promise<JobManagerReport> {
  return rest
    .jobs()
    .then(
      (jobs) => ({ type: 'answered', others: jobs.filter((job) => !hasEnded(job)), isSteady: false }),
      unreachable,
    );
}

export async function observeJob(
  rest: FlinkRest,
  { job: record, savepoint }: JobRecord,
  query: QueryOptions,
): Promise<JobManagerReport> {
  try {
    const trigger = savepoint?.state === 'InProgress' ? await rest.trigger(savepoint) : undefined;
    const jobs = await rest.jobs();
    const active = jobs.filter((each) => !hasEnded(each));
    const job =
      jobs.find(({ id }) => id === record.id) ?? (query.anyJob ? (active[0] ?? jobs[0]) : undefined);
    const isSteady = (job?.steadyMs ?? 0) >= STEADY_MS;
    const report = {
      type: 'answered',
      job,
      others: active.filter((each) => each !== job),
      isSteady,
      trigger,
    } as const;
    if (!job && awaitsClearance(record)) return { ...report, facts: await rest.runFacts() };
    if (!job || isTriggerEnough(trigger, job, query)) return report;
    return { ...report, ...(await readDetails(rest, record, job, query)) };
  } catch (error) {
    return unreachable(error);
  }
}
