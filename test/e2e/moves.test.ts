// Jobs that change cluster while both clusters are well.
import { expect, test } from 'vitest';
import { conditionOf } from '../support/conditions.ts';
import { COUNTER_JAR, counterArgs, jobOf } from '../support/counter.ts';
import { overrideIn, placeCounter, placeSessionJob, useFleetTestbed } from '../support/failover.ts';
import { serve } from '../support/jars.ts';
import { flinkJob } from '../support/session-job.ts';

const testbed = useFleetTestbed();
const fromSavepoint = expect.stringMatching(/\/savepoints\/savepoint-/);

test('a job moves on request and by a drain, with a savepoint, and comes back from a destination that cannot start it', async () => {
  const counter = await placeCounter(testbed);
  expect(await counter.cli('move', 'flinkcluster/counter', '--to', 'west')).toMatch(
    /is in west, in epoch 2; it resumed from .*savepoint-/,
  );
  const { status } = await counter.expectRunningIn('west');
  console.log(JSON.stringify(status.move));
  expect(status.move).toMatchObject({ type: 'Planned', reason: 'Requested', restorePoint: fromSavepoint });
  await counter.east.gone('FlinkCluster', 'counter');

  await counter.apply(
    overrideIn('east', {
      operator: 'replace',
      path: '/spec/job/args',
      value: counterArgs('v1', '--fail-in-main'),
    }),
  );
  await expect(counter.cli('move', 'flinkcluster/counter', '--to', 'east')).rejects.toThrow(
    /The job is in west\. east could not start the job/,
  );
  expect((await counter.expectRunningIn('west')).status.move).toMatchObject({
    type: 'Return',
    epoch: 4,
    restorePoint: fromSavepoint,
  });

  await counter.hub.kubectl(['delete', 'overridepolicy', 'east']);
  await counter.cli('drain', 'west');
  expect(await counter.west.get('FlinkCluster', 'counter')).toBeUndefined();
  await counter.cli('drain', 'west', '--undo');
  expect((await counter.expectRunningIn('east')).status.move).toMatchObject({
    type: 'Planned',
    reason: 'TaintUntolerated',
  });
});

test('a FlinkJob follows an edit of its placement, with its session cluster and its state', async () => {
  const jar = await serve((_, response) => response.end(COUNTER_JAR));
  const counter = await placeSessionJob(
    testbed,
    flinkJob('counter', { jarUri: `http://127.0.0.1:${jar.port}/counter.jar`, args: counterArgs('v1') }),
  );
  await counter.expectExactlyOnce();
  await counter.hub.patch('PropagationPolicy', 'counter', {
    spec: { placement: { clusterAffinity: { clusterNames: ['west'] } } },
  });
  const found = await counter.expectRunningIn('west');
  expect(found.status.move).toMatchObject({
    type: 'Planned',
    reason: 'Rescheduled',
    restorePoint: fromSavepoint,
  });
  await counter.east.gone('FlinkCluster', 'counter');
});

test('a job that fails in one member resumes in the other, under failover.application', async () => {
  const counter = await placeCounter(testbed);
  const application = { decisionConditions: { tolerationSeconds: 5 }, purgeMode: 'Directly' };
  await counter.hub.patch('PropagationPolicy', 'counter', {
    spec: { failover: { cluster: null, application } },
  });
  // Its TaskManagers can never come back.
  await counter.east.kubectl(['create', 'quota', 'none', '--hard=pods=0']);
  await counter.east.kubectl(['delete', 'pod', 'counter-taskmanager-0', '--grace-period=1']);
  const found = await counter.expectRunningIn('west');
  expect(found.status.move).toMatchObject({ type: 'Failover', reason: 'ApplicationFailure' });
  expect(jobOf(found).fromSavepoint).toMatch(/chk-\d+$/);
  expect(conditionOf(found, 'FailoverReady').status).toBe('True');
  await counter.east.gone('FlinkCluster', 'counter');
});
