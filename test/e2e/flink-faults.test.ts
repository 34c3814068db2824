// Upgrades that go wrong. Each ends with every record exactly once, and one running job.
import { expect, test } from 'vitest';
import { waitFor } from '../../sandbox/wait.ts';
import { conditionOf } from '../support/conditions.ts';
import { counterArgs, jobOf, setMode, startCounter } from '../support/counter.ts';
import { useTestbed } from '../support/testbed.ts';

const testbed = useTestbed(['flink:1.20.0']);

async function running(edit?: (spec: any) => void) {
  const counter = await startCounter(testbed.kubeconfig, edit);
  await counter.expectRunning('v1');
  return counter;
}

const RESTART_FOR_EVER = {
  'restart-strategy.type': 'fixed-delay',
  'restart-strategy.fixed-delay.attempts': '9999',
  'restart-strategy.fixed-delay.delay': '3 s',
};

test.each(['Detached', 'Application'] as const)(
  '%s: with the operator killed after each of its writes, an upgrade takes one savepoint and submits one job',
  async (mode) => {
    const counter = await running((spec) => setMode(spec, mode));
    const kills = await testbed.crashingAtEachWrite(async () => {
      await counter.edit({ job: { args: counterArgs('v2') } });
      await counter.reaches('JobRunning');
    });
    expect(kills).toBeGreaterThan(10);
    await counter.expectRunning('v2');
    expect(await counter.onVolume('ls /data/savepoints | wc -l')).toBe('1');
    expect((await counter.flink('/jobs/overview')).jobs).toHaveLength(1);
    expect(await counter.onVolume('ls /data/checkpoints/spillway/*/*/*/runs | wc -l')).toBe('2');
  },
);

test('a savepoint that is impossible or fails leaves the job running, until the directory is mended', async () => {
  const counter = await running(({ job }) => (job.savepointsDir = '/tmp/savepoints'));
  const pods = await counter.podIdentities();
  await counter.edit({ job: { args: counterArgs('v2') } });
  await counter.reaches('NoSavepointDirectory');

  await counter.edit({ job: { savepointsDir: 'nosuch://bucket/savepoints' } });
  expect(conditionOf(await counter.expectRunning('v1', 'SavepointFailed'), 'Ready').message).toContain(
    'nosuch',
  );
  expect(await counter.podIdentities()).toEqual(pods);

  await counter.edit({ job: { savepointsDir: 'file:///data/savepoints' } });
  await counter.expectRunning('v2');
});

test.each(['Application', 'Detached'] as const)(
  '%s: a main() that throws, and an image that is missing, are rolled back with the state',
  async (mode) => {
    const counter = await running((spec) => setMode(spec, mode));
    await counter.edit({ job: { args: counterArgs('v2', '--fail-in-main') } });
    const first = await counter.expectRunning('v1', 'RolledBack');
    expect(conditionOf(first, 'Stalled').message).toContain('fail-in-main');

    const annotations = { 'spillway.dev/skip-preflight': 'true' };
    await counter.patch('FlinkCluster', 'counter', { metadata: { annotations } });
    await counter.edit({
      image: { name: 'flink:1.20.99', pullPolicy: 'Never' },
      job: { args: counterArgs('v3') },
    });
    await counter.restarted(first);
    expect(conditionOf(await counter.expectRunning('v1', 'RolledBack'), 'Stalled').message).toContain(
      'is not on the node',
    );

    await counter.edit({ image: { name: 'flink:1.20.0' } });
    await counter.expectRunning('v3');
  },
);

test('a rollback carries on from a checkpoint that the new revision completed', async () => {
  const counter = await running((spec) => {
    spec.job.args = counterArgs('v1', '--rate', '20');
    Object.assign(spec.flinkProperties, {
      'execution.checkpointing.interval': '500 ms',
      'restart-strategy.type': 'none',
    });
  });
  // Far beyond where the job is now, and a few seconds away at the new rate.
  const failAt = (await counter.verdictAfter('v1')).records + 4000;
  await counter.edit({ job: { args: counterArgs('v2', '--rate', '1000', '--fail-at', String(failAt)) } });
  const rolledBack = await counter.expectRunning('v1', 'RolledBack');
  expect(jobOf(rolledBack).fromSavepoint).toMatch(/chk-\d+$/);
  await counter.expectExactlyOnce('v2');
});

test('a crash-looping job is upgraded to a fixed one; so is one that wants no savepoint; so are two quick edits', async () => {
  const counter = await startCounter(testbed.kubeconfig, ({ job, flinkProperties }) => {
    job.args = counterArgs('v1', '--rate', '50', '--fail-at', '500');
    Object.assign(flinkProperties, RESTART_FOR_EVER);
  });
  await counter.expectExactlyOnce('v1');
  await counter.until('FlinkCluster', 'counter', (found) =>
    conditionOf(found, 'Ready').message.includes('RESTARTING'),
  );
  await counter.edit({ job: { args: counterArgs('v2') } });
  await counter.expectRunning('v2');

  await counter.edit({ job: { args: counterArgs('v3'), takeSavepointOnUpgrade: false } });
  const third = await counter.expectRunning('v3');
  expect(jobOf(third).fromSavepoint).toMatch(/chk-\d+/);

  await counter.edit({ job: { args: counterArgs('v4'), takeSavepointOnUpgrade: null } });
  await counter.until('FlinkCluster', 'counter', (found) => jobOf(found).id !== jobOf(third).id);
  await counter.edit({ job: { args: counterArgs('v5') } });
  await counter.expectRunning('v5');
});

test('a failed job is launched again if its restart policy says so, after a pause', async () => {
  const counter = await running(({ flinkProperties }) => (flinkProperties['restart-strategy.type'] = 'none'));
  await counter.remove('Pod', 'counter-taskmanager-0', 1);
  await counter.reaches('JobFailed');
  await counter.edit({ job: { restartPolicy: 'FromSavepointOnFailure' } });
  await counter.reaches('BackingOff');
  expect(jobOf(await counter.expectRunning('v1'))).toMatchObject({ restartCount: 1 });
});

test('a running job causes no writes for a minute, before or after an operator restart', async () => {
  const counter = await running();
  await counter.events('counter', 'JobRunning');
  const since = testbed.proxy.requests.length;
  const polls = () =>
    testbed.proxy.requests.slice(since).filter(({ path }) => path.endsWith('/jobs/overview')).length;
  // Polls are a second apart, and then ten seconds apart.
  await waitFor('a minute of polls', () => polls() > 61, { timeoutMs: 300_000 });
  await testbed.restartOperator([]);
  const before = polls();
  await waitFor('another minute of polls', () => polls() > before + 7, { timeoutMs: 300_000 });
  expect(testbed.proxy.requests.slice(since).filter(({ method }) => method !== 'GET')).toEqual([]);
});
