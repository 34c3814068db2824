// With no guard, an Application JobManager runs its job once, whether or not the operator is watching.
import { expect, test } from 'vitest';
import { conditionOf } from '../support/conditions.ts';
import { jobOf, startCounter } from '../support/counter.ts';
import { useTestbed } from '../support/testbed.ts';

const testbed = useTestbed(['flink:1.20.0'], ['--guard-image', 'none']);
const POD = 'counter-jobmanager-0';

test('a JobManager that failed early is reported, and one that ran unseen is not started again', async () => {
  let className: unknown;
  const counter = await startCounter(testbed.kubeconfig, ({ job }) => {
    className = job.className ?? null;
    job.className = 'no.such.Main';
  });
  const failed = await counter.reaches('DeployFailed');
  expect(conditionOf(failed, 'Stalled').message).toContain('no.such.Main');

  await counter.edit({ job: { className } });
  await counter.until(
    'ConfigMap',
    'counter-launch-permit',
    (permit) => permit && !permit.data[jobOf(failed).id],
  );
  await counter.until('StatefulSet', 'counter-taskmanager', Boolean);
  await testbed.stopOperator();
  await counter.expectExactlyOnce('v1');
  const { id, state } = jobOf(await counter.get('FlinkCluster', 'counter'));
  expect(state).toBe('Deploying');

  const isRefused = (pod: any) => JSON.stringify(pod?.status ?? {}).includes('may have run the job');
  await counter.killJobManager();
  const { metadata } = await counter.until('Pod', POD, isRefused);
  await counter.remove('Pod', POD, 1);
  await counter.until('Pod', POD, (pod) => isRefused(pod) && pod.metadata.uid !== metadata.uid);

  await testbed.restartOperator();
  const folder = `/data/checkpoints/${id}`;
  expect(conditionOf(await counter.reaches('JobLost'), 'Stalled').message).toContain(folder);
  const savepoint = await counter.onVolume(`dirname $(ls -v ${folder}/chk-*/_metadata | tail -n 1)`);
  await counter.edit({ job: { restart: { id: 'a', from: 'Savepoint', savepoint } } });
  await counter.expectRunning('v1');
});
