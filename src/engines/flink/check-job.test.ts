import { expect, test } from 'vitest';
import { checkJobOutcome } from './check-job.ts';

const CREATED = '2030-01-01T00:00:00Z';

test.each([
  [19, undefined],
  [20, 'PreflightFailed'],
])('a check whose claim has not arrived after %i s gives %s', (seconds, reason) => {
  const pod: any = {
    metadata: { name: 'check', creationTimestamp: CREATED },
    status: { conditions: [{ type: 'PodScheduled', status: 'False', message: 'no claim "data"' }] },
  };
  const now = Date.parse(CREATED) + seconds * 1000;
  const outcome: any = checkJobOutcome({ id: 'id', pod, containers: ['flink'] }, [], 'Not yet', now);
  expect(outcome?.reason).toBe(reason);
});
