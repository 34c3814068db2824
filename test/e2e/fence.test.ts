// A job's pods are force-deleted while they run on. It writes through Flink's FileSink and KafkaSink at once.
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { formatVerdict } from '../../sandbox/counter/checker.ts';
import { CLI, startOperator } from '../../sandbox/operator.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { counterArgs, makeSession, setHighAvailability, setMode, startCounter } from '../support/counter.ts';
import { serveLoadJar, setLoadJob } from '../support/load-job.ts';
import { BROKER_IMAGE, useOutputBroker } from '../support/output-broker.ts';
import { cutOffFromKubelet, pidIn, watchProcess } from '../support/processes.ts';
import { flinkJob } from '../support/session-job.ts';
import { useTestbed } from '../support/testbed.ts';
import { storeForTest } from '../support/store.ts';

const testbed = useTestbed(['flink:1.20.0', BROKER_IMAGE], ['--jar-hosts', '*,127.0.0.1']);
const broker = useOutputBroker(testbed);

const MODES = ['Application', 'Detached', 'Blocking', 'native', 'session', 'native session'] as const;

async function startJob(mode: (typeof MODES)[number], retained: number, edit?: (spec: any) => void) {
  const isSession = mode.endsWith('session');
  const counter = await startCounter(testbed.kubeconfig, async (spec, ns) => {
    const args = counterArgs('v1', ...broker.args(ns.name));
    spec.flinkProperties['execution.checkpointing.num-retained'] = String(retained);
    if (mode === 'Detached' || mode === 'Blocking') setMode(spec, mode);
    await setLoadJob(spec);
    spec.job.args = args;
    if (mode === 'native')
      spec.nativeJobClusterJob = {
        jarFile: '/opt/flink/usrlib/counter.jar',
        jobManagerServiceAccount: 'flink',
      };
    if (mode === 'native session') spec.nativeSessionClusterJob = { flinkClusterSA: 'flink' };
    if (mode.startsWith('native')) {
      delete spec.taskManager.replicas;
      for (const { resources } of [spec.jobManager, spec.taskManager]) resources.limits.cpu = 2;
    }
    if (isSession) {
      const { className: entryClass } = spec.job;
      await ns.create(
        flinkJob('counter', { jarUri: await serveLoadJar(), entryClass, args, parallelism: 2 }),
      );
      makeSession(spec);
    }
    edit?.(spec);
  });
  const kind = isSession ? 'FlinkJob' : 'FlinkCluster';
  const first = await counter.expectRunning('v1', 'JobRunning', kind);
  await broker.expectAdvancing(counter.name, 'v1');

  const pods = await counter.list('Pod', 'cluster=counter,component');
  const old = watchProcess(pods.map((pod) => pidIn(pod, 'flink')).find(Boolean)!);
  const reconnect = cutOffFromKubelet(pods);
  const names = pods.map(({ metadata }) => metadata.name);
  await counter.kubectl(['delete', 'pods', ...names, '--grace-period=0', '--force']);
  const deletedAt = Date.now();
  return { ...counter, kind, first, old, deletedAt, reconnect };
}

async function expectFenced(counter: Awaited<ReturnType<typeof startJob>>) {
  const { old, deletedAt } = counter;
  await counter.restarted(counter.first);
  await waitFor('the old JobManager to be gone', () => !old.isAlive);
  await counter.expectRunning('v1', 'JobRunning', counter.kind);
  // It was not the kubelet that ended it.
  expect(old.lastSeenAt).toBeGreaterThan(deletedAt);
  const seconds = (time: number) => Math.round((time - deletedAt) / 1000);
  console.log(
    `The old JobManager lived on for ${seconds(old.lastSeenAt)} s; output by ${seconds(Date.now())} s`,
  );
  await broker.expectAdvancing(counter.name, 'v1');

  counter.reconnect();
  const { records } = await counter.verdictAfter('v1');
  console.log('Files:', formatVerdict(await counter.expectExactlyOnce('v1', records + 100)));
  console.log('Kafka:', formatVerdict(await broker.expectAdvancing(counter.name, 'v1')));
}

test.each(MODES.flatMap((mode) => [1, 100].map((retained) => ({ mode, retained }))))(
  '$mode, with $retained retained: the old JobManager is fenced',
  async ({ mode, retained }) => expectFenced(await startJob(mode, retained)),
);

test("Flink's high availability is the fence where a job has it", async () => {
  const counter = await startJob('Application', 1, setHighAvailability);
  // The old leader still reaches the API server, so it keeps the job until its node is back.
  await counter.until('Pod', 'counter-jobmanager-0', ({ status }) =>
    status.containerStatuses?.every(({ ready }) => ready),
  );
  await counter.expectExactlyOnce('v1', (await counter.verdictAfter('v1')).records + 500);
  counter.reconnect();
  await expectFenced(counter);
});

test('control: with the lease edited out of the operator, output is doubled', async () => {
  const { root } = storeForTest();
  cpSync(dirname(CLI), root, { recursive: true });
  writeFileSync(`${root}/package.json`, '{ "type": "module" }');
  const edited = readdirSync(root).filter((file) => {
    const [before, ...after] = readFileSync(`${root}/${file}`, 'utf8').split('leaseMs: leaseSeconds &&');
    writeFileSync(`${root}/${file}`, [before, ...after].join('leaseMs: undefined &&'));
    return after.length > 0;
  });
  expect(edited).toHaveLength(1);
  await testbed.stopOperator();
  const operator = startOperator(testbed.kubeconfig, {
    cli: `${root}/spillway.js`,
    flags: ['--poll-seconds', '1'],
  });
  onTestFinished(() => operator.stop().then(() => undefined));

  // With one retained, the old copy would delete the checkpoint that the new one is about to restore.
  const counter = await startJob('Application', 100);
  await counter.restarted(counter.first);
  const verdict = await waitFor(
    'doubled output',
    async () => {
      const found = await counter.verdictAfter('v1');
      return found.duplicated > 0 && found;
    },
    { timeoutMs: 180_000 },
  );
  console.log('Files:', formatVerdict(verdict));
  console.log('Kafka:', formatVerdict(await broker.verdictAfter(counter.name, 'v1')));
});
