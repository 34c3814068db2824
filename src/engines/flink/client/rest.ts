// The calls that Spillway makes to Flink's REST API.
import { randomBytes } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { Readable } from 'node:stream';
import { FACTS_PROPERTY, type RunFacts } from '../../../guard/protocol.ts';
import type { ServicePort, ServiceRoute } from '../../../kube/service-route.ts';
import type { HttpRequest } from '../../../kube/transport.ts';
import { isRecord } from '../../../schema/object.ts';
import { stopReasonOf } from '../lifecycle/record.ts';
import type { CheckpointStats, ListedJob, Snapshots, TriggerResult } from '../lifecycle/report.ts';
import type { SavepointState } from '../model/job-state.ts';
import { isAtLeast, type FlinkVersion } from '../model/version.ts';
import {
  at,
  malformed,
  MalformedResponse,
  readCheckpointStats,
  readInterval,
  readJob,
  readSnapshot,
  requestIdIn,
  type Json,
} from './rest-types.ts';
import { rootCause } from './root-cause.ts';

const CONFIG_PATH = '/jobmanager/config';
const answersWithList = (path: string): boolean => path === CONFIG_PATH || path.includes('/metrics');
const TIMEOUT_MS = 10_000;
/** For calls that the next poll can repeat, and that must not hold up a pass. */
const BRIEF_TIMEOUT_MS = 3000;
/** Running a jar lasts as long as main(). Repeating the call is harmless, as Flink takes each job id once. */
const RUN_TIMEOUT_MS = 120_000;

/** Flink understood the request, and declined it. */
export class FlinkRefusal extends Error {
  readonly code: number;
  /** The job's own code or class is at fault, whatever the code says. */
  readonly blamesProgram: boolean;

  constructor(code: number, cause: string, blamesProgram: boolean) {
    super(cause);
    this.code = code;
    this.blamesProgram = blamesProgram;
  }
}

/** The operator, or whoever asks, is not let through to Flink. */
export class AccessRefusal extends Error {}

/** The error for an answer that did not come from Flink, such as a proxy's. */
function nonFlinkError(statusCode: number, reply: unknown): Error {
  if (statusCode === 403)
    return new AccessRefusal('Spillway may not use services/proxy or pods/proxy; grant it that');
  const message = `the answer was HTTP ${statusCode}, and not from Flink`;
  if (statusCode === 401) return new AccessRefusal(message);
  // A proxy, such as the API server's, says in its own way that nothing listens there yet.
  if (at(reply, 'kind') !== 'Status')
    return statusCode < 500 ? new MalformedResponse(message) : new Error(message);
  return /malformed (HTTP|MIME)/.test(String(at(reply, 'message')))
    ? new MalformedResponse('its answer is not HTTP')
    : new Error(`the API server cannot reach its port (HTTP ${statusCode})`);
}

export class FlinkRest {
  readonly #route: ServiceRoute;
  readonly #service: ServicePort;
  readonly #version: FlinkVersion;
  readonly #redact: (text: string) => string;
  readonly #causeIn: (trace: string) => string;

  constructor(
    route: ServiceRoute,
    service: ServicePort,
    version: FlinkVersion,
    redact: (text: string) => string,
  ) {
    this.#redact = redact;
    this.#causeIn = (trace) => rootCause(redact(trace));
    this.#route = route;
    this.#service = service;
    this.#version = version;
  }

  /** Fails unless the dispatcher answers. The answer is short however many jobs there are. */
  async probe(): Promise<void> {
    const { taskmanagers } = await this.#call('GET', '/overview');
    if (typeof taskmanagers !== 'number') throw malformed('the cluster');
  }

  async build(): Promise<{ version: string; revision: string }> {
    const config = await this.#call('GET', '/config', undefined, BRIEF_TIMEOUT_MS);
    const { 'flink-version': version, 'flink-revision': revision } = config;
    if (typeof version !== 'string' || typeof revision !== 'string') throw malformed('its version');
    return { version: version.slice(0, 100), revision: revision.slice(0, 100) };
  }

  /** Ended jobs included. */
  async jobs(): Promise<ListedJob[]> {
    const { jobs } = await this.#call('GET', '/jobs/overview');
    if (!Array.isArray(jobs)) throw malformed('jobs');
    return jobs.map(readJob).map((job) => ({ ...job, name: this.#redact(job.name) }));
  }

  /** Returns the request's id. From Flink 1.15 that is the id given, and repeating the call is harmless. */
  async takeSavepoint(savepoint: SavepointState): Promise<string> {
    const { jobID, triggerID, directory, formatType, drain = false } = savepoint;
    const recent = isAtLeast(this.#version, 1, 15) && { triggerId: triggerID, formatType };
    const stops = stopReasonOf(savepoint) !== undefined;
    // Draining would fire every timer, which a job that is to resume must not do.
    const [verb, body] =
      stops && isAtLeast(this.#version, 1, 9)
        ? ['stop', { targetDirectory: directory, drain }]
        : ['savepoints', { 'target-directory': directory, 'cancel-job': stops }];
    return requestIdIn(await this.#call('POST', `/jobs/${jobID}/${verb}`, { ...body, ...recent }));
  }

  async dispose(location: string): Promise<string> {
    return requestIdIn(await this.#call('POST', '/savepoint-disposal', { 'savepoint-path': location }));
  }

  /** A failed disposal counts as running until Flink forgets it, which spaces the retries. */
  async disposal(id: string): Promise<'done' | 'running' | 'unknown'> {
    const reply = await this.#unless([404], this.#call('GET', `/savepoint-disposal/${id}`));
    if (!reply) return 'unknown';
    if (at(reply, 'status', 'id') !== 'COMPLETED') return 'running';
    const trace = at(reply, 'operation', 'failure-cause', 'stack-trace');
    return typeof trace !== 'string' || trace.includes('FileNotFoundException') ? 'done' : 'running';
  }

  /** Returns the jar's id. The file is streamed, since a jar may be larger than the operator's memory. */
  async upload(file: string, name: string, timeoutMs: number): Promise<string> {
    const boundary = randomBytes(16).toString('hex');
    async function* parts(): AsyncGenerator<Buffer> {
      const disposition = `Content-Disposition: form-data; name="jarfile"; filename="${name}"`;
      yield Buffer.from(`--${boundary}\r\n${disposition}\r\nContent-Type: application/java-archive\r\n\r\n`);
      yield* createReadStream(file);
      yield Buffer.from(`\r\n--${boundary}--\r\n`);
    }
    const { filename } = await this.#send({
      method: 'POST',
      path: '/jars/upload',
      headers: { 'content-type': `multipart/form-data; boundary=${boundary}` },
      body: Readable.from(parts(), { objectMode: false }),
      timeoutMs,
    });
    if (typeof filename !== 'string') throw malformed('the jar');
    return filename.split('/').at(-1) ?? '';
  }

  async jars(): Promise<string[]> {
    const { files } = await this.#call('GET', '/jars');
    if (!Array.isArray(files)) throw malformed('jars');
    return files.map((file) => String(at(file, 'id')));
  }

  async run(jarId: string, request: Json): Promise<void> {
    await this.#call('POST', `/jars/${encodeURIComponent(jarId)}/run`, request, RUN_TIMEOUT_MS);
  }

  async removeJar(jarId: string): Promise<void> {
    await this.#unless([400, 404], this.#call('DELETE', `/jars/${encodeURIComponent(jarId)}`));
  }

  /** From Flink 1.17. Repeating the call with one id is harmless. */
  async triggerCheckpoint(
    jobId: string,
    triggerId: string,
    checkpointType: 'FULL' | 'CONFIGURED',
  ): Promise<undefined> {
    await this.#call('POST', `/jobs/${jobId}/checkpoints`, { triggerId, checkpointType });
  }

  /** The `location` of a checkpoint that is done is its number. */
  checkpointTrigger(jobId: string, triggerId: string): Promise<TriggerResult> {
    return this.#outcome(`/jobs/${jobId}/checkpoints/${triggerId}`);
  }

  /** Undefined if Flink has forgotten the checkpoint, or kept it in memory. */
  async checkpointPath(jobId: string, id: string): Promise<string | undefined> {
    const reply = await this.#unless([404], this.#call('GET', `/jobs/${jobId}/checkpoints/details/${id}`));
    const path = reply?.external_path;
    return typeof path === 'string' && !path.startsWith('<') ? path : undefined;
  }

  trigger({ jobID, triggerID }: SavepointState): Promise<TriggerResult> {
    return this.#outcome(`/jobs/${jobID}/savepoints/${triggerID}`);
  }

  async #outcome(path: string): Promise<TriggerResult> {
    const reply = await this.#unless([404], this.#call('GET', path));
    if (!reply) return { type: 'unknown' };
    if (at(reply, 'status', 'id') === 'IN_PROGRESS') return { type: 'running' };
    const location = at(reply, 'operation', 'location');
    if (typeof location === 'string') return { type: 'done', location };
    const checkpointId = at(reply, 'operation', 'checkpointId');
    if (typeof checkpointId === 'number') return { type: 'done', location: String(checkpointId) };
    const trace = ['failure-cause', 'failureCause']
      .map((key) => at(reply, 'operation', key, 'stack-trace'))
      .find(Boolean);
    if (typeof trace !== 'string') throw malformed('the savepoint');
    return { type: 'failed', cause: this.#causeIn(trace) };
  }

  async cancel(jobId: string): Promise<void> {
    await this.#unless([404, 409], this.#call('PATCH', `/jobs/${jobId}?mode=cancel`));
  }

  async snapshots(jobId: string): Promise<Snapshots> {
    // 404 is Flink's answer for a job that has no checkpointing, or that failed before it had any.
    const statistics = await this.#unless([404], this.#call('GET', `/jobs/${jobId}/checkpoints`));
    if (!statistics) return { keptOnFailure: false, keptOnCancel: false };
    const { latest } = statistics;
    if (!isRecord(latest)) throw malformed('checkpoints');
    const config = await this.#unless([404], this.#call('GET', `/jobs/${jobId}/checkpoints/config`));
    const keptOnFailure = at(config, 'externalization', 'enabled') === true;
    const savepoint = readSnapshot(latest.savepoint);
    const restored = at(latest, 'restored', 'external_path');
    return {
      restored: typeof restored === 'string' && !restored.startsWith('<') ? restored : undefined,
      isPeriodic: config && readInterval(config) < Infinity,
      intervalMs: config && readInterval(config),
      stats: readCheckpointStats(statistics, this.#causeIn),
      checkpoint: readSnapshot(latest.completed),
      savepoint: savepoint && {
        ...savepoint,
        stoppedJob: at(latest.savepoint, 'checkpoint_type') === 'SYNC_SAVEPOINT',
      },
      isUnaligned: at(config, 'unaligned_checkpoints') === true,
      isAtLeastOnce: at(config, 'mode') === 'at_least_once',
      keptOnFailure,
      keptOnCancel: keptOnFailure && at(config, 'externalization', 'delete_on_cancellation') === false,
    };
  }

  async checkpointStats(jobId: string): Promise<CheckpointStats> {
    const statistics = await this.#call('GET', `/jobs/${jobId}/checkpoints`, undefined, BRIEF_TIMEOUT_MS);
    return readCheckpointStats(statistics, this.#causeIn);
  }

  async checkpointIntervalMs(jobId: string): Promise<number> {
    const call = this.#call('GET', `/jobs/${jobId}/checkpoints/config`, undefined, BRIEF_TIMEOUT_MS);
    return readInterval((await this.#unless([404], call)) ?? {});
  }

  /** Undefined until Flink has gathered the job's metrics, which the first call makes it do. */
  async restarts(jobId: string): Promise<number | undefined> {
    const { entries } = await this.#call('GET', `/jobs/${jobId}/metrics?get=numRestarts`);
    const count = Number(at([entries].flat()[0], 'value'));
    return Number.isSafeInteger(count) ? count : undefined;
  }

  /** What the guard passed to this JobManager as it started. */
  async runFacts(): Promise<RunFacts | undefined> {
    const { entries } = await this.#call('GET', CONFIG_PATH);
    const entry: unknown = [entries].flat().find((each) => at(each, 'key') === FACTS_PROPERTY);
    try {
      return JSON.parse(Buffer.from(String(at(entry, 'value')), 'base64url').toString()) as RunFacts;
    } catch {
      return undefined;
    }
  }

  /** The newest failure, if Flink remembers one. */
  async failure(jobId: string): Promise<string | undefined> {
    const reply = await this.#unless([404], this.#call('GET', `/jobs/${jobId}/exceptions?maxExceptions=1`));
    const trace =
      at(reply, 'root-exception') ??
      [at(reply, 'exceptionHistory', 'entries')].flat().map((entry) => at(entry, 'stacktrace'))[0];
    return typeof trace === 'string' ? this.#causeIn(trace) : undefined;
  }

  async #unless(codes: number[], call: Promise<Json>): Promise<Json | undefined> {
    try {
      return await call;
    } catch (error) {
      if (error instanceof FlinkRefusal && codes.includes(error.code)) return undefined;
      throw error;
    }
  }

  #call(method: HttpRequest['method'], path: string, body?: Json, timeoutMs = TIMEOUT_MS): Promise<Json> {
    const content = (method === 'POST' || method === 'PATCH') && {
      body: JSON.stringify(body ?? {}),
      headers: { 'content-type': 'application/json' },
    };
    return this.#send({ method, path, timeoutMs, ...content });
  }

  async #send(request: Omit<HttpRequest, 'signal'>): Promise<Json> {
    const { statusCode, text } = await this.#route(this.#service, request);
    let reply: unknown;
    try {
      reply = JSON.parse(text);
    } catch {
      // The answer is not Flink's, so only its status code can be reported.
    }
    if (statusCode < 300 && isRecord(reply)) return reply;
    if (statusCode < 300 && Array.isArray(reply) && answersWithList(request.path)) return { entries: reply };
    // Only Flink's own 404 means "unknown". The API server's proxy has one too, for a missing Service.
    const errors = at(reply, 'errors');
    if (Array.isArray(errors)) {
      const trace = errors.join('\n');
      throw new FlinkRefusal(statusCode, this.#causeIn(trace), trace.includes('ProgramInvocationException'));
    }
    throw nonFlinkError(statusCode, reply);
  }
}
