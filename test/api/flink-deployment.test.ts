// Apache's FlinkDeployment, on an API server with no nodes.
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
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

function start(...flags: string[]) {
  operator = startOperator(server.kubeconfig, {
    flags: ['--namespaces', ns.name, '--engines', 'flink', ...APIS, ...flags],
  });
}

beforeEach(async () => {
  ns = await openNamespace(server.kubeconfig);
});
afterEach(async () => {
  await operator?.stop();
  await ns.close();
});

test('its CRDs are printed only when they are asked for, and fit a client-side apply that then shows no difference', async () => {
  const crds = (...flags: string[]) =>
    run(process.execPath, [CLI, 'crds', '--role', 'member', '--engines', 'flink', '-o', 'json', ...flags]);
  expect(await crds()).not.toContain('flink.apache.org');
  const { items, ...list } = JSON.parse(await crds(...APIS));
  const own = items.filter(({ spec }: any) => spec.group === 'flink.apache.org');
  expect(own).toHaveLength(3);
  await ns.kubectl(['apply', '-f', '-'], JSON.stringify({ ...list, items: own }));
  // Argo CD calls a CRD out of sync if the API server drops or changes any of its fields.
  for (const crd of own)
    expect(JSON.parse(await ns.kubectl(['get', 'crd', crd.metadata.name, '-o', 'json']))).toMatchObject(crd);
});

test('the API server takes what Apache would, and the children that it becomes', async () => {
  await install();
  const main = (container: object) => ({ containers: [{ name: 'flink-main-container', ...container }] });
  const resources = { requests: { cpu: 0.5, memory: '2048m' }, limits: { cpu: '2', memory: '3Gi' } };
  const rich = {
    flinkVersion: 'v2_1',
    flinkConfiguration: {
      'high-availability': { type: 'kubernetes', storageDir: 's3://state/ha' },
      'kubernetes.secrets': 'keys:/keys',
      'kubernetes.taskmanager.labels': 'team:orders',
      'job.autoscaler.enabled': true,
      's3.secret-key': 'hunter2-hunter2',
    },
    podTemplate: {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'template' },
      spec: {
        ...main({ env: [{ name: 'A', value: 'shared' }] }),
        initContainers: [{ name: 'wait', image: 'busybox' }],
      },
      status: {},
    },
    jobManager: { replicas: 2, resources },
    taskManager: { resources, podTemplate: { spec: main({ env: [{ value: 'own' }] }) } },
    ingress: { template: 'flink.example.com/{{namespace}}/{{name}}(/|$)(.*)', className: 'nginx' },
    logConfiguration: { 'log4j-console.properties': 'rootLogger.level = WARN' },
  };
  const manifests = ['native', 'standalone'].flatMap((mode) => [
    flinkDeployment(`${mode}-job`, {
      mode,
      ...rich,
      job: { upgradeMode: 'last-state', entryClass: undefined },
    }),
    flinkDeployment(`${mode}-old`, { mode, flinkVersion: 'v1_15', job: { upgradeMode: undefined } }),
    flinkDeployment(`${mode}-session`, { mode, job: null }),
  ]);
  const listOf = (items: object[]) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  const rendered = await run(process.execPath, [CLI, 'render', '-', '-n', ns.name, '-o', 'json'], {
    input: listOf(manifests),
  });
  const { items: children } = JSON.parse(rendered);
  // Flink makes a native cluster's TaskManagers from this file.
  const pods = children.flatMap(({ metadata, data }: any) => {
    const template = data?.['taskmanager-pod-template.yaml'] && parse(data['taskmanager-pod-template.yaml']);
    return template
      ? {
          apiVersion: 'v1',
          kind: 'Pod',
          metadata: { ...template.metadata, name: metadata.name },
          spec: template.spec,
        }
      : [];
  });
  expect(pods).toHaveLength(3);
  await ns.create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'flink' } });
  const all = [...manifests, ...children, ...pods];
  const created = await ns.kubectl(
    ['create', '--dry-run=server', '--validate=strict', '-o', 'name', '-f', '-'],
    listOf(all),
  );
  expect(created.trim().split('\n')).toHaveLength(all.length);
});

test("a change of the site's defaults leaves a cluster alone, scaling resizes it, and its next launch takes them", async () => {
  const folder = await mkdtemp(join(tmpdir(), 'spillway-defaults-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  async function startWith(port: number) {
    await operator?.stop();
    await writeFile(join(folder, 'config.yaml'), `rest:\n  port: ${port}\n`);
    start('--flink-defaults', folder);
  }
  const restPort = async () => (await ns.get('Service', 'shared-rest')).spec.ports[0].port;
  await install();
  await startWith(8082);
  const { spec, ...canary } = flinkDeployment('canary');
  await ns.create({ ...canary, metadata: { name: 'canary', labels: { 'flink.apache.org/canary': 'true' } } });
  await ns.create(flinkDeployment('shared', { job: null }));
  await ns.until('Deployment', 'shared-taskmanager', Boolean);
  const before = await ns.get('Deployment', 'shared');

  await startWith(8083);
  await ns.kubectl(['scale', 'flinkdeployment/shared', '--replicas=3']);
  await ns.until('Deployment', 'shared-taskmanager', (found) => found.spec.replicas === 3);
  await ns.until(KIND, 'shared', ({ status }) => status.taskManager.replicas === 3);
  expect(await ns.get('Deployment', 'shared')).toEqual(before);
  expect(await restPort()).toBe(8082);

  await ns.patch(KIND, 'shared', { spec: { restartNonce: 1 } });
  await waitFor('the new port', async () => (await restPort()) === 8083);
  expect((await ns.get(KIND, 'canary')).status).toBeUndefined();
});

test("it gets Apache's children and status, and a refused edit leaves them alone", async () => {
  await install();
  start();
  await ns.create(flinkCluster('neighbour'));
  await ns.create(flinkDeployment('orders'));
  await ns.until('Deployment', 'orders-taskmanager', Boolean);
  const { metadata, status } = await ns.until(
    KIND,
    'orders',
    (found) => found.status.lifecycleState === 'DEPLOYED',
  );
  expect(status).toMatchObject({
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

  await ns.patch(KIND, 'orders', { spec: { mode: 'native' } });
  expect(conditionOf(await reaches('orders', 'InvalidSpec'), 'Stalled').message).toContain('spec.mode');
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

test('a native one gains an Ingress with no restart, and keeps its JobManager if its TaskManagers would be refused', async () => {
  await install();
  start();
  await ns.create(flinkDeployment('orders', { mode: undefined }));
  await reaches('orders', 'WaitingForPods');
  const jobManager = await ns.until('Deployment', 'orders', Boolean);
  const policy = await ns.until('NetworkPolicy', 'orders-flink-ports', Boolean);
  expect(policy.spec.podSelector.matchLabels).toEqual({ app: 'orders' });

  await ns.patch(KIND, 'orders', { spec: { ingress: { template: '{{name}}.example.com' } } });
  expect((await ns.until('Ingress', 'orders', Boolean)).spec.rules[0].host).toBe('orders.example.com');

  const tolerations = [{ key: 'spot', operator: 'Exists', value: 'yes' }];
  await ns.patch(KIND, 'orders', { spec: { taskManager: { podTemplate: { spec: { tolerations } } } } });
  expect(conditionOf(await reaches('orders', 'ChildRejected'), 'Stalled').message).toContain(
    'tolerations[0]',
  );
  const { metadata, spec } = await ns.get('Deployment', 'orders');
  expect([metadata.uid, spec]).toEqual([jobManager.metadata.uid, jobManager.spec]);
});
