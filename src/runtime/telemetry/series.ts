/** A metric about workloads. It keeps no state: every scrape works its samples out afresh. */
export interface Series {
  name: string;
  type: 'gauge' | 'counter';
  labelNames: string[];
  help: string;
}

/** Samples of one series with the same labels add up. */
export type Sample = [series: Series, labels: Record<string, string>, value: number];
