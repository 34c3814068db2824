// A job's metrics. Status and the pass's own view give its state; checkpoints cost one request in each poll.
import type { KubeObject } from '../../../api/object.ts';
import type { Sample } from '../../../api/series.ts';
import type { Metrics } from '../../../runtime/metrics.ts';
import { Readings } from '../../../runtime/readings.ts';
import type { Settings } from '../../../runtime/settings.ts';
import type { JobStatus } from '../model/job-fields.ts';
import { SERIES } from '../model/series.ts';
import type { CheckpointTally, ListedJob } from './answers.ts';
import { hasEnded, type JobView } from './observe.ts';
import type { FlinkRest } from './rest.ts';

type Flink = Pick<FlinkRest, 'checkpointTally' | 'checkpointIntervalMs'>;

interface Checkpoints {
  /** The same for as long as one JobManager runs one job. */
  run: string;
  askedAt: number;
  /** Infinity if it takes none. */
  intervalMs?: number;
  /** Absent if Flink did not say. */
  tally?: { ageMs: number; durationMs: number; restores: number };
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

function tallyOf(
  job: ListedJob,
  { newestMs = job.startMs, durationMs = 0, restores }: CheckpointTally,
): Checkpoints['tally'] {
  return { ageMs: Math.max(0, Date.now() - newestMs), durationMs, restores };
}

export class JobMeter {
  readonly #readings: Readings<Reading>;
  readonly #metrics: Pick<Metrics, 'isScraped'>;
  readonly #settings: Pick<Settings, 'pollSeconds'>;

  constructor(env: { metrics: Pick<Metrics, 'isScraped'>; settings: Pick<Settings, 'pollSeconds'> }) {
    this.#readings = new Readings(env.settings);
    this.#metrics = env.metrics;
    this.#settings = env.settings;
  }

  /** It never fails: no job is the worse for its metrics. */
  async read(object: KubeObject, view: JobView, flink: Flink | undefined): Promise<void> {
    this.#readings.note(
      object,
      view.type === 'answered' && flink ? await this.#readingOf(object, view, flink) : undefined,
    );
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

  async #readingOf(
    object: KubeObject,
    { job, snapshots }: JobView & { type: 'answered' },
    flink: Flink,
  ): Promise<Reading> {
    if (!job || hasEnded(job)) return { tasksRunning: false };
    const run = `${job.id}@${job.startMs}`;
    const earlier = this.#readings.of(object)?.checkpoints;
    const last = earlier?.run === run ? earlier : undefined;
    const checkpoints = snapshots?.tally
      ? {
          run,
          askedAt: performance.now(),
          intervalMs: snapshots.intervalMs,
          tally: tallyOf(job, snapshots.tally),
        }
      : await this.#ask(job, flink, last ?? { run, askedAt: -Infinity });
    return { tasksRunning: job.tasksRunning, checkpoints };
  }

  async #ask(job: ListedJob, flink: Flink, last: Checkpoints): Promise<Checkpoints> {
    const askedAt = performance.now();
    if (askedAt - last.askedAt < this.#settings.pollSeconds * 1000 * DUE_AFTER_POLLS) return last;
    // Until a job runs, Flink may say that it takes no checkpoints, and that answer would be kept.
    const isTooEarly = last.intervalMs === undefined && job.state !== 'RUNNING';
    if (!this.#metrics.isScraped || isTooEarly) return { ...last, tally: undefined };
    let { intervalMs } = last;
    try {
      intervalMs ??= await flink.checkpointIntervalMs(job.id);
      const tally = intervalMs === Infinity ? undefined : tallyOf(job, await flink.checkpointTally(job.id));
      return { run: last.run, askedAt, intervalMs, tally };
    } catch {
      return { run: last.run, askedAt, intervalMs };
    }
  }
}
