// What a run starts from, however the one before it ended.
import { mkdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { formatVerdict } from '../../sandbox/counter/checker.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { conditionOf } from '../support/conditions.ts';
import { counterArgs, jobOf, setManualCheckpoints } from '../support/counter.ts';
import {
  filesIn,
  overrideIn,
  PATIENCE,
  placeCounter,
  useFleetTestbed,
  type FleetCounter,
} from '../support/failover.ts';
import { watchProcess } from '../support/processes.ts';

const testbed = useFleetTestbed(['flink:1.20.0', 'flink:2.1.0']);
const LEASE_MS = 10_000;

const inPod = (counter: FleetCounter, metadata: string) =>
  `file:${dirname(metadata).replace(counter.volume, '/data')}`;
const restorePointOf = (found: any) => jobOf(found).fromSavepoint.replace(/^file:\/+/, 'file:/');

test('state carries from A to B to A with no new checkpoint, past a periodic savepoint, an incomplete checkpoint and a failed start', async () => {
  const failing = overrideIn('west', {
    operator: 'replace',
    path: '/spec/job/args',
    value: counterArgs('v1', '--fail-in-main'),
  });
  const counter = await placeCounter(
    testbed,
    (spec, items) => (setManualCheckpoints(spec), items.push(failing)),
  );
  const commit = async () => {
    const before = await counter.records();
    await counter.callFlink('east', '/checkpoints');
    await waitFor('a commit', async () => (await counter.records()) >= before + 100, PATIENCE);
    await counter.expectExactlyOnce(0);
  };
  await commit();
  const newest = counter.newestCheckpoint();
  await counter.edit({ savepointGeneration: 1 });
  await counter.until((found) => found.status.components && jobOf(found).savepointGeneration === 1);
  mkdirSync(`${dirname(dirname(newest))}/chk-99`);

  counter.cut('east');
  await counter.reaches(['JobFailed', 'DeployFailed']);
  await counter.hub.kubectl(['delete', 'overridepolicy', 'west']);
  expect(restorePointOf(await counter.runsIn('west'))).toBe(inPod(counter, newest));

  testbed.members.east.link.set('up');
  counter.cut('west');
  const back = await counter.runsIn('east', (found) => found.status.move.epoch === 3);
  expect(restorePointOf(back)).toBe(inPod(counter, newest));
  await commit();
});

test('a guard that is killed or frozen takes its JobManager along; truncated metadata stalls until it is put back', async () => {
  const counter = await placeCounter(testbed, (spec) => (spec.image.name = 'flink:2.1.0'));
  async function disable(signal: NodeJS.Signals) {
    const flink = watchProcess(await counter.pidOf('east', 'flink'));
    process.kill(await counter.pidOf('east', 'guard'), signal);
    const sentAt = Date.now();
    await waitFor('the JobManager to be killed', () => !flink.isAlive, PATIENCE);
    console.log(`The JobManager outlived ${signal} to its guard by ${flink.lastSeenAt - sentAt} ms`);
    // A later run waits for 2.5 s more than the lease.
    expect(flink.lastSeenAt - sentAt).toBeLessThan(LEASE_MS + 2500);
  }
  await disable('SIGKILL');
  await counter.expectRunningIn('east', (found) => jobOf(found).restartCount === 1);

  await disable('SIGSTOP');
  const newest = counter.newestCheckpoint();
  const whole = readFileSync(newest);
  truncateSync(newest, whole.length - 40);
  counter.cut('east');
  const { message } = conditionOf(await counter.reaches('StateUnreadable'), 'Stalled');
  expect(message).toMatch(/_metadata is cut short.*spec\.job\.restart/);
  writeFileSync(newest, whole);
  expect(restorePointOf(await counter.expectRunningIn('west'))).toBe(inPod(counter, newest));
});

test('a second JobManager pod of the same epoch restores only once the first has stopped', async () => {
  const counter = await placeCounter(testbed);
  const first = watchProcess(await counter.pidOf('east', 'flink'));
  const { spec } = await counter.east.get('Pod', 'counter-jobmanager-0');
  // With the operator away, the second pod's run is the last.
  await testbed.kill('east');
  await counter.east.create({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'second' }, spec });
  const second = watchProcess(await counter.pidOf('east', 'flink', 'second'));
  expect(first.isAlive).toBe(false);
  expect(first.lastSeenAt).toBeLessThan(counter.lastRestoreAt());
  await counter.east.until('Pod', 'counter-jobmanager-0', ({ status }) =>
    JSON.stringify(status).includes('Superseded'),
  );

  testbed.start('east');
  await counter.expectRunningIn('east', (found) => jobOf(found).id !== jobOf(counter.first).id);
  expect(second.isAlive).toBe(false);
  expect(second.lastSeenAt).toBeLessThan(counter.lastRestoreAt());
});

test('a JobManager that restarts after a stop, a cancel or the finish runs nothing again, and nor does a failover', async () => {
  const counter = await placeCounter(testbed);
  async function endUnseen(end: () => Promise<unknown>) {
    const { id } = jobOf(await counter.runsIn('east'));
    await testbed.kill('east');
    await end();
    await waitFor(
      'its end to be archived',
      () => filesIn(dirname(counter.runs), new RegExp(`ends/${id}$`)).length > 0,
      PATIENCE,
    );
    const restoredAt = counter.lastRestoreAt();
    process.kill(await counter.pidOf('east', 'flink'), 'SIGKILL');
    await counter.east.until('Pod', 'counter-jobmanager-0', ({ status }) =>
      /\\"ended\\"/.test(JSON.stringify(status)),
    );
    expect(counter.lastRestoreAt()).toBe(restoredAt);
  }

  await endUnseen(() => counter.callFlink('east', '/stop', { targetDirectory: 'file:///data/savepoints' }));
  testbed.start('east');
  await counter.reaches('JobSucceeded');
  await counter.edit({ restart: { id: '1', from: 'Latest' } });
  await counter.expectRunningIn('east');

  await endUnseen(() => counter.cancel('east'));
  testbed.start('east');
  await counter.reaches('JobCancelled');
  const limit = (await counter.records()) + 2500;
  await counter.edit({ args: counterArgs('v2', '--limit', String(limit)) });

  await endUnseen(() => Promise.resolve());
  const restoredAt = counter.lastRestoreAt();
  counter.cut('east');
  expect(conditionOf(await counter.reaches('JobSucceeded'), 'Ready').message).toMatch(/^west: /);
  expect(counter.lastRestoreAt()).toBe(restoredAt);
  expect(formatVerdict(await counter.verdictAfter(0))).toBe(
    `lost=0 duplicated=0 wrongTotals=0 records=${limit}`,
  );
});
