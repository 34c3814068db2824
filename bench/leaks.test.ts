import { expect, test } from 'vitest';
import { leaksIn, type ResourceUse } from './leaks.ts';

const lap: ResourceUse = {
  residentMib: 150,
  heapMib: 40,
  sockets: 50,
  series: ['spillway_leader'],
  cpuSeconds: 1,
};
const endingIn = (change: Partial<ResourceUse>) =>
  leaksIn([{ ...lap, heapMib: 20 }, lap, { ...lap, ...change }]);

test('warming up, and a new status code, are no leaks', () => {
  expect(endingIn({ series: [...lap.series, 'spillway_api_requests_total{code="429"}'] })).toEqual([]);
});

test.each([
  [{ heapMib: 45 }, 'heapMib grew'],
  [{ residentMib: 180 }, 'residentMib grew'],
  [{ sockets: 61 }, 'sockets grew'],
  [{ series: [...lap.series, 'spillway_job_up{name="gone"}'] }, 'name="gone"'],
])('%o is a leak', (change, message) => {
  expect(endingIn(change)).toEqual([expect.stringContaining(message)]);
});
