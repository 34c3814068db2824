import { expect, test } from 'vitest';
import { answered, launchTarget, observed, desired } from '../../../../test/support/lifecycle-fixtures.ts';
import { reconciling } from '../../../schema/conditions.ts';
import { summarize } from '../../../contracts/preview.ts';
import { foreseeJob } from './forecast.ts';

const upgrade = { wanted: launchTarget('new'), isChanged: true };
const checked = launchTarget('new', { blockedBy: reconciling('Preflight', 'Checking') });

test.each<[string, object, object?]>([
  ['no restart', { policy: { savepointEveryMs: 1 } }],
  ['savepoint, then restart', upgrade],
  ['savepoint, then restart', { ...upgrade, wanted: checked }],
  ['cancel, then restart', { ...upgrade, policy: { upgradeFrom: 'checkpoint' } }],
  ['cancel, then restart', upgrade, { report: answered({ tasksRunning: false }) }],
  ['cancel, then restart with empty state', { policy: { restart: { id: '1', from: 'Empty' } } }],
  ['savepoint; no restart', { policy: { savepointGeneration: 1 } }],
  ['savepoint, then suspend', { halt: 'suspend' }],
  ['cancel, then stop', { halt: 'job cancel', savepointDirectories: [] }],
  [
    'resume',
    {},
    {
      job: { state: 'Suspended', finalSavepoint: true, restorePoint: { type: 'Savepoint', path: 's3://a' } },
    },
  ],
])('%s: %j', (summary, wished, seen) => {
  expect(summarize(foreseeJob(observed(seen), desired(wished)))).toBe(summary);
});

test('an upgrade that would lose state is refused, and stops nothing', () => {
  expect(foreseeJob(observed(), desired({ ...upgrade, savepointDirectories: [] }))).toMatchObject({
    steps: [],
    blockedBy: { type: 'Stalled', reason: 'NoSavepointDirectory' },
  });
});
