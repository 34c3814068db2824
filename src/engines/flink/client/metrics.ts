// Follows a job's checkpoints, for its health and its metrics. That costs one request in each poll while metrics
// are scraped or checkpoints are overdue, and otherwise one whenever they could have become so.
import type { Settings } from '../../../runtime/settings/settings.ts';
import type { Metrics } from '../../../runtime/telemetry/metrics.ts';
import { SampleCache } from '../../../runtime/telemetry/sample-cache.ts';
import type { Sample } from '../../../runtime/telemetry/series.ts';
import { kindLabelOf } from '../../../schema/group-kind.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { checkpointGraceMs } from '../lifecycle/checkpoint-lag.ts';
import {
  hasEnded,
  type CheckpointObservation,
  type CheckpointStats,
  type JobManagerReport,
  type ListedJob,
} from '../lifecycle/report.ts';
import type { ClusterModel } from '../model/cluster.ts';
import type { JobState } from '../model/job-state.ts';
import { knownPropertyOf, parseFlinkDuration } from '../model/properties.ts';
import { SERIES } from '../model/series.ts';
import type { FlinkRest } from './rest.ts';

type Answered = JobManagerReport & { type: 'answered' };

interface Source {
  flink: Pick<FlinkRest, 'checkpointStats' | 'checkpointIntervalMs' | 'failure'>;
  /** What the JobManager runs. */
  cluster?: ClusterModel;
  /** Status says that checkpoints are overdue. */
  isLagging?: boolean;
}

interface Checkpoints {
  /** The same for as long as one JobManager runs one job. */
  run: string;
  askedAt: number;
  /** Infinity if the job takes no checkpoints. */
  intervalMs?: number;
  /** Absent if Flink did not say. */
  stats?: { ageMs: number; durationMs: number; restores: number };
  /** What Flink said in this very pass. */
  fresh?: CheckpointStats;
  /** The earliest time at which checkpoints could be overdue. */
  dueAt?: number;
}

interface JobSample {
  tasksRunning: boolean;
  checkpoints?: Checkpoints;
}

/** A timer may fire a little early, and must not cost a whole poll for that. */
const DUE_AFTER_POLLS = 0.9;

function stateOf({ state = 'Pending' }: JobState, sample: JobSample | undefined): string {
  if (state !== 'Running') return state;
  if (!sample) return 'Unknown';
  return sample.tasksRunning ? 'Running' : 'Recovering';
}

function checkpointsFrom(
  run: string,
  job: ListedJob,
  fresh: CheckpointStats,
  intervalMs?: number,
): Checkpoints {
  const { newestMs, durationMs = 0, restores } = fresh;
  const askedAt = performance.now();
  const ageMs = Math.max(0, Date.now() - (newestMs ?? job.startMs));
  const leftMs = newestMs === undefined ? 0 : checkpointGraceMs(intervalMs ?? 0, durationMs) - ageMs;
  return { run, askedAt, intervalMs, fresh, stats: { ageMs, durationMs, restores }, dueAt: askedAt + leftMs };
}

async function observeCheckpoints(
  job: ListedJob,
  { fresh: stats, intervalMs }: Checkpoints,
  { flink, cluster, isLagging }: Source,
): Promise<CheckpointObservation | undefined> {
  if (!stats || intervalMs === undefined) return undefined;
  // Flink's answers leave this interval out.
  const backlogMs = parseFlinkDuration(
    knownPropertyOf(cluster, 'execution.checkpointing.interval-during-backlog') ?? '',
  );
  const needsCause = isLagging && stats.failures && !stats.failure;
  return {
    stats,
    intervalMs: Math.max(intervalMs, backlogMs ?? 0),
    mayPause: backlogMs === 0,
    failure: needsCause ? await flink.failure(job.id).catch(() => undefined) : undefined,
  };
}

export class JobMetrics {
  readonly #readings: SampleCache<JobSample>;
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
    report: JobManagerReport,
    flink: Source['flink'] | undefined,
    context: Omit<Source, 'flink'> = {},
  ): Promise<JobManagerReport> {
    if (report.type !== 'answered' || !flink) {
      this.#readings.note(object, undefined);
      return report;
    }
    const source = { ...context, flink };
    const job = report.job && !hasEnded(report.job) ? report.job : undefined;
    const checkpoints = job && (await this.#checkpointsOf(object, report, job, source));
    this.#readings.note(object, { tasksRunning: job?.tasksRunning ?? false, checkpoints });
    return {
      ...report,
      checkpoints: job && checkpoints && (await observeCheckpoints(job, checkpoints, source)),
    };
  }

  measure(object: KubeObject, job: JobState | undefined): Sample[] {
    if (!job) return [];
    const { namespace = '', name } = object.metadata;
    const labels = { kind: kindLabelOf(object), namespace, name };
    const sample = this.#readings.of(object);
    const samples: Sample[] = [
      [SERIES.state, { ...labels, state: stateOf(job, sample) }, 1],
      [SERIES.restarts, labels, job.restartCount ?? 0],
    ];
    const { stats, intervalMs = Infinity } = sample?.checkpoints ?? {};
    if (job.state !== 'Running' || !stats || intervalMs === Infinity) return samples;
    return [
      ...samples,
      [SERIES.restores, labels, stats.restores],
      [SERIES.checkpointAge, labels, stats.ageMs / 1000],
      [SERIES.checkpointDuration, labels, stats.durationMs / 1000],
      [SERIES.checkpointInterval, labels, intervalMs / 1000],
    ];
  }

  forget(key: string): void {
    this.#readings.forget(key);
  }

  async #checkpointsOf(
    object: KubeObject,
    report: Answered,
    job: ListedJob,
    source: Source,
  ): Promise<Checkpoints> {
    const run = `${job.id}@${job.startMs}`;
    const { stats, intervalMs } = report.snapshots ?? {};
    if (stats) return checkpointsFrom(run, job, stats, intervalMs);
    const earlier = this.#readings.of(object)?.checkpoints;
    const last = earlier?.run === run ? earlier : { run, askedAt: -Infinity };
    const askedAt = performance.now();
    if (askedAt - last.askedAt < this.#settings.pollSeconds * 1000 * DUE_AFTER_POLLS)
      return { ...last, fresh: undefined };
    // Until a job runs, Flink may say that it takes no checkpoints, and that answer would be kept.
    const isTooEarly = last.intervalMs === undefined && job.state !== 'RUNNING';
    const isNeeded = this.#metrics.isScraped || source.isLagging || askedAt >= (last.dueAt ?? -Infinity);
    if (!isNeeded || isTooEarly) return { ...last, stats: undefined, fresh: undefined };
    let { intervalMs: known } = last;
    try {
      known ??= await source.flink.checkpointIntervalMs(job.id);
      if (known === Infinity) return { run, askedAt, intervalMs: known, fresh: { restores: 0 } };
      return checkpointsFrom(run, job, await source.flink.checkpointStats(job.id), known);
    } catch {
      return { run, askedAt, intervalMs: known };
    }
  }
}
