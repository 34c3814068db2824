// A job whose state is on Cloud Storage, Azure Blob or HDFS, which its guard reaches through Flink's own plugins.
import { expect, test } from 'vitest';
import { startAzurite } from '../../sandbox/emulators/azurite.ts';
import { startGcs } from '../../sandbox/emulators/gcs.ts';
import { startHdfs } from '../../sandbox/emulators/hdfs.ts';
import type { MemberName } from '../../sandbox/fleet.ts';
import { conditionOf } from '../support/conditions.ts';
import { counterArgs, jobOf, setMode, startCounter } from '../support/counter.ts';
import { emulatorFor, keepStateIn, STORES_IMAGE } from '../support/emulators.ts';
import { PATIENCE, placeCounter, useFleetTestbed, type FleetCounter } from '../support/failover.ts';
import { watchProcess } from '../support/processes.ts';

const testbed = useFleetTestbed([STORES_IMAGE]);

const folderOf = (path: string) => path.replace(/\/_metadata$/, '');

/** Checks the output, and that Flink itself says it restored what the status names. Returns that folder. */
async function expectRestored(counter: FleetCounter, member: MemberName, found: any): Promise<string> {
  const { id, fromSavepoint } = jobOf(found);
  await counter.expectExactlyOnce();
  const rest = `/api/v1/namespaces/${counter.hub.name}/services/counter-jobmanager:8081/proxy`;
  const { latest } = JSON.parse(
    await counter[member].kubectl(['get', '--raw', `${rest}/jobs/${id}/checkpoints`]),
  );
  expect.soft(folderOf(latest.restored.external_path)).toBe(folderOf(fromSavepoint));
  expect.soft(latest.completed.id).toBeGreaterThan(latest.restored.id);
  const { containerStatuses } = (await counter[member].get('Pod', 'counter-jobmanager-0')).status;
  for (const name of ['spillway-bridge', 'spillway-guard'])
    expect.soft(containerStatuses).toContainEqual(expect.objectContaining({ name, restartCount: 0 }));
  return folderOf(fromSavepoint);
}

test.for([
  { scheme: 'gs', mode: 'Application', start: startGcs },
  { scheme: 'wasb', mode: 'Application', start: startAzurite },
  { scheme: 'hdfs', mode: 'Detached', start: startHdfs },
] as const)('on $scheme, in $mode mode: an upgrade, a killed JobManager and a failover', async (row) => {
  const store = await emulatorFor(Object.values(testbed.members), row.start);
  const counter = await placeCounter(testbed, (spec, items) => {
    setMode(spec, row.mode);
    items.push(...keepStateIn(store, spec));
  });
  const runs = `${store.root}/checkpoints/spillway/${counter.hub.name}/flinkcluster/counter/runs`;
  const checkpointsOf = (found: any) => {
    const { guard, id } = jobOf(found);
    return `${runs}/${guard.run}/checkpoints/${id}/chk-`;
  };
  expect.soft(conditionOf(counter.first, 'FailoverReady').status).toBe('True');
  await counter.expectExactlyOnce();

  console.log(`${row.scheme}: upgrade`);
  await counter.edit({ args: counterArgs('v2') });
  const upgraded = await counter.runsIn('east', (found) => jobOf(found).id !== jobOf(counter.first).id);
  expect
    .soft(await expectRestored(counter, 'east', upgraded))
    .toContain(`${store.root}/savepoints/savepoint-`);
  expect((await counter.verdictAfter(0)).byLabel.v2).toBeGreaterThan(0);

  console.log(`${row.scheme}: killed JobManager`);
  process.kill(await counter.pidOf('east', 'flink'), 'SIGKILL');
  const recovered = await counter.runsIn(
    'east',
    (found) => jobOf(found).startTime > jobOf(upgraded).startTime,
  );
  expect.soft(await expectRestored(counter, 'east', recovered)).toContain(checkpointsOf(upgraded));

  console.log(`${row.scheme}: failover`);
  expect
    .soft(await counter.cli('failover', 'check', 'flinkcluster/counter').catch(String))
    .toMatch(/^west: Passed/);
  await counter.west.gone('FlinkCluster', 'counter', PATIENCE.timeoutMs);
  const old = watchProcess(await counter.pidOf('east', 'flink'));
  counter.cut('east');
  const moved = await counter.runsIn('west');
  expect(old.isAlive).toBe(false);
  const restorePoint = await expectRestored(counter, 'west', moved);
  expect(restorePoint).toContain(checkpointsOf(recovered));
  expect(moved.status.move).toMatchObject({ type: 'Failover', from: 'east', to: 'west', restorePoint });
  console.log(JSON.stringify(moved.status.move));
});

test('a job whose plugin is not enabled is told so', async () => {
  const { east } = testbed.members;
  const store = await emulatorFor([east], startGcs);
  const counter = await startCounter(east.kubeconfig, (spec) => {
    keepStateIn(store, spec);
    spec.envVars = spec.envVars.filter(({ name }) => name !== 'ENABLE_BUILT_IN_PLUGINS');
  });
  const found = await counter.reaches('StoreUnreachable');
  expect(conditionOf(found, 'Ready').message).toMatch(/no file system for gs:.*ENABLE_BUILT_IN_PLUGINS/);
});
