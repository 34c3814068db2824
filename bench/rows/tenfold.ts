import { median, type Figure, type Row } from '../row.ts';
import { settle, type Startup } from '../settled.ts';

type Size = Pick<Startup, 'seconds' | 'loadedMib' | 'idleMib'>;

const addedMib = ({ loadedMib, idleMib }: Size): number => loadedMib - idleMib;

export function growthOf(samples: Record<'few' | 'many', Size>[]): Figure[] {
  return [
    { name: 'time', value: median(samples, ({ many }) => many.seconds), unit: 's' },
    {
      name: 'time, over start-up',
      value: median(samples, ({ few, many }) => many.seconds / few.seconds),
      unit: '×',
      atMost: 12,
    },
    { name: 'memory', value: median(samples, ({ many }) => many.loadedMib), unit: 'MiB' },
    {
      name: 'added memory, over start-up',
      value: median(samples, ({ few, many }) => addedMib(many) / addedMib(few)),
      unit: '×',
      atMost: 10,
    },
  ];
}

/** Start-up again, with ten times the clusters and a Lease. An operator that loses it exits, and fails the row. */
export const tenfold: Row<Record<'few' | 'many', Startup>> = {
  name: 'Tenfold clusters',
  async measure(run) {
    const few = (await run.settled()).startup;
    const settled = await settle(10 * run.clusters, ['--leader-elect']);
    await settled.stop();
    return { few, many: settled.startup };
  },
  summarize: (samples) => [
    ...growthOf(samples),
    {
      name: 'operator CPU, over start-up',
      value: median(samples, ({ few, many }) => many.cpuSeconds / few.cpuSeconds),
      unit: '×',
    },
    {
      name: 'API server CPU, over start-up',
      value: median(samples, ({ few, many }) => many.serverCpuSeconds / few.serverCpuSeconds),
      unit: '×',
    },
  ],
};
