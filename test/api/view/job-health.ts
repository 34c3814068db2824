// What the operator says of a JobManager that crashes, answers garbage or completes no checkpoints. The test plays
// the node, and the proxy answers for Flink.
import { expect, test } from 'vitest';
import type { Fault, ProxiedRequest } from '../../../sandbox/fault-proxy.ts';
import { waitFor } from '../../../sandbox/wait.ts';
import { conditionOf } from '../../support/conditions.ts';
import { crashLog, kubeletTail } from '../../support/crash-log.ts';
import { flinkApplication } from '../../support/fleet-manifests.ts';
import { flinkCluster } from '../../support/manifests.ts';
import { isWrite, namespaceForTest, operatorForTest } from '../../support/operators.ts';
import { PASSWORD } from '../../support/view-manifests.ts';
import { isForFlink, type Testbed } from './testbed.ts';

const RUNNING = { running: { startedAt: new Date().toISOString() } };
const json = (body: object): Fault => ({ type: 'answer', code: 200, body: JSON.stringify(body) });

async function setUp(testbed: Testbed, cluster: any) {
  const ns = await namespaceForTest(testbed.east);
  const { proxy } = await operatorForTest(testbed.east, ['--namespaces', ns.name, '--poll-seconds', '1']);
  const { name } = await ns.create(cluster).then(({ metadata }) => metadata);
  const { template } = (await ns.until('StatefulSet', `${name}-jobmanager`, Boolean)).spec;
  await ns.reaches(name, 'WaitingForPods');
  await ns.kubectl(['create', 'serviceaccount', 'default']).catch(() => undefined);
  const pod = `${name}-jobmanager-0`;
  await ns.create({
    apiVersion: 'v1',
    kind: 'Pod',
    ...template,
    metadata: { ...template.metadata, name: pod },
  });
  return {
    ns,
    proxy,
    answer: (flink: (request: ProxiedRequest) => Fault) =>
      proxy.intercept((request) => (isForFlink(request) ? flink(request) : undefined)),
    setJobManager: (container: object) =>
      ns.patch(
        'Pod',
        pod,
        {
          status: {
            containerStatuses: [{ name: 'jobmanager', ready: false, restartCount: 1, ...container }],
          },
        },
        'status',
      ),
    setPodsReady: async () => {
      for (const { metadata, spec } of await ns.list('StatefulSet')) {
        const status = {
          replicas: spec.replicas,
          readyReplicas: spec.replicas,
          observedGeneration: metadata.generation,
        };
        await ns.patch('StatefulSet', metadata.name, { status }, 'status');
      }
    },
    says: (reason: string, words: string) =>
      ns.until('FlinkCluster', name, (found) => {
        const summary = conditionOf(found, 'Ready');
        return summary.reason === reason && summary.message.includes(words);
      }),
  };
}

const exited = (exitCode: number, message: string, finishedAt = '2030-01-01T00:00:00Z') => ({
  state: { waiting: { reason: 'CrashLoopBackOff' } },
  lastState: { terminated: { exitCode, message, finishedAt } },
});

export function jobHealth(testbed: Testbed) {
  test("names a crash's cause from the log, once, and says so if it may not read that", async () => {
    const session = flinkCluster('session', { flinkProperties: { 's3.secret-key': PASSWORD } });
    const { proxy, setJobManager, says, setPodsReady, ns } = await setUp(testbed, session);
    const log = crashLog(`java.io.IOException: the store refuses ${PASSWORD}`);
    const isForLog = ({ path }: ProxiedRequest) => path.includes('/log?container=jobmanager&previous=true');
    proxy.intercept((request) => (isForLog(request) ? { type: 'answer', code: 200, body: log } : undefined));
    await setJobManager(exited(1, kubeletTail(log)));
    await says('PodTrouble', 'exited with code 1: java.io.IOException: the store refuses ***');
    await ns.patch('FlinkCluster', 'session', { spec: { taskManager: { replicas: 7 } } });
    await ns.reaches('session', 'PodTrouble');
    expect(proxy.requests.filter(isForLog)).toHaveLength(1);

    proxy.intercept((request) => (isForLog(request) ? { type: 'answer', code: 403 } : undefined));
    await setJobManager(exited(1, kubeletTail(log), '2030-01-01T00:01:00Z'));
    await says('PodTrouble', "errors from Flink's shutdown hide the cause");

    let overview: Fault = { type: 'answer', code: 200, body: '<html>' };
    proxy.intercept((request) => (isForFlink(request) ? overview : undefined));
    await setJobManager({ ready: true, state: { ...RUNNING, waiting: null } });
    await says('JobManagerUnreachable', 'HTTP 200, and not from Flink. Waiting for pods');
    await setPodsReady();
    overview = json({ taskmanagers: 7 });
    await says('ClusterReady', 'ready for jobs');
  });

  test('drops a refusal once the guard has got through, names a garbled answer, and follows checkpoints', async () => {
    const { ns, proxy, answer, setJobManager, setPodsReady, says } = await setUp(
      testbed,
      flinkApplication('orders'),
    );
    const refusal = JSON.stringify({
      type: 'refused',
      reason: 'StoreUnreachable',
      message: 'no route to the store',
    });
    await setJobManager(exited(78, refusal));
    const { status } = await says('StoreUnreachable', 'no route to the store');

    answer(() => json({ jobs: [] }));
    await setJobManager({ ...exited(78, refusal), state: RUNNING });
    await says('WaitingForPods', 'Waiting for pods');
    await setJobManager({ ...exited(78, refusal), state: RUNNING, ready: true });
    await setPodsReady();
    await says('WaitingForJob', 'to be submitted');
    answer(() => ({ type: 'answer', code: 200, body: '{"jobs":"none"}' }));
    await says('JobManagerUnreachable', 'its answer about jobs is not what Flink sends');

    const startMs = Date.now() - 3_600_000;
    let tries = 1;
    let latest = (): object => ({});
    answer(({ path }) => {
      if (path.endsWith('/checkpoints/config')) return json({ interval: 10_000 });
      if (path.endsWith('/checkpoints')) return json({ latest: latest() });
      const times = { 'start-time': startMs, 'last-modification': startMs, duration: Date.now() - startMs };
      const tasks = { total: 1, running: 1 };
      return json({ jobs: [{ jid: status.components.job.id, state: 'RUNNING', tasks, ...times }] });
    });
    await says('Proving', 'is running');
    latest = () => ({ failed: { id: ++tries, failure_message: `Checkpoint ${tries} was declined` } });
    await says('CheckpointsOverdue', 'was declined');
    const failing = await ns.until('FlinkCluster', 'orders', (found) => found.status.components.job.healthy);
    expect(conditionOf(failing, 'Ready')).toMatchObject({ status: 'False', reason: 'CheckpointsOverdue' });
    expect(failing.status.revision.stableRevision).toBeUndefined();
    const [writes, seen] = [proxy.requests.filter(isWrite).length, tries];
    await waitFor('three more failures', () => tries >= seen + 3);
    expect(proxy.requests.filter(isWrite).slice(writes)).toEqual([]);

    latest = () => ({
      completed: { id: 99, trigger_timestamp: Date.now(), external_path: 's3://bucket/id/chk-99' },
    });
    const recovered = await says('JobRunning', 'is running');
    expect(recovered.status.revision.stableRevision).toBe(status.revision.currentRevision);
    expect(conditionOf(recovered, 'StateProtected')).toMatchObject({ status: 'True', reason: 'Protected' });
    expect((await ns.events('orders', 'JobRunning')).map(({ reason }) => reason)).not.toContain('Protected');
  });
}
