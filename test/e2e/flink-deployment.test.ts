// Apache's FlinkDeployment, on real pods and real Flink.
import { expect, test } from 'vitest';
import { run } from '../../sandbox/command.ts';
import { CLI } from '../../sandbox/operator.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { counterArgs, startCounter } from '../support/counter.ts';
import { flinkDeployment } from '../support/flink-deployment.ts';
import { useTestbed } from '../support/testbed.ts';

const KIND = 'FlinkDeployment';

const testbed = useTestbed(['flink:1.20.0']);

/** The counter example, with its jar outside usrlib so that only jarURI can find it. */
function counterDeployment({ flinkProperties, jobManager, job }: any) {
  const { volumes, securityContext, podLabels: labels, affinity } = jobManager;
  const volumeMounts = [
    { name: 'job', mountPath: '/job' },
    { name: 'data', mountPath: '/data' },
  ];
  return flinkDeployment('counter', {
    flinkConfiguration: {
      'execution.checkpointing': { 'savepoint-dir': job.savepointsDir },
      ...flinkProperties,
      kubernetes: { 'jobmanager.cpu.limit-factor': 20, 'taskmanager.cpu.limit-factor': 20 },
    },
    podTemplate: {
      metadata: { labels },
      spec: {
        volumes,
        securityContext,
        affinity,
        containers: [{ name: 'flink-main-container', volumeMounts }],
      },
    },
    jobManager: { resource: { cpu: 0.1, memory: '1024m' } },
    taskManager: { resource: { cpu: 0.1, memory: '1536m' } },
    job: { jarURI: 'local:///job/counter.jar', entryClass: job.className, args: job.args },
  });
}

test('the counter job runs, and is upgraded exactly once', async () => {
  await run(process.execPath, [
    CLI,
    'install-crds',
    '--apis',
    'apache-flink',
    '--kubeconfig',
    testbed.kubeconfig,
  ]);
  const counter = await startCounter(testbed.kubeconfig, async (spec, ns, manifest) => {
    await waitFor('the CRD to be served', () => ns.list(KIND));
    await testbed.restartOperator(['--poll-seconds', '1', '--engines', 'flink', '--apis', 'apache-flink']);
    Object.assign(manifest, counterDeployment(spec));
  });
  const first = (await counter.reachesAs(KIND, 'counter', 'JobRunning')).status;
  expect(first).toMatchObject({
    lifecycleState: 'STABLE',
    jobManagerDeploymentStatus: 'READY',
    jobStatus: { state: 'RUNNING' },
  });
  await counter.expectExactlyOnce('v1');

  await counter.patch(KIND, 'counter', { spec: { job: { args: counterArgs('v2') } } });
  const { status } = await counter.reachesAs(KIND, 'counter', 'JobRunning');
  expect(status.jobStatus.jobId).not.toBe(first.jobStatus.jobId);
  expect(status.spillway.job.fromSavepoint).toMatch(/^file:\/data\/savepoints\/savepoint-/);
  await counter.expectExactlyOnce('v2');
});
