import { withFleet } from '../fleet-rig.ts';
import { median, type Row } from '../row.ts';
import { withSettledHub, type HubStartup } from '../settled-hub.ts';
import { addedMib } from './tenfold.ts';

const startupWith = (count: number): Promise<HubStartup> =>
  withFleet((fleet) =>
    withSettledHub(fleet, count, ['--leader-elect'], ({ startup }) => Promise.resolve(startup)),
  );

/** A hub's start-up with a Lease, and then with ten times the templates. One that loses it exits, and fails the row. */
export const hubTenfold: Row<Record<'few' | 'many', HubStartup>> = {
  name: 'Tenfold templates',
  measure: async ({ clusters }) => ({
    few: await startupWith(clusters),
    many: await startupWith(10 * clusters),
  }),
  summarize: (samples) => [
    { name: 'time', value: median(samples, ({ many }) => many.seconds), unit: 's' },
    {
      name: 'time, over start-up',
      value: median(samples, ({ few, many }) => many.seconds / few.seconds),
      unit: '×',
      atMost: 12,
    },
    {
      name: 'writes for each template',
      value: median(samples, ({ many }) => many.writes),
      unit: '',
      atMost: 15,
    },
    { name: 'memory', value: median(samples, ({ many }) => many.loadedMib), unit: 'MiB' },
    {
      name: 'added memory, over start-up',
      value: median(samples, ({ few, many }) => addedMib(many) / addedMib(few)),
      unit: '×',
      atMost: 10,
    },
  ],
};
