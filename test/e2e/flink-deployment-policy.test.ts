// What a FlinkDeployment's upgrade mode, nonces and operator keys ask of its job, on real pods.
import { expect, test } from 'vitest';
import { serveApacheApi, startCounterDeployment } from '../support/counter-deployment.ts';
import { counterArgs, jobOf } from '../support/counter.ts';
import { useTestbed } from '../support/testbed.ts';

const KIND = 'FlinkDeployment';

const testbed = useTestbed(['flink:1.20.0']);

test('a stateless job starts empty on an edit, and resumes after a crash; nonces and a suspension act', async () => {
  const counter = await startCounterDeployment(
    testbed,
    {
      upgradeMode: 'stateless',
      flinkConfiguration: { 'kubernetes.operator.cluster.health-check.enabled': true },
    },
    // The edit writes elsewhere, so a job that kept its state would leave a gap in the output that is judged.
    ({ job }) =>
      Object.assign(job, {
        args: ['--output', '/data/discarded', '--label', 'v0'],
        savepointTriggerNonce: 1,
      }),
  );
  const until = (holds: (job: any) => unknown) =>
    counter.until(KIND, 'counter', (found) => found.status?.spillway?.job && holds(jobOf(found)), 180_000);
  await until((job) => job.origin.witness);

  await counter.edit({ job: { args: counterArgs('v1') } });
  const edited = await counter.expectRunning('v1');
  expect.soft(jobOf(edited).fromSavepoint).toBeUndefined();
  expect.soft(jobOf(edited).savepointLocation).toBeUndefined();

  await counter.killJobManager();
  await counter.restarted(edited);
  const resumed = await counter.expectRunning('v1');
  expect.soft(jobOf(resumed).fromSavepoint).toContain(`/${jobOf(edited).id}/chk-`);

  await counter.edit({ job: { savepointTriggerNonce: 0, checkpointTriggerNonce: 7 } });
  const saved = await until((job) => job.savepointLocation && job.triggeredCheckpoint?.state === 'Succeeded');
  expect.soft(jobOf(saved)).toMatchObject({ id: jobOf(edited).id, savepointGeneration: 1 });

  await counter.edit({ job: { upgradeMode: 'last-state', state: 'suspended' } });
  expect.soft(jobOf(await counter.reaches('JobSuspended')).restorePoint.type).toBe('Checkpoint');
  await counter.edit({ job: { state: 'running' } });
  const again = await counter.expectRunning('v1');

  await counter.edit({ restartNonce: 1 });
  await counter.restarted(again);
  expect.soft(jobOf(await counter.expectRunning('v1')).fromSavepoint).toContain(`/${jobOf(again).id}/chk-`);
});

test("with no guard, a job whose JobManager stays down is upgraded from the checkpoint that Flink's ConfigMaps name", async () => {
  const counter = await startCounterDeployment(
    testbed,
    { isHighlyAvailable: true, upgradeMode: 'last-state' },
    () => serveApacheApi(testbed, ['--guard-image', 'none']),
  );
  const first = await counter.expectRunning('v1');
  expect.soft(jobOf(first).guard).toBeUndefined();

  await counter.kubectl(['create', 'quota', 'none', '--hard=pods=0']);
  await counter.kubectl(['delete', 'pod', '-l', 'component=jobmanager', '--grace-period=1']);
  await counter.kubectl(['annotate', KIND, 'counter', 'spillway.dev/skip-preflight=true']);
  await counter.edit({ job: { args: counterArgs('v2') } });
  const launched = await counter.until(
    KIND,
    'counter',
    (found) => jobOf(found).id !== jobOf(first).id,
    120_000,
  );
  expect.soft(jobOf(launched).fromSavepoint).toContain(`/${jobOf(first).id}/chk-`);
  await counter.kubectl(['delete', 'quota', 'none']);
  await counter.expectRunning('v2');
  expect.soft(await counter.get('ConfigMap', `counter-${jobOf(first).id}-config-map`)).toBeDefined();
});
