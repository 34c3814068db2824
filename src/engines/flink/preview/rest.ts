// Flink's REST API in a simulation. The job that runs now is read from the real Flink, once, if that answers,
// and is otherwise as its status says. No request but a GET is passed on: snapshots and cancels succeed here.
import { isRecord } from '../../../schema/object.ts';
import { NO_INTERVAL_MS } from '../../../guard/job-manager.ts';
import { FACTS_PROPERTY } from '../../../guard/protocol.ts';
import { messageOf } from '../../../kube/errors.ts';
import type { ServiceReply, ServiceRoute } from '../../../kube/service-route.ts';
import type { Simulation } from '../../../contracts/preview.ts';
import type { JobState } from '../model/job-state.ts';

/** Stands for the folder that Flink would name. */
export const NEW_SAVEPOINT = '(the new savepoint)';
/** Stands for the directory that the guard would choose for the new run's checkpoints. */
export const NEW_CHECKPOINTS = 'file:///new-checkpoints';

const REQUEST_ID = '0'.repeat(32);
const NOT_FOUND = { statusCode: 404, text: '{"errors":["Not found"]}' };
const ok = (body: unknown): ServiceReply => ({ statusCode: 200, text: JSON.stringify(body) });

function checkpointsIn({ origin }: JobState, now: number): object {
  const directory = origin?.witness?.directory;
  const completed = directory && { id: 1, external_path: `${directory}/chk-N`, trigger_timestamp: now };
  return { latest: { completed } };
}

function checkpointConfigIn({ checkpointing, checkpointSeconds = 60 }: JobState): object {
  return {
    interval: checkpointing === false ? NO_INTERVAL_MS : checkpointSeconds * 1000,
    externalization: { enabled: true, delete_on_cancellation: false },
  };
}

function guardFactsFor({ id: jobId, fromSavepoint: restoreFrom }: JobState): object[] {
  const facts = { run: 1, fencingMs: 0, submission: { jobId, restoreFrom, checkpoints: NEW_CHECKPOINTS } };
  return [{ key: FACTS_PROPERTY, value: Buffer.from(JSON.stringify(facts)).toString('base64url') }];
}

export class SimulatedFlink {
  /** Why the real Flink gave no answer about the running job, if it was asked. */
  lastError: string | undefined;
  readonly #simulation: Simulation<unknown>;
  readonly #job: () => JobState;
  readonly #firstJob: JobState;
  readonly #areTasksDown: boolean;
  readonly #real = new Map<string, Promise<ServiceReply | undefined>>();
  /** By job id, the state in which a request has ended that job. */
  readonly #ended = new Map<string, string>();
  /** By request id, each savepoint's location. */
  readonly #savepoints = new Map<string, string>();
  /** The paths at which the outcomes of checkpoints are asked for. */
  readonly #checkpoints = new Set<string>();
  #changes = 0;

  /** `job` gives the job's record as it is now. `areTasksDown` is what status says of the first job. */
  constructor(simulation: Simulation<unknown>, job: () => JobState, areTasksDown: boolean) {
    this.#simulation = simulation;
    this.#job = job;
    this.#firstJob = job();
    this.#areTasksDown = areTasksDown;
  }

  readonly route: ServiceRoute = async (service, request) => {
    const { method, path, body } = request;
    const job = this.#job();
    if (method !== 'GET') return this.#write(job.id ?? '', path, typeof body === 'string' ? body : '{}');
    const location = this.#savepoints.get(path.split('/savepoints/')[1] ?? '');
    if (location || path.startsWith('/savepoint-disposal'))
      return ok({ status: { id: 'COMPLETED' }, operation: { location } });
    if (this.#checkpoints.has(path))
      return ok({ status: { id: 'COMPLETED' }, operation: { checkpointId: 1 } });
    // A snapshot that is under way is not found, so the reconciler asks again, and that request succeeds.
    if (/\/(savepoints\/|checkpoints\/[0-9a-f]{32}$)/.test(path)) return NOT_FOUND;
    const isFirstJob = job.id === this.#firstJob.id && this.#firstJob.state === 'Running';
    const isEnded = path === '/jobs/overview' && this.#ended.has(job.id ?? '');
    return (isFirstJob && !isEnded && (await this.#askRealFlink(service, request))) || this.#read(job, path);
  };

  /** Whether a request has changed what Flink answers, since this was last called. */
  hasChanged(): boolean {
    const before = this.#changes;
    return before !== (this.#changes = this.#savepoints.size + this.#checkpoints.size + this.#ended.size);
  }

  #askRealFlink(...[service, request]: Parameters<ServiceRoute>): Promise<ServiceReply | undefined> {
    if (this.#simulation.isOffline || this.lastError) return Promise.resolve(undefined);
    const ask = async (): Promise<ServiceReply> => {
      const reply = await this.#simulation.environment.route(service, request);
      if (reply.statusCode < 300 || reply.text.startsWith('{"errors"')) return reply;
      throw new Error(
        reply.statusCode === 403
          ? 'you may not use services/proxy or pods/proxy'
          : `the answer was HTTP ${reply.statusCode}, and not from Flink`,
      );
    };
    const asking =
      this.#real.get(request.path) ??
      ask().catch((error: unknown) => void (this.lastError = messageOf(error)));
    this.#real.set(request.path, asking);
    return asking;
  }

  #read(job: JobState, path: string): ServiceReply {
    if (path === '/overview') return ok({ taskmanagers: 1 });
    if (path === '/jobs/overview') return ok({ jobs: this.#listed(job) });
    if (path === '/jobmanager/config') return ok(guardFactsFor(job));
    if (path.includes('/metrics')) return ok([]);
    if (path.endsWith('/checkpoints')) return ok(checkpointsIn(job, this.#simulation.now()));
    return path.endsWith('/checkpoints/config') ? ok(checkpointConfigIn(job)) : NOT_FOUND;
  }

  #listed({ id = '', name, state, startTime, submitterName }: JobState): object[] {
    const isSubmitted =
      !submitterName || this.#simulation.children().some(({ metadata }) => metadata.name === submitterName);
    if (state !== 'Running' && !(state === 'Deploying' && isSubmitted)) return [];
    const now = this.#simulation.now();
    const startMs = Date.parse(startTime ?? '') || now;
    const running = this.#areTasksDown && id === this.#firstJob.id ? 0 : 1;
    const times = { 'start-time': startMs, 'last-modification': startMs, duration: now - startMs };
    return [
      { jid: id, name, state: this.#ended.get(id) ?? 'RUNNING', tasks: { total: 1, running }, ...times },
    ];
  }

  #write(jobId: string, path: string, text: string): ServiceReply {
    const parsed: unknown = JSON.parse(text);
    const body = isRecord(parsed) ? parsed : {};
    const id = typeof body.triggerId === 'string' ? body.triggerId : REQUEST_ID;
    const directory = body.targetDirectory ?? body['target-directory'];
    if (typeof directory === 'string') this.#savepoints.set(id, `${directory}/${NEW_SAVEPOINT}`);
    if (path === `/jobs/${jobId}/checkpoints`) this.#checkpoints.add(`${path}/${id}`);
    if (path === `/jobs/${jobId}?mode=cancel`) this.#ended.set(jobId, 'CANCELED');
    if (path === '/savepoint-disposal')
      this.#simulation.record({
        detail: `Delete savepoint ${String(body['savepoint-path'])}, which is over the limit`,
      });
    return ok({ 'request-id': id });
  }
}
