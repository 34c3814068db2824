// A stand-in for one JobManager process, so that hundreds of job lifecycles fit on one machine. Like Flink, it
// takes a job id or a savepoint's trigger id only once. Each start, stop and savepoint goes in the trial's journal.
import { randomUUID } from 'node:crypto';

export interface Answer {
  code: number;
  body: unknown;
}

export interface Submission {
  jobId: string;
  programArgsList?: string[];
  savepointPath?: string;
}

interface Call extends Submission {
  triggerId: string;
  targetDirectory?: string;
  'target-directory'?: string;
  'savepoint-path'?: string;
}

interface Job {
  state: 'RUNNING' | 'FINISHED' | 'CANCELED';
  startMs: number;
  restoredFrom?: string;
  savepoint?: object;
  isSeen?: boolean;
}

const ok = (body: unknown = {}): Answer => ({ code: 200, body });
const refusal = (code: number, error: string): Answer => ({ code, body: { errors: [error] } });

export class JobManager {
  readonly #journal: string[];
  readonly #jobs = new Map<string, Job>();
  readonly #savepoints = new Map<string, string>();
  readonly #jars = new Set<string>();

  constructor(journal: string[]) {
    this.#journal = journal;
  }

  submit({ jobId, programArgsList = [], savepointPath }: Submission): Answer {
    if (this.#jobs.has(jobId))
      return refusal(400, 'org.apache.flink.runtime.client.DuplicateJobSubmissionException: it is there');
    this.#jobs.set(jobId, { state: 'RUNNING', startMs: Date.now(), restoredFrom: savepointPath });
    this.#journal.push(`job ${programArgsList.at(-1)} started from ${savepointPath ?? 'nothing'}`);
    return ok({ jobid: jobId });
  }

  answer(method: string, path: string, text = ''): Answer {
    const [, area, id = '', verb = '', detail = ''] = path.replace(/\?.*/, '').split('/');
    if (area === 'jars' && id === 'upload') {
      const name = `${randomUUID()}_${/filename="(.*?)"/.exec(text)?.[1]}`;
      this.#jars.add(name);
      return ok({ filename: `/tmp/upload/${name}` });
    }
    const call = JSON.parse(text || '{}') as Call;
    if (area === 'jars') {
      if (!id) return ok({ files: [...this.#jars].map((each) => ({ id: each })) });
      if (!this.#jars.has(id)) return refusal(400, `Jar file ${id} does not exist`);
      return method === 'DELETE' ? (this.#jars.delete(id), ok()) : this.submit(call);
    }
    if (area === 'savepoint-disposal') {
      if (!id) this.#journal.push(`deleted ${call['savepoint-path']}`);
      return ok({ 'request-id': 'd'.repeat(32), status: { id: 'COMPLETED' }, operation: {} });
    }
    if (area === 'overview') return ok({ taskmanagers: 1 });
    if (id === 'overview') return this.#listJobs();
    const job = this.#jobs.get(id);
    if (!job) return refusal(404, `Job ${id} not found`);
    if (method === 'PATCH') return this.#cancel(job);
    if (method === 'POST') return this.#takeSavepoint(job, call, verb === 'stop');
    if (verb === 'checkpoints') return ok(detail ? CHECKPOINT_CONFIG : statisticsOf(id, job));
    const location = this.#savepoints.get(detail);
    return location
      ? ok({ status: { id: 'COMPLETED' }, operation: { location } })
      : refusal(404, `There is no operation ${detail}`);
  }

  #listJobs(): Answer {
    for (const job of this.#jobs.values()) {
      if (!job.isSeen) this.#journal.push('job seen');
      job.isSeen = true;
    }
    return ok({ jobs: [...this.#jobs].map(([jid, job]) => overviewOf(jid, job)) });
  }

  #cancel(job: Job): Answer {
    if (job.state !== 'RUNNING') return refusal(409, 'The job has ended');
    job.state = 'CANCELED';
    this.#journal.push('job cancelled');
    return ok();
  }

  #takeSavepoint(job: Job, call: Call, stops: boolean): Answer {
    const { triggerId, targetDirectory = call['target-directory'] } = call;
    if (this.#savepoints.has(triggerId)) return ok({ 'request-id': triggerId });
    if (job.state !== 'RUNNING') {
      this.#journal.push('savepoint asked of a job that had ended');
      return refusal(409, 'The job has ended');
    }
    const location = `${targetDirectory}/savepoint-${this.#journal.length}`;
    this.#savepoints.set(triggerId, location);
    this.#journal.push(`job ${stops ? 'stopped with' : 'took'} ${location}`);
    const type = stops ? 'SYNC_SAVEPOINT' : 'SAVEPOINT';
    job.savepoint = { id: 2, external_path: location, trigger_timestamp: Date.now(), checkpoint_type: type };
    if (stops) job.state = 'FINISHED';
    return ok({ 'request-id': triggerId });
  }
}

const CHECKPOINT_CONFIG = {
  interval: 10_000,
  externalization: { enabled: true, delete_on_cancellation: false },
};

function overviewOf(jid: string, { state, startMs }: Job): object {
  const tasks = { total: 1, [state === 'RUNNING' ? 'running' : 'finished']: 1 };
  const times = { 'start-time': startMs, 'last-modification': startMs, duration: Date.now() - startMs };
  return { jid, name: 'job', state, tasks, ...times };
}

function statisticsOf(id: string, { state, startMs, savepoint, restoredFrom }: Job): object {
  const completed = {
    id: 1,
    external_path: `s3://state/checkpoints/${id}/chk-1`,
    trigger_timestamp: state === 'RUNNING' ? Date.now() : startMs,
  };
  return { latest: { completed, savepoint, restored: restoredFrom && { external_path: restoredFrom } } };
}
