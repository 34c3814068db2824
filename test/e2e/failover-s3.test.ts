// Failover through a real S3 server, which each member reaches by a gate of its own.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { outlet } from '../../sandbox/inside/protocol.ts';
import { startS3, type S3Server } from '../../sandbox/s3.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { jobOf } from '../support/counter.ts';
import { PATIENCE, placeCounter, useFleetTestbed, type FleetCounter } from '../support/failover.ts';
import { watchProcess } from '../support/processes.ts';
import { startStoreGate, type StoreGate } from '../support/store-gate.ts';

const testbed = useFleetTestbed(['flink-s3:1.20.0']);
/** At the job's 100 records a second. */
const TWO_MINUTES = 12_000;
let s3: S3Server;
const gates = {} as Record<'east' | 'west', StoreGate>;
beforeAll(async () => {
  s3 = await startS3();
  for (const name of ['east', 'west'] as const)
    gates[name] = await startStoreGate(testbed.members[name].outletSocket, s3.endpoint);
});
afterAll(async () => {
  for (const gate of Object.values(gates)) gate.stop();
  await s3?.stop();
});

function placeOnS3(plugin: 'presto' | 'hadoop') {
  for (const gate of Object.values(gates)) Object.assign(gate, { isCut: false, listingDelayMs: 0 });
  return placeCounter(testbed, (spec) => {
    spec.image.name = 'flink-s3:1.20.0';
    spec.flinkVersion = '1.20';
    spec.envVars = [
      { name: 'ENABLE_BUILT_IN_PLUGINS', value: `flink-s3-fs-${plugin}-1.20.0.jar` },
      { name: 'AWS_EC2_METADATA_DISABLED', value: 'true' },
    ];
    Object.assign(spec.flinkProperties, s3.properties, {
      's3.endpoint': `http://${outlet.host}:${outlet.port}`,
      'execution.checkpointing.dir': `s3://${s3.bucket}/checkpoints`,
    });
    spec.job.savepointsDir = `s3://${s3.bucket}/savepoints`;
  });
}

async function failOver(counter: FleetCounter, from: 'east' | 'west', to: 'east' | 'west') {
  const old = watchProcess(await counter.pidOf(from, 'flink'));
  counter.cut(from);
  const found = await counter.expectRunningIn(to);
  expect(old.isAlive).toBe(false);
  expect(old.lastSeenAt).toBeLessThan(
    gates[to].writes.findLast(({ path }) => path.includes('/restore.json'))!.at,
  );
  expect(found.status.move).toMatchObject({
    restorePoint: expect.stringMatching(/^s3:.*chk-\d+$/),
    restorePointAgeSeconds: expect.any(Number),
  });
  expect(JSON.stringify(found.status)).not.toContain(s3.secretKey);
}

test('with the Hadoop plugin: a member that still reaches the store stops itself, and one that does not never commits again', async () => {
  const counter = await placeOnS3('hadoop');
  await failOver(counter, 'east', 'west');
  await counter.reconnect('east');

  gates.west.isCut = true;
  await failOver(counter, 'west', 'east');
  const reconnectedAt = Date.now();
  gates.west.isCut = false;
  await counter.west.reaches('counter', 'Superseded', PATIENCE.timeoutMs);
  expect(
    gates.west.writes.filter(({ at, path }) => at > reconnectedAt && /_metadata|claim\.json/.test(path)),
  ).toEqual([]);
  await counter.reconnect('west');
  await counter.expectRunningIn('east');
});

test('with the Presto plugin: a member that still reaches the store stops itself; and a job resumes in place once its store is back', async () => {
  const counter = await placeOnS3('presto');
  await failOver(counter, 'east', 'west');
  const flink = watchProcess(await counter.pidOf('west', 'flink'));
  gates.west.isCut = true;
  await waitFor('the lease to run out', () => !flink.isAlive, PATIENCE);
  await waitFor('the guard to miss the store', async () =>
    (await counter.west.kubectl(['logs', 'counter-jobmanager-0', '-c', 'spillway-guard'])).includes(
      'waiting for the store',
    ),
  );
  gates.west.isCut = false;
  const found = await counter.expectRunningIn('west', (each) => jobOf(each).restartCount === 1);
  expect(jobOf(found).fromSavepoint).toMatch(/runs\/000002-.*chk-\d+$/);
});

test('nothing restarts while the hub is down, or cut off from every member, for minutes, and listings take 60% of the lease', async () => {
  const counter = await placeOnS3('presto');
  const pods = await counter.podIdentities('east');
  gates.east.listingDelayMs = 6000;
  await testbed.kill('hub');
  await counter.expectExactlyOnce(TWO_MINUTES);
  expect(gates.east.slowListings).toBeGreaterThan(50);
  gates.east.listingDelayMs = 0;

  testbed.start('hub');
  counter.cut('east');
  counter.cut('west');
  await counter.reaches('NoDestination');
  await counter.expectExactlyOnce(TWO_MINUTES);
  await testbed.restoreAll();
  expect((await counter.expectRunningIn('east')).status.move).toBeUndefined();
  expect(await counter.podIdentities('east')).toEqual(pods);
});
