import { median, type Row } from '../row.ts';
import { settledWrites, untilIdle } from '../settled.ts';
import { processUsage, serverUsage } from '../usage.ts';

/** A new operator over settled clusters, until it is ready and has looked at every one. */
export const restart: Row<{ seconds: number; writes: number; residentMib: number }> = {
  name: 'Restart',
  async measure(run) {
    const settled = await run.settled();
    const before = await serverUsage(settled.rig.client);
    const { operator, startedAt } = await settled.relaunch();
    await untilIdle(operator);
    const seconds = (performance.now() - startedAt) / 1000;
    const writes = (await settledWrites(settled.rig)) - before.writes;
    return { seconds, writes, residentMib: processUsage(operator.pid).residentMib };
  },
  summarize: (samples) => [
    { name: 'ready and idle', value: median(samples, (sample) => sample.seconds), unit: 's', atMost: 5 },
    { name: 'writes', value: Math.max(...samples.map((sample) => sample.writes)), unit: '', atMost: 0 },
    { name: 'memory', value: median(samples, (sample) => sample.residentMib), unit: 'MiB', atMost: 200 },
  ],
};
