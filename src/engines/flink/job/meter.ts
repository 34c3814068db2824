// Follows a job's checkpoints, for its health and its metrics. That costs one request in each poll while metrics
// are scraped or checkpoints are overdue, and otherwise one whenever they could have become so.
import type { KubeObject } from '../../../schema/object.ts';
import type { Sample } from '../../../runtime/telemetry/series.ts';
import type { Metrics } from '../../../runtime/telemetry/metrics.ts';
import { SampleCache } from '../../../runtime/telemetry/sample-cache.ts';
import type { Settings } from '../../../runtime/settings/settings.ts';
import type { JobStatus } from '../model/job-fields.ts';
import { parseFlinkDuration, propertyOf } from '../model/properties.ts';
import { SERIES } from '../model/series.ts';
import type { ClusterSpec } from '../model/spec.ts';
import type { CheckpointTally, ListedJob } from './answers.ts';
import { patienceMs, type CheckpointReading } from './checkpoint-lag.ts';
import { hasEnded, type JobView } from './observe.ts';
import type { FlinkRest } from './rest.ts';

type Answered = JobView & { type: 'answered' };

interface Source {
  flink: Pick<FlinkRest, 'checkpointTally' | 'checkpointIntervalMs' | 'failure'>;
  /** What the JobManager runs. */
  cluster?: Pick<ClusterSpec, 'flinkProperties'>;
  /** Status says that checkpoints are overdue. */
  isLagging?: boolean;
}

interface Checkpoints {
  /** The same for as long as one JobManager runs one job. */
  run: string;
  askedAt: number;
  /** Infinity if it takes none. */
  intervalMs?: number;
  /** Absent if Flink did not say. */
  tally?: { ageMs: number; durationMs: number; restores: number };
  /** What Flink said in this very pass. */
  fresh?: CheckpointTally;
  /** The earliest time at which checkpoints could be overdue. */
  dueAt?: number;
}

interface Reading {
  tasksRunning: boolean;
  checkpoints?: Checkpoints;
}

/** A timer may fire a little early, and must not cost a whole poll for that. */
const DUE_AFTER_POLLS = 0.9;

function stateOf({ state = 'Pending' }: JobStatus, reading: Reading | undefined): string {
  if (state !== 'Running') return state;
  if (!reading) return 'Unknown';
  return reading.tasksRunning ? 'Running' : 'Recovering';
}

function checkpointsFrom(
  run: string,
  job: ListedJob,
  fresh: CheckpointTally,
  intervalMs?: number,
): Checkpoints {
  const { newestMs, durationMs = 0, restores } = fresh;
  const askedAt = performance.now();
  const ageMs = Math.max(0, Date.now() - (newestMs ?? job.startMs));
  const leftMs = newestMs === undefined ? 0 : patienceMs(intervalMs ?? 0, durationMs) - ageMs;
  return { run, askedAt, intervalMs, fresh, tally: { ageMs, durationMs, restores }, dueAt: askedAt + leftMs };
}

async function readingOf(
  job: ListedJob,
  { fresh: tally, intervalMs }: Checkpoints,
  { flink, cluster = {}, isLagging }: Source,
): Promise<CheckpointReading | undefined> {
  if (!tally || intervalMs === undefined) return undefined;
  // Flink's answers leave this interval out.
  const backlogMs = parseFlinkDuration(
    propertyOf(cluster, 'execution.checkpointing.interval-during-backlog') ?? '',
  );
  const needsCause = isLagging && tally.failures && !tally.failure;
  return {
    tally,
    intervalMs: Math.max(intervalMs, backlogMs ?? 0),
    mayPause: backlogMs === 0,
    failure: needsCause ? await flink.failure(job.id).catch(() => undefined) : undefined,
  };
}

export class JobMeter {
  readonly #readings: SampleCache<Reading>;
  readonly #metrics: Pick<Metrics, 'isScraped'>;
  readonly #settings: Pick<Settings, 'pollSeconds'>;

  constructor(env: { metrics: Pick<Metrics, 'isScraped'>; settings: Pick<Settings, 'pollSeconds'> }) {
    this.#readings = new SampleCache(env.settings);
    this.#metrics = env.metrics;
    this.#settings = env.settings;
  }

  /** Returns the view with what has just been read of the job's checkpoints. It never fails. */
  async read(
    object: KubeObject,
    view: JobView,
    flink: Source['flink'] | undefined,
    context: Omit<Source, 'flink'> = {},
  ): Promise<JobView> {
    if (view.type !== 'answered' || !flink) {
      this.#readings.note(object, undefined);
      return view;
    }
    const source = { ...context, flink };
    const job = view.job && !hasEnded(view.job) ? view.job : undefined;
    const checkpoints = job && (await this.#checkpointsOf(object, view, job, source));
    this.#readings.note(object, { tasksRunning: job?.tasksRunning ?? false, checkpoints });
    return { ...view, checkpoints: job && checkpoints && (await readingOf(job, checkpoints, source)) };
  }

  measure(object: KubeObject, job: JobStatus | undefined): Sample[] {
    if (!job) return [];
    const { namespace = '', name } = object.metadata;
    const labels = { kind: object.kind, namespace, name };
    const reading = this.#readings.of(object);
    const samples: Sample[] = [
      [SERIES.state, { ...labels, state: stateOf(job, reading) }, 1],
      [SERIES.restarts, labels, job.restartCount ?? 0],
    ];
    const { tally, intervalMs = Infinity } = reading?.checkpoints ?? {};
    if (job.state !== 'Running' || !tally || intervalMs === Infinity) return samples;
    return [
      ...samples,
      [SERIES.restores, labels, tally.restores],
      [SERIES.checkpointAge, labels, tally.ageMs / 1000],
      [SERIES.checkpointDuration, labels, tally.durationMs / 1000],
      [SERIES.checkpointInterval, labels, intervalMs / 1000],
    ];
  }

  forget(key: string): void {
    this.#readings.forget(key);
  }

  async #checkpointsOf(
    object: KubeObject,
    view: Answered,
    job: ListedJob,
    source: Source,
  ): Promise<Checkpoints> {
    const run = `${job.id}@${job.startMs}`;
    const { tally, intervalMs } = view.snapshots ?? {};
    if (tally) return checkpointsFrom(run, job, tally, intervalMs);
    const earlier = this.#readings.of(object)?.checkpoints;
    const last = earlier?.run === run ? earlier : { run, askedAt: -Infinity };
    const askedAt = performance.now();
    if (askedAt - last.askedAt < this.#settings.pollSeconds * 1000 * DUE_AFTER_POLLS)
      return { ...last, fresh: undefined };
    // Until a job runs, Flink may say that it takes no checkpoints, and that answer would be kept.
    const isTooEarly = last.intervalMs === undefined && job.state !== 'RUNNING';
    const isNeeded = this.#metrics.isScraped || source.isLagging || askedAt >= (last.dueAt ?? -Infinity);
    if (!isNeeded || isTooEarly) return { ...last, tally: undefined, fresh: undefined };
    let { intervalMs: known } = last;
    try {
      known ??= await source.flink.checkpointIntervalMs(job.id);
      if (known === Infinity) return { run, askedAt, intervalMs: known, fresh: { restores: 0 } };
      return checkpointsFrom(run, job, await source.flink.checkpointTally(job.id), known);
    } catch {
      return { run, askedAt, intervalMs: known };
    }
  }
}
