// What a row of the benchmark's table is, and the statistics that rows share.
import type { Settled } from './settled.ts';

export interface Figure {
  name: string;
  value: number;
  unit: string;
  /** The target, if there is one. */
  atMost?: number;
}

/** One repetition of the whole benchmark. */
interface Run {
  clusters: number;
  /** An operator that has settled that many clusters. Rows share it, so each leaves it settled. */
  settled(): Promise<Settled>;
}

/** One kind of work: a sample from each run, then figures from all the samples. */
export interface Row<Sample = unknown> {
  name: string;
  measure(run: Run): Promise<Sample>;
  summarize(samples: Sample[]): Figure[];
}

/** By nearest rank, so it is always a value that was measured. */
export function percentile(values: number[], percent: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1] ?? NaN;
}

/** Of an even number, the higher of the middle two: every figure here is a cost. */
export function median<T>(samples: T[], read: (sample: T) => number): number {
  return samples.map(read).toSorted((a, b) => a - b)[Math.floor(samples.length / 2)] ?? NaN;
}
