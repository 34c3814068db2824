// A real job whose checkpoints fail while its tasks run on.
import { expect, test } from 'vitest';
import { conditionOf } from '../support/conditions.ts';
import { counterArgs, jobOf, startCounter } from '../support/counter.ts';
import { setLoadJob } from '../support/load-job.ts';
import { useTestbed } from '../support/testbed.ts';

const testbed = useTestbed(['flink:1.20.0']);

test('a job is not ready while its checkpoints fail, and a revision that never completes one is rolled back', async () => {
  const counter = await startCounter(testbed.kubeconfig, async (spec) => {
    await setLoadJob(spec);
    spec.flinkProperties['execution.checkpointing.tolerable-failed-checkpoints'] = '100000';
    spec.job.rollbackAfterSeconds = 90;
  });
  const running = await counter.expectRunning('v1');
  expect(conditionOf(running, 'StateProtected').message).toMatch(
    /^Upgrade: yes.*\nCrash: yes.*\nLost cluster: no\. The checkpoints are on a volume/,
  );

  const setMode = (mode: string) =>
    counter.kubectl([
      'exec',
      'counter-taskmanager-0',
      '--',
      'chmod',
      mode,
      new URL(jobOf(running).origin.witness.directory).pathname,
    ]);
  await setMode('a-w');
  const failing = await counter.reaches('CheckpointsOverdue');
  expect(conditionOf(failing, 'Ready').message).toMatch(
    /no checkpoint has completed since 20\S+Z\. The last one failed with: \S/,
  );
  await setMode('u+w');
  await counter.reaches('JobRunning');

  // Each record takes longer than a checkpoint may, so no barrier gets through in time.
  await counter.edit({
    job: { args: counterArgs('v2', '--delay-ms', '3000') },
    flinkProperties: { 'execution.checkpointing.timeout': '2 s', 'execution.checkpointing.min-pause': '2 s' },
  });
  const onTrial = await counter.reaches('CheckpointsOverdue');
  expect(conditionOf(onTrial, 'Ready').message).toMatch(/since its tasks started at .*Checkpoint expired/);
  const rolledBack = await counter.expectRunning('v1', 'RolledBack');
  expect(rolledBack.status.revision.rolledBack.cause).toContain('Checkpoint expired');
}, 660_000);
