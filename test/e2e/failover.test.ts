// A job outlives its cluster, on a volume that both members share.
import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { conditionOf } from '../support/conditions.ts';
import { counterArgs, jobOf, setMode } from '../support/counter.ts';
import { failOverToWest, overrideIn, PATIENCE, placeCounter, useFleetTestbed } from '../support/failover.ts';
import { watchProcess } from '../support/processes.ts';

const testbed = useFleetTestbed();

test('a member that is cut off stops itself before the other restores; it returns to nothing, and an upgrade does not rewind', async () => {
  const counter = await placeCounter(testbed);
  expect(conditionOf(counter.first, 'FailoverReady').status).toBe('True');
  expect(await counter.cli('failover', 'check', 'flinkcluster/counter')).toMatch(/^west: Passed/);
  await counter.west.gone('FlinkCluster', 'counter');

  const move = await failOverToWest(counter);
  expect(move.restorePointAgeSeconds).toEqual(expect.any(Number));
  expect(move.stages.map(({ name }) => name).join()).toBe('Tolerating,Placing,Fencing,Starting,Restoring');
  console.log(JSON.stringify(move));
  await counter.hub.events('counter', 'FailoverCompleted');

  const pods = await counter.podIdentities('west');
  await counter.reconnect('east');
  expect(existsSync(`${counter.volume}/savepoints`)).toBe(false);
  await counter.expectRunningIn('west');
  expect(await counter.podIdentities('west')).toEqual(pods);

  await counter.edit({ args: counterArgs('v2') });
  expect(jobOf(await counter.expectRunningIn('west')).fromSavepoint).toContain('/savepoints/');
});

test.each(['Detached', 'Blocking'] as const)(
  'a %s job fails over from a member that is cut off, and back from one that crashes',
  async (mode) => {
    const counter = await placeCounter(testbed, (spec) => setMode(spec, mode));
    expect(conditionOf(counter.first, 'FailoverReady').status).toBe('True');
    await failOverToWest(counter);
    await counter.reconnect('east');

    await Promise.all([testbed.kill('west'), testbed.members.west.inflict('crash')]);
    expect((await counter.expectRunningIn('east')).status.move).toMatchObject({ epoch: 3, from: 'west' });
  },
);

test('control: with the start script frozen, nothing stops the old copy, and output is doubled', async () => {
  // Or the old copy would delete the checkpoint that the new one is about to restore.
  const counter = await placeCounter(
    testbed,
    (spec) => (spec.flinkProperties['execution.checkpointing.num-retained'] = '100'),
  );
  process.kill(await counter.pidOf('east', 'script'), 'SIGSTOP');
  counter.cut('east');
  await counter.runsIn('west');
  const verdict = await counter.verdictAfter(400);
  console.log(JSON.stringify(verdict));
  expect(verdict.duplicated).toBeGreaterThan(0);
});

test("only the member's API server and operator die; then every process of the other member", async () => {
  const counter = await placeCounter(
    testbed,
    (_, items) => (items[3].spec.failover.cluster.purgeMode = 'Directly'),
  );
  const old = watchProcess(await counter.pidOf('east', 'flink'));
  await Promise.all([testbed.kill('east'), testbed.members.east.inflict('kill-api-server')]);
  await counter.expectRunningIn('west');
  expect(old.isAlive).toBe(false);
  expect(old.lastSeenAt).toBeLessThan(counter.lastRestoreAt());
  await counter.reconnect('east');

  await Promise.all([testbed.kill('west'), testbed.members.west.inflict('crash')]);
  const { status } = await counter.expectRunningIn('east');
  console.log(JSON.stringify(status.move));
  expect(status.move).toMatchObject({ epoch: 3, from: 'west' });
  await counter.reconnect('west');
  await counter.expectRunningIn('east');
});

test("the hub's operator is killed at each write of a failover; then the hub is restored from an older backup, and the copy is made again", async () => {
  const counter = await placeCounter(testbed);
  const restoreHub = await testbed.hub.backUp();
  await counter.runsIn('east');
  let [kills, restarting] = [0, Promise.resolve()];
  const crash = async () => {
    await testbed.kill('hub');
    kills++;
    testbed.start('hub');
  };
  testbed.proxy.intercept(({ method, path }) =>
    method !== 'GET' && !/\/events|\/clusters\//.test(path)
      ? { type: 'before-reply', run: () => (restarting = restarting.then(crash)) }
      : undefined,
  );
  testbed.members.east.link.set('cut');
  const { status } = await counter.runsIn('west');
  testbed.proxy.intercept();
  await restarting;
  console.log(`The hub's operator was killed ${kills} times`);
  expect(kills).toBeGreaterThan(8);
  expect(status.move).toMatchObject({ epoch: 2, stage: 'Done' });
  expect(jobOf({ status }).guard.run).toMatch(/^000002-000000002-/);
  await counter.expectExactlyOnce();
  await counter.reconnect('east');

  // The hub now believes that east has the job, in epoch 1.
  await testbed.kill('hub');
  await restoreHub();
  testbed.start('hub');
  await counter.expectRunningIn('east', (found) => found.status.tenure.epoch === 3);
  await counter.west.reaches('counter', 'Superseded', PATIENCE.timeoutMs);
  await counter.west.gone('Pod', 'counter-taskmanager-0');

  const { uid } = (await counter.east.get('FlinkCluster', 'counter')).metadata;
  await counter.east.remove('FlinkCluster', 'counter');
  await counter.east.until(
    'FlinkCluster',
    'counter',
    (found) => found.metadata.uid !== uid && jobOf(found).healthy,
    PATIENCE.timeoutMs,
  );
  await counter.expectRunningIn('east');
});

test('a template that is made again stalls until it is told to resume, and then does not rewind', async () => {
  const counter = await placeCounter(testbed);
  await counter.hub.remove('FlinkCluster', 'counter');
  await counter.hub.gone('ResourceBinding', 'counter-flinkcluster', PATIENCE.timeoutMs);
  await counter.apply(counter.items[0]);
  await counter.reaches('EarlierState');
  await counter.edit({ restart: { id: 'resume', from: 'Latest' } });
  await counter.expectRunningIn('east');
});

test('a destination that sees another store fails the check, and stalls a move and a failover; the source runs on', async () => {
  const own = {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name: 'own' },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  };
  const claims = ['jobManager', 'taskManager'].map((manager) => ({
    operator: 'replace',
    path: `/spec/${manager}/volumes/1/persistentVolumeClaim/claimName`,
    value: 'own',
  }));
  const counter = await placeCounter(testbed, (_, items) => items.push(overrideIn('west', ...claims)));
  await counter.west.kubectl(['create', '-f', '-'], JSON.stringify(own));
  const pods = await counter.podIdentities('east');
  await expect(counter.cli('failover', 'check', 'fc/counter')).rejects.toThrow();
  await expect(counter.cli('move', 'fc/counter', '--to', 'west')).rejects.toThrow(
    /does not hold the job's last run/,
  );
  await counter.runsIn('east');
  await counter.west.gone('FlinkCluster', 'counter');

  counter.cut('east');
  expect(conditionOf(await counter.reaches('StoreDiffers'), 'Stalled').message).toMatch(
    /^west: .*Give this cluster the store/,
  );
  await counter.expectExactlyOnce();
  await counter.reconnect('west');
  expect((await counter.expectRunningIn('east')).status.move).toMatchObject({ type: 'Return', to: 'east' });
  expect(await counter.podIdentities('east')).toEqual(pods);
});
