import { median, type Row } from '../row.ts';
import type { Startup } from '../settled.ts';

/** The operator's resident set, with no forced collection. */
export const memory: Row<Pick<Startup, 'idleMib' | 'loadedMib' | 'peakMib'>> = {
  name: 'Memory',
  async measure(run) {
    const { idleMib, loadedMib, peakMib } = (await run.settled()).startup;
    return { idleMib, loadedMib, peakMib };
  },
  summarize: (samples) => [
    { name: 'idle', value: median(samples, (sample) => sample.idleMib), unit: 'MiB', atMost: 100 },
    { name: 'loaded', value: median(samples, (sample) => sample.loadedMib), unit: 'MiB', atMost: 200 },
    { name: 'peak', value: median(samples, (sample) => sample.peakMib), unit: 'MiB' },
  ],
};
