import { measureFloor, type Floor } from '../floor.ts';
import { median, type Row } from '../row.ts';
import type { Startup } from '../settled.ts';

/** From the operator's start until every session cluster has its children and its status. */
export const startup: Row<Startup & { floor: Floor }> = {
  name: 'Start-up',
  async measure(run) {
    // First, so that its API server has gone before the operator's starts.
    const floor = await measureFloor(run.clusters);
    return { ...(await run.settled()).startup, floor };
  },
  summarize(samples) {
    const floor = Math.min(...samples.map((sample) => sample.floor.seconds));
    const seconds = median(samples, (sample) => sample.seconds);
    return [
      { name: 'operator', value: seconds, unit: 's' },
      { name: 'floor', value: floor, unit: 's' },
      { name: 'operator over floor', value: seconds / floor, unit: '×', atMost: 1.25 },
      { name: 'writes', value: median(samples, (sample) => sample.writes), unit: '' },
      { name: 'writes, floor', value: median(samples, (sample) => sample.floor.writes), unit: '' },
      { name: 'operator CPU', value: median(samples, (sample) => sample.cpuSeconds), unit: 's' },
      { name: 'API server CPU', value: median(samples, (sample) => sample.serverCpuSeconds), unit: 's' },
      {
        name: 'API server CPU, floor',
        value: median(samples, (sample) => sample.floor.serverCpuSeconds),
        unit: 's',
      },
    ];
  },
};
