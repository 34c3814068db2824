// Apache's FlinkDeployment, on real pods and real Flink, with no more rights than Apache's `flink` Role gives.
import { expect, test } from 'vitest';
import { waitFor } from '../../sandbox/wait.ts';
import { startCounterDeployment } from '../support/counter-deployment.ts';
import { counterArgs, jobOf, type Counter } from '../support/counter.ts';
import { useTestbed } from '../support/testbed.ts';

const KIND = 'FlinkDeployment';
const PASSWORD = 'correct-horse-battery';

const testbed = useTestbed(['flink:1.20.0', 'flink:2.1.0']);

const namesOf = async (counter: Counter, kind: string) =>
  (await counter.list(kind, 'app=counter')).map(({ metadata }) => metadata.name);

/** Upgrades the job to the label v2, and checks that nothing of the launch before is left. */
async function upgrade(counter: Counter, before: any, spec: any = {}) {
  await counter.edit({ ...spec, job: { args: counterArgs('v2') } });
  const after = await counter.expectRunning('v2');
  expect(jobOf(after).id).not.toBe(jobOf(before).id);
  const pods = await counter.list('Pod', 'app=counter');
  expect(pods.map(({ metadata }) => metadata.labels['spillway.dev/launch'])).toEqual([
    jobOf(after).id,
    jobOf(after).id,
  ]);
  return after;
}

/** The job must come back under the same launch, since its JobManager needs no operator to restart. */
async function outliveJobManager(counter: Counter, before: any, lose: () => Promise<unknown>) {
  await lose();
  await counter.restarted(before);
  expect(jobOf(await counter.expectRunning('v2')).id).toBe(jobOf(before).id);
}

test('a native job with savepoints keeps its secrets, is upgraded to 2.x, outlives its JobManager, and leaves nothing', async () => {
  const counter = await startCounterDeployment(testbed, {
    flinkConfiguration: {
      'orders.password': PASSWORD,
      'containerized.taskmanager.env.DB_PASSWORD': PASSWORD,
    },
  });
  const first = await counter.expectRunning('v1');
  expect(first.status).toMatchObject({
    lifecycleState: 'STABLE',
    jobManagerDeploymentStatus: 'READY',
    jobStatus: { state: 'RUNNING' },
  });
  expect(await namesOf(counter, 'Service')).toEqual(['counter', 'counter-rest']);
  const [taskManager] = await counter.list('Pod', 'component=taskmanager');
  expect(taskManager.metadata.name).toBe('counter-taskmanager-1-1');
  expect(taskManager.spec.containers.at(-1).resources).toEqual({
    requests: { cpu: '100m', memory: '1536Mi' },
    limits: { cpu: '2', memory: '1536Mi' },
  });
  const script = 'echo $DB_PASSWORD; grep -h ^orders.password $FLINK_CONF_DIR/*.yaml';
  expect(await counter.kubectl(['exec', taskManager.metadata.name, '--', 'sh', '-c', script])).toBe(
    `${PASSWORD}\norders.password: ${PASSWORD}\n`,
  );
  for (const command of [
    ['get', 'pods,configmaps,deployments,controllerrevisions', '-o', 'json'],
    ['logs', '-l', 'app=counter', '--all-containers', '--tail=-1'],
  ])
    expect((await counter.kubectl(command)).includes(PASSWORD), command.join(' ')).toBe(false);

  const second = await upgrade(counter, first, { image: 'flink:2.1.0', flinkVersion: 'v2_1' });
  expect(jobOf(second).fromSavepoint).toMatch(/^file:\/data\/savepoints\/savepoint-/);
  await outliveJobManager(counter, second, () => counter.killJobManager());

  await counter.kubectl(['delete', KIND, 'counter']);
  const left = ['get', 'deployments,services,configmaps,pods', '-l', 'app=counter', '-o', 'name'];
  await waitFor('its objects to go', async () => (await counter.kubectl(left)) === '', {
    timeoutMs: 120_000,
  });
});

test('a native job with high availability is upgraded from its last state, and outlives its JobManager', async () => {
  const counter = await startCounterDeployment(testbed, {
    isHighlyAvailable: true,
    upgradeMode: 'last-state',
  });
  const first = await counter.expectRunning('v1');
  expect(await namesOf(counter, 'Service')).toEqual(['counter-rest']);
  const second = await upgrade(counter, first);
  expect(jobOf(second).fromSavepoint).toMatch(/\/chk-\d+$/);
  await outliveJobManager(counter, second, () =>
    counter.kubectl(['delete', 'pod', '-l', 'component=jobmanager', '--grace-period=1']),
  );
});

test('a native job says why it gets no TaskManager, and is rolled back from an edit that crashes them', async () => {
  const rollback = { 'deployment.rollback.enabled': true, 'deployment.readiness.timeout': '90 s' };
  const counter = await startCounterDeployment(
    testbed,
    { flinkConfiguration: { 'kubernetes.operator': rollback } },
    (_, ns) => ns.kubectl(['create', 'quota', 'few', '--hard=pods=1']),
  );
  const says = (text: string) =>
    counter.until(
      KIND,
      'counter',
      ({ status }) => status?.conditions?.some(({ message }) => message?.includes(text)),
      120_000,
    );
  await says('exceeded quota: few');
  await counter.kubectl(['delete', 'quota', 'few']);
  await counter.expectRunning('v1');

  const env = [{ name: 'ENABLE_BUILT_IN_PLUGINS', value: 'missing.jar' }];
  await counter.edit({
    taskManager: { podTemplate: { spec: { containers: [{ name: 'flink-main-container', env }] } } },
  });
  await says('names missing.jar');
  await counter.expectRunning('v1', 'RolledBack');
});

test('a native job with no checkpoints, and so no guard, runs', async () => {
  const counter = await startCounterDeployment(testbed, { upgradeMode: 'stateless' }, (spec) => {
    for (const key of Object.keys(spec.flinkConfiguration))
      if (key.startsWith('execution.checkpointing')) delete spec.flinkConfiguration[key];
  });
  await counter.reaches('JobRunning');
  const [{ spec }] = await counter.list('Pod', 'component=jobmanager');
  expect(spec.containers).toHaveLength(1);
});

test('a standalone job is upgraded, and outlives its JobManager', async () => {
  const counter = await startCounterDeployment(testbed, { mode: 'standalone' });
  const first = await counter.expectRunning('v1');
  expect(await namesOf(counter, 'Deployment')).toEqual(['counter', 'counter-taskmanager']);
  const second = await upgrade(counter, first);
  expect(jobOf(second).fromSavepoint).toMatch(/^file:\/data\/savepoints\/savepoint-/);
  await outliveJobManager(counter, second, () => counter.killJobManager());
});
