// Each way of running a job, on each Flink version.
import { expect, test } from 'vitest';
import { waitFor } from '../../sandbox/wait.ts';
import { counterArgs, setMode, startCounter } from '../support/counter.ts';
import { useTestbed } from '../support/testbed.ts';

const testbed = useTestbed(['flink:1.20.0', 'flink:2.1.0']);

const AWKWARD = ['--host', '-s', '-Dx=y', 'two words', '', '$(HOME)', '$$', '`id`; "q" \\', '*', '日本語'];

test.each([
  { mode: 'Detached', from: '1.20.0', to: '2.1.0', variation: {} },
  {
    mode: 'Blocking',
    from: '2.1.0',
    to: '2.1.0',
    variation: { recreateOnUpdate: false, deploymentType: 'Deployment' },
  },
  {
    mode: 'Blocking',
    from: '1.20.0',
    to: '1.20.0',
    variation: { accessScope: 'Headless', savepointFormatType: 'NATIVE' },
  },
  { mode: 'Application', from: '1.20.0', to: '2.1.0', variation: { recreateOnUpdate: false } },
] as any[])(
  '$mode: $from to $to with $variation keeps state and arguments',
  async ({ mode, from, to, variation }) => {
    const counter = await startCounter(testbed.kubeconfig, (spec) => {
      const { recreateOnUpdate, deploymentType, accessScope, savepointFormatType } = variation;
      Object.assign(spec, { recreateOnUpdate, envVars: [{ name: 'WHO', value: 'me' }] });
      setMode(spec, mode);
      Object.assign(spec.job, {
        savepointFormatType,
        args: [...AWKWARD, '$(WHO)', ...counterArgs('v1')],
      });
      spec.image.name = `flink:${from}`;
      spec.taskManager.deploymentType = deploymentType;
      spec.jobManager.accessScope = accessScope;
    });
    const expectArguments = async () => {
      const source = mode === 'Application' ? 'counter-jobmanager-0' : 'job/counter-job-submitter';
      expect(await counter.kubectl(['logs', source])).toContain(`${[...AWKWARD, 'me'].join('\n')}\n`);
    };
    await counter.reaches('JobRunning');
    await counter.expectExactlyOnce('v1');
    await expectArguments();

    await counter.edit({
      image: { name: `flink:${to}` },
      job: { args: [...AWKWARD, '$(WHO)', ...counterArgs('v2')], parallelism: 1 },
    });
    const { status } = await counter.reaches('JobRunning');
    expect((await counter.flink('/jobs/overview')).jobs).toMatchObject([
      { jid: status.components.job.id, state: 'RUNNING' },
    ]);
    await counter.expectExactlyOnce('v2');
    await expectArguments();
  },
);

test('a session cluster takes jobs, scales, and reads its properties as they were written', async () => {
  const properties = {
    'x.hash': 'a #b: c',
    'x.lines': 'one\nrest.port: 1',
    'x.star': '*',
    'x.zeros': '007',
    'x.float': '1.10',
    'x.null': 'null',
    'x.text': 'é日本 "q" $(id)',
  };
  const counter = await startCounter(testbed.kubeconfig, (spec) => {
    delete spec.job;
    Object.assign(spec.flinkProperties, properties);
  });
  const expectProperties = async () => {
    const config = await waitFor('the REST API', () => counter.flink('/jobmanager/config'));
    const read = Object.fromEntries(config.map(({ key, value }) => [key, value]));
    expect(read).toMatchObject({ ...properties, 'rest.port': '8081' });
    const { options } = (await counter.flink('/jobmanager/environment')).jvm;
    expect(options).toEqual(
      expect.arrayContaining(['-XX:TieredStopAtLevel=1', '--add-opens=java.base/java.util=ALL-UNNAMED']),
    );
  };
  const slots = (count: number) =>
    waitFor(`${count} slots`, async () => (await counter.flink('/overview'))['slots-total'] === count);
  await counter.reaches('ClusterReady');
  await expectProperties();
  await counter.kubectl([
    'exec',
    'counter-jobmanager-0',
    '--',
    'flink',
    'run',
    '-d',
    'usrlib/counter.jar',
    ...counterArgs('v1'),
  ]);
  await counter.expectExactlyOnce('v1');

  const pods = await counter.podIdentities();
  await counter.kubectl(['scale', 'flinkcluster/counter', '--replicas=2']);
  await counter.reaches('ClusterReady');
  await slots(4);
  expect(await counter.podIdentities()).toEqual(expect.arrayContaining(pods));

  await counter.edit({ image: { name: 'flink:2.1.0' }, taskManager: { replicas: 1 } });
  await counter.reaches('ClusterReady');
  await slots(2);
  expect((await counter.flink('/config'))['flink-version']).toBe('2.1.0');
  await expectProperties();
});

test.each([
  { mode: 'Blocking', policy: 'DeleteCluster', state: 'Stopped', left: [] },
  {
    mode: 'Application',
    policy: 'DeleteTaskManager',
    state: 'PartiallyStopped',
    left: ['counter-jobmanager', 'counter-jobmanager'],
  },
] as any[])('$mode: a job that finishes is cleaned up by $policy', async ({ mode, policy, state, left }) => {
  const counter = await startCounter(testbed.kubeconfig, ({ job }) => {
    setMode({ job }, mode);
    Object.assign(job, {
      args: counterArgs('v1', '--limit', '300'),
      cleanupPolicy: { afterJobSucceeds: policy },
    });
  });
  expect((await counter.expectExactlyOnce('v1', 300)).records).toBe(300);
  await counter.reaches('JobSucceeded');
  await counter.until('FlinkCluster', 'counter', ({ status }) => status.state === state);
  const children = [
    ...(await counter.list('StatefulSet')),
    ...(await counter.list('Service')),
    ...(await counter.list('Job')),
  ];
  expect(children.map(({ metadata }) => metadata.name)).toEqual(left);
});
