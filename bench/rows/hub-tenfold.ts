import { withFleet } from '../fleet-rig.ts';
import { median, type Row } from '../row.ts';
import { withSettledHub, type HubStartup } from '../settled-hub.ts';
import { growthOf } from './tenfold.ts';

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
    ...growthOf(samples),
    {
      name: 'writes for each template',
      value: median(samples, ({ many }) => many.writes),
      unit: '',
      atMost: 15,
    },
  ],
};
