// Apache's FlinkDeployment, on an API server with no nodes.
import { afterEach, beforeEach, expect, test } from 'vitest';
import { run } from '../../sandbox/command.ts';
import { CLI, startOperator, type Operator } from '../../sandbox/operator.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { useApiServer } from '../support/api-server.ts';
import { conditionOf } from '../support/conditions.ts';
import { flinkDeployment } from '../support/flink-deployment.ts';
import { flinkCluster } from '../support/manifests.ts';
import { openNamespace, type Namespace } from '../support/namespace.ts';

const KIND = 'FlinkDeployment';
const APIS = ['--apis', 'apache-flink'];

const server = useApiServer();
let ns: Namespace;
let operator: Operator | undefined;

const spillway = (...args: string[]) =>
  run(process.execPath, [CLI, ...args, '--kubeconfig', server.kubeconfig]);
const reaches = (name: string, reason: string) => ns.reaches(name, reason, undefined, KIND);

async function install() {
  await spillway('install-crds', ...APIS);
  await waitFor('the CRD to be served', () => ns.list(KIND));
}

function start() {
  operator = startOperator(server.kubeconfig, {
    flags: ['--namespaces', ns.name, '--engines', 'flink', ...APIS],
  });
}

beforeEach(async () => {
  ns = await openNamespace(server.kubeconfig);
});
afterEach(async () => {
  await operator?.stop();
  await ns.close();
});

test('its CRD is installed only when it is asked for', async () => {
  expect(await ns.kubectl(['get', 'crds'])).not.toContain('flink.apache.org');
  await install();
  expect(await ns.kubectl(['get', 'crds'])).toContain('flinkdeployments.flink.apache.org');
});

test("it gets Apache's children and status, and a refused edit leaves them alone", async () => {
  await install();
  start();
  await ns.create(flinkCluster('neighbour'));
  await ns.create(flinkDeployment('orders'));
  await ns.until('Deployment', 'orders-taskmanager', Boolean);
  const { metadata, status } = await reaches('orders', 'WaitingForPods');
  expect(status).toMatchObject({
    lifecycleState: 'DEPLOYED',
    jobManagerDeploymentStatus: 'DEPLOYING',
    jobStatus: { jobId: status.spillway.revision.launchId, state: 'RECONCILING' },
    spillway: {
      job: { state: 'Deploying', guard: { store: expect.stringMatching(/flinkdeployment\/orders$/) } },
    },
  });
  const jobManager = await ns.get('Deployment', 'orders');
  for (const child of [
    jobManager,
    await ns.get('Service', 'orders-rest'),
    await ns.get('ConfigMap', 'flink-config-orders'),
  ])
    expect(child.metadata.ownerReferences).toMatchObject([{ kind: KIND, uid: metadata.uid }]);
  await ns.reaches('neighbour', 'WaitingForPods');
  expect(await spillway('status', 'flinkdeployment/orders', '-n', ns.name).catch(String)).toContain(
    'WaitingForPods',
  );

  await ns.patch(KIND, 'orders', { spec: { image: 'flink:1.20.1', job: { upgradeMode: 'stateless' } } });
  expect(conditionOf(await reaches('orders', 'Unsupported'), 'Stalled').message).toContain(
    'spec.job.upgradeMode',
  );
  expect((await ns.get('Deployment', 'orders')).spec).toEqual(jobManager.spec);
});

test('a job that is created suspended gets nothing until it is resumed, and loses its pods when it is suspended', async () => {
  await install();
  start();
  await ns.create(flinkDeployment('orders', { job: { state: 'suspended' } }));
  await reaches('orders', 'JobSuspended');
  expect(await ns.list('Deployment')).toEqual([]);
  await ns.patch(KIND, 'orders', { spec: { job: { state: 'running' } } });
  await ns.until('Deployment', 'orders-taskmanager', Boolean);
  await ns.patch(KIND, 'orders', { spec: { job: { state: 'suspended' } } });
  expect((await reaches('orders', 'JobSuspended')).status.lifecycleState).toBe('SUSPENDED');
  await ns.gone('Deployment', 'orders');
});
