// `spillway migrate` against objects that are shaped as each operator's. No pod runs here, so the test removes an
// operator's pod where Kubernetes would.
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { isWrite, startFaultProxy, type FaultProxy } from '../../sandbox/fault-proxy.ts';
import { startOperator } from '../../sandbox/operator.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { findAccess } from '../../src/kube/access.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { CRDS, DEPLOYMENTS, PODS } from '../../src/kube/resources.ts';
import { WEBHOOK_CONFIGURATIONS } from '../../src/migrate/model.ts';
import { KINDS } from '../../src/operator/kinds.ts';
import { toCrd } from '../../src/schema/crd.ts';
import { useApiServer } from '../support/api-server.ts';
import { configMap, deployment, on, overrideFor, policyFor } from '../support/fleet-manifests.ts';
import { flinkDeployment } from '../support/flink-deployment.ts';
import { foreignChildren, foreignStatus } from '../support/foreign.ts';
import { applyAll, migrate, operatorObjects, webhookObjects } from '../support/former-operator.ts';
import { kafkaCluster, kafkaTopic } from '../support/kafka-manifests.ts';
import { flinkCluster } from '../support/manifests.ts';
import { openNamespace, type Namespace } from '../support/namespace.ts';
import { application, sparkCluster } from '../support/spark.ts';

/** What marks a status as Spillway's. */
const REPORTED = {
  conditions: [
    {
      type: 'Ready',
      status: 'True',
      reason: 'Running',
      message: '',
      lastTransitionTime: '2026-01-01T00:00:00Z',
    },
  ],
};

const server = useApiServer('none');
let proxy: FaultProxy;
let client: KubeClient;
let ns: Namespace;
let directory: string;

beforeAll(async () => {
  proxy = await startFaultProxy(server.kubeconfig);
  client = new KubeClient(await findAccess(server.kubeconfig, undefined), { timeoutMs: 30_000 });
  ns = await openNamespace(server.kubeconfig, 'team');
});
beforeEach(() => {
  directory = mkdtempSync(join(tmpdir(), 'spillway-migration-'));
  return () => rmSync(directory, { recursive: true });
});
afterAll(() => Promise.all([proxy.stop(), client.close(), ns.close()]));

/** The command's output, which begins with `FAILED` if it did. */
const run = (...args: string[]) =>
  migrate(proxy.kubeconfig, directory, ...args, '--directory', 'files').catch(
    (error) => `FAILED ${error.message}`,
  );
const fileOf = (name: string) => join(directory, 'files', name);

async function runWithNoWrite(...args: string[]) {
  const before = proxy.requests.length;
  const output = await run(...args);
  expect(proxy.requests.slice(before).filter(isWrite)).toEqual([]);
  return output;
}

/** Ends each run just after the first write that no earlier run has made. Returns how many ended so. */
async function runCrashing(...args: string[]) {
  const made = new Set<string>();
  proxy.intercept((request) => {
    const key = `${request.path} ${request.method === 'POST' ? request.body : ''}`;
    if (!isWrite(request) || made.has(key)) return undefined;
    made.add(key);
    return { type: 'lose-reply' };
  });
  onTestFinished(() => proxy.intercept());
  for (let crashes = 0; crashes < 15; crashes++) {
    const output = await run(...args);
    if (output.startsWith('FAILED')) expect(output).toContain('Repeat the command');
    else {
      proxy.intercept();
      return crashes;
    }
  }
  throw new Error('the command makes no progress');
}

/** Another operator's CRD: it lacks Spillway's category, and keeps any field. */
async function installTheirCrd(kind: string, edit: (spec: any) => unknown = () => undefined) {
  const crd: any = structuredClone(toCrd(KINDS.find(({ resource }) => resource.kind === kind)!));
  delete crd.spec.names.categories;
  for (const version of crd.spec.versions)
    version.schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  edit(crd.spec);
  await client.create(CRDS, crd);
  const path = `/apis/${crd.spec.group}/${crd.spec.versions[0].name}/${crd.spec.names.plural}`;
  await waitFor('the CRD to be served', () => client.read(path));
  return (): Promise<any> => client.get(CRDS, crd.metadata);
}

async function create(object: any, status?: object) {
  const created = await ns.create(object);
  return status ? ns.patch(object.kind, object.metadata.name, { status }, 'status') : created;
}

const installOperator = (name: string, image: string, pod: object = {}) =>
  applyAll(server.kubeconfig, operatorObjects(name, { containers: [{ name: 'main', image }], ...pod }));

/** They refuse every write to the group. The Service has no address, so the API server dials nothing. */
function installWebhooks(name: string, group: string) {
  const [service, ...webhooks]: any[] = webhookObjects(name, group);
  return applyAll(server.kubeconfig, [
    { ...service, spec: { ...service.spec, clusterIP: 'None' } },
    ...webhooks,
  ]);
}

const operatorOf = (name: string): Promise<any> => client.get(DEPLOYMENTS, { name, namespace: name });
const replicasOf = async (name: string) => (await operatorOf(name)).spec.replicas;
const webhooksOf = async (name: string) =>
  (await Promise.all(WEBHOOK_CONFIGURATIONS.map((each) => client.get(each, { name })))).filter(Boolean);
const isHandedOver = async (kind: string, name: string) =>
  (await ns.get(kind, name)).metadata.annotations?.['spillway.dev/adopt'] === 'true';

const addPod = (namespace: string, owner: string, app: string) =>
  client.create(PODS, {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name: `${owner}-x`,
      namespace,
      labels: { 'app.kubernetes.io/name': app },
      ownerReferences: [
        { apiVersion: 'apps/v1', kind: 'ReplicaSet', name: owner, uid: 'any', controller: true },
      ],
    },
    spec: { containers: [{ name: 'main', image: 'any' }] },
  });

test('a FlinkCluster moves to Spillway and back, though the command dies after every write', async () => {
  const conversion = {
    strategy: 'Webhook',
    webhook: {
      clientConfig: { service: { name: 'spotify', namespace: 'spotify' } },
      conversionReviewVersions: ['v1'],
    },
  };
  const readCrd = await installTheirCrd('FlinkCluster', (spec) => (spec.conversion = conversion));
  const theirCrd = await readCrd();
  const spec = {
    jobManager: {},
    taskManager: { replicas: 1, resources: { limits: { cpu: 0.5, memory: '2Gi' } } },
  };
  const cluster = await create(flinkCluster('session', spec), foreignStatus('session', 'spotify'));
  for (const child of foreignChildren(cluster, 'spotify')) await ns.create(child);
  const recorded = structuredClone<any>(cluster.spec);
  recorded.taskManager.resources.limits.cpu = '500m';
  const metadata = { name: 'session-6d5f8c9b7' };
  await ns.create({
    apiVersion: 'apps/v1',
    kind: 'ControllerRevision',
    metadata,
    revision: 3,
    data: { spec: recorded },
  });
  await installOperator('spotify', 'registry.example:5000/spotify/flink-operator:v0.5.1@sha256:00');
  await client.patch(DEPLOYMENTS, { name: 'spotify', namespace: 'spotify' }, { spec: { replicas: 2 } });

  await create(flinkCluster('typo', { imagee: 'x' }));
  await create(flinkCluster('upgrading'), {
    state: 'Running',
    revision: { currentRevision: 'a-1', nextRevision: 'b-2' },
  });
  await ns.patch('FlinkCluster', 'session', { spec: { flinkProperties: { 'pipeline.name': 'unseen' } } });
  const refusal = await runWithNoWrite('flinkcluster');
  expect(refusal).toMatch(/^FAILED/);
  expect(refusal).toContain('error: FlinkCluster/team/typo: spec.imagee');
  expect(refusal).toContain('error: FlinkCluster/team/upgrading: an upgrade is under way');
  expect(refusal).toContain('has not seen the edit of spec.flinkProperties["pipeline.name"];');
  for (const name of ['typo', 'upgrading']) await ns.remove('FlinkCluster', name);
  await ns.patch('FlinkCluster', 'session', { spec: { flinkProperties: null } });
  await installWebhooks('spotify', 'flinkoperator.k8s.io');

  expect(await runWithNoWrite('flinkcluster', '--dry-run')).toContain(
    'would hand over FlinkCluster/team/session',
  );
  expect(existsSync(join(directory, 'files'))).toBe(false);

  // The scaling, two webhooks, two CRDs and the hand-over.
  expect(await runCrashing('flinkcluster')).toBe(6);
  expect(await runWithNoWrite('flinkcluster')).toContain('There is nothing left to do');
  expect([await replicasOf('spotify'), await webhooksOf('spotify')]).toEqual([0, []]);
  expect(await readCrd()).toMatchObject({
    metadata: { uid: theirCrd.metadata.uid },
    spec: { conversion: { strategy: 'None' }, names: { categories: ['spillway'] } },
  });
  expect([fileOf(''), fileOf('backup.json')].map((path) => statSync(path).mode & 0o777)).toEqual([
    0o700, 0o600,
  ]);

  const spillway = startOperator(server.kubeconfig, { flags: ['--engines', 'flink'] });
  onTestFinished(() => spillway.stop().then(() => undefined));
  await ns.until(
    'FlinkCluster',
    'session',
    ({ status }) => status.revision.adopted && status.components?.jobManager,
  );
  await waitFor('its NetworkPolicy', async () => (await ns.list('NetworkPolicy')).length > 0);
  await spillway.stop();

  const pod = await addPod('team', 'spillway-1', 'spillway');
  expect(await runWithNoWrite('flinkcluster', '--undo')).toContain("Pod/team/spillway-1-x: is Spillway's");
  await client.delete(PODS, pod.metadata);
  const noBackup = migrate(proxy.kubeconfig, directory, 'flinkcluster', '--undo');
  await expect(noBackup).rejects.toThrow('there is no backup');

  expect(await runCrashing('flinkcluster', '--undo')).toBeGreaterThanOrEqual(6);
  expect((await readCrd()).spec).toEqual(theirCrd.spec);
  expect(await replicasOf('spotify')).toBe(2);
  expect(await webhooksOf('spotify')).toHaveLength(2);
  const { revision, ...status } = cluster.status;
  expect((await ns.get('FlinkCluster', 'session')).status).toEqual(status);
  expect(await isHandedOver('FlinkCluster', 'session')).toBe(false);
  expect(await ns.list('NetworkPolicy')).toEqual([]);
  expect(await ns.list('StatefulSet')).toHaveLength(2);
});

test("the defaults of Apache's Flink operator count in the check, and go into the chart's values", async () => {
  await installTheirCrd('FlinkDeployment');
  const manifest = flinkDeployment('orders', {
    flinkConfiguration: { 'execution.checkpointing': { interval: '1 min' } },
  });
  await create(manifest);
  const items = [{ key: 'config.yaml', path: 'config.yaml' }];
  await installOperator('apache', 'ghcr.io/apache/flink-kubernetes-operator:1.14.0', {
    volumes: [{ name: 'conf', configMap: { name: 'flink-operator-config', items } }],
  });
  expect(await runWithNoWrite('apache-flink')).toMatch(/error: FlinkDeployment\/team\/orders: .*checkpoint/);

  const mounted = {
    'config.yaml': 'execution.checkpointing:\n  dir: s3://site/c\n  savepoint-dir: s3://site/s\n',
  };
  const metadata = { name: 'flink-operator-config', namespace: 'apache' };
  const data = { ...mounted, 'flink-conf.yaml': 'parallelism.default: 1' };
  await applyAll(server.kubeconfig, [{ apiVersion: 'v1', kind: 'ConfigMap', metadata, data }]);
  expect(await run('apache-flink')).toContain("--set 'apis={apache-flink}' --values files/values.yaml");
  expect(parse(readFileSync(fileOf('values.yaml'), 'utf8'))).toEqual({
    flinkDefaults: mounted,
    jobAccounts: { flink: { create: false } },
  });
  expect(await replicasOf('apache')).toBe(0);
});

test('Koperator is told from a namesake, and is started again if it has work to finish', async () => {
  const readCrd = await installTheirCrd('KafkaCluster');
  await installTheirCrd('KafkaTopic');
  await create(kafkaCluster(), { state: 'ClusterRunning' });
  const finalizers = ['finalizer.kafkatopics.kafka.banzaicloud.io'];
  await create({ ...kafkaTopic('orders'), metadata: { name: 'orders', finalizers } }, { state: 'created' });
  await ns.create(deployment('namesake', 1, { image: 'stackable/kafka-operator:25' }));
  await installOperator('koperator', 'mirror/renamed:1');

  const unknown = await runWithNoWrite('koperator');
  expect(unknown).toContain('error: Koperator: no Deployment is certain to be it');
  expect(unknown).toContain('note: Deployment/team/namesake: has an image like');

  const pod = await addPod('koperator', 'koperator-1', 'koperator');
  const named = ['koperator', '--deployment', 'koperator/koperator'];
  expect(await run(...named, '--wait-seconds', '1')).toContain('koperator-1-x is still there after 1 s');
  expect((await readCrd()).spec.names.categories).toBeUndefined();
  expect(await run('koperator', '--undo')).toContain('scale Deployment/koperator/koperator to 1');

  const interrupted = run(...named);
  await waitFor('the scaling', async () => (await replicasOf('koperator')) === 0);
  await ns.patch('KafkaCluster', 'kafka', { status: { state: 'ClusterRollingUpgrading' } }, 'status');
  await client.delete(PODS, pod.metadata);
  expect(await interrupted).toContain('its state is ClusterRollingUpgrading');
  expect(await replicasOf('koperator')).toBe(1);
  await ns.patch('KafkaCluster', 'kafka', { status: { state: 'ClusterRunning' } }, 'status');

  const [, stranger, orphan]: any[] = webhookObjects('policy', 'kafka.banzaicloud.io');
  stranger.webhooks[0].failurePolicy = 'Ignore';
  await applyAll(server.kubeconfig, [stranger, { ...orphan, metadata: { name: 'orphan' } }]);
  expect(await runWithNoWrite(...named)).toContain(
    'ValidatingWebhookConfiguration/orphan: would refuse writes',
  );
  expect(await run(...named, '--webhook', 'orphan')).toContain('hand over KafkaTopic/team/orders');
  expect([await webhooksOf('orphan'), await webhooksOf('policy')].map(({ length }) => length)).toEqual([
    0, 1,
  ]);
  expect((await ns.get('Deployment', 'namesake')).spec.replicas).toBe(1);
  expect(await isHandedOver('KafkaCluster', 'kafka')).toBe(true);

  await ns.patch('KafkaTopic', 'orders', { metadata: { finalizers: ['spillway.dev/orderly-stop'] } });
  expect(await runWithNoWrite('koperator', '--undo')).toContain('Spillway has begun to take it over');
  await ns.patch('KafkaTopic', 'orders', { status: REPORTED }, 'status');
  expect(await run('koperator', '--undo')).toContain('give back KafkaTopic/team/orders');
  expect((await ns.get('KafkaTopic', 'orders')).metadata.finalizers).toEqual(finalizers);
});

test("the Spark operator's older stored versions are rewritten, and its sentinel is left", async () => {
  const readCrd = await installTheirCrd('SparkApplication', ({ versions }) => {
    versions.push({ ...versions[0], name: 'v1alpha1' });
    versions[0].storage = false;
  });
  await installTheirCrd('SparkCluster', (spec) => (spec.versions = [{ ...spec.versions[1], storage: true }]));
  await installOperator('spark', 'apache/spark-kubernetes-operator:0.4.0');
  const status = { currentState: { currentStateSummary: 'RunningHealthy' } };
  for (const name of ['pi', 'skipped']) await create(application(name), status);
  const sentinel = { name: 'sentinel', labels: { 'spark.operator/sentinel': 'true' } };
  await create({ ...application('sentinel'), metadata: sentinel }, status);
  await applyAll(server.kubeconfig, [
    {
      ...sparkCluster('c'),
      apiVersion: 'spark.apache.org/v1beta1',
      metadata: { name: 'c', namespace: 'team' },
    },
  ]);
  expect(await runWithNoWrite('apache-spark')).toContain('stores spark.apache.org/v1alpha1, which Spillway');

  const crd = await readCrd();
  for (const version of crd.spec.versions) version.storage = version.name === 'v1';
  await client.replace(CRDS, crd);
  const output = await run('apache-spark', '--skip', 'sparkapplication/team/skipped');
  expect(output).toContain('note: SparkCluster/team/c: no operator has run it yet');
  expect((await readCrd()).status.storedVersions).toEqual(['v1']);
  const handedOver = ['pi', 'skipped', 'sentinel'].map((name) => isHandedOver('SparkApplication', name));
  expect(await Promise.all(handedOver)).toEqual([true, false, false]);

  await ns.patch('SparkApplication', 'pi', { status: REPORTED }, 'status');
  expect(await runWithNoWrite('apache-spark', '--undo')).toContain('cannot take over what Spillway has run');
  await ns.remove('SparkApplication', 'pi');
  expect(await run('apache-spark', '--undo')).toContain('scale Deployment/spark/spark to 1');
  expect(await ns.kubectl(['get', 'sparkclusters.v1beta1.spark.apache.org', '-o', 'name'])).toContain('/c');
});

test("Karmada's controllers stop, its API server is left as it is, and its policies are written out", async () => {
  const readCrd = await installTheirCrd('PropagationPolicy');
  await installTheirCrd('OverridePolicy');
  const template = configMap('settings');
  await create(policyFor(template, on('east'), {}, 'pinned'));
  await create(policyFor(template, {}, {}, 'anywhere'));
  await create(
    overrideFor(template, { east: { labelsOverrider: [{ operator: 'add', value: { a: 'b' } }] } }),
  );
  await installOperator('karmada', 'karmada/karmada-controller-manager:v1.15.0');
  const { metadata } = await readCrd();
  await ns.create(deployment('other-karmada', 1, { image: 'karmada/karmada-scheduler:v1.15.0' }));
  expect(await runWithNoWrite('karmada')).toContain('no Deployment is certain to be it');
  await ns.remove('Deployment', 'other-karmada');

  const output = await run('karmada', '--host-kubeconfig', server.kubeconfig);
  expect(output).toContain('note: PropagationPolicy/team/anywhere: a new hub may choose other members');
  expect(output).not.toContain('team/pinned');
  expect(await replicasOf('karmada')).toBe(0);
  expect((await readCrd()).metadata.generation).toBe(metadata.generation);
  const manifests = parseAllDocuments(readFileSync(fileOf('manifests.yaml'), 'utf8')).map((each) =>
    each.toJS(),
  );
  expect(manifests.map((each) => [each.metadata, each.spec.conflictResolution])).toEqual([
    [{ name: 'settings', namespace: 'team' }, undefined],
    [{ name: 'anywhere', namespace: 'team' }, 'Overwrite'],
    [{ name: 'pinned', namespace: 'team' }, 'Overwrite'],
  ]);

  expect(await runWithNoWrite('karmada', '--undo')).toContain('add --already-stopped');
  await run('karmada', '--undo', '--already-stopped');
  expect(await replicasOf('karmada')).toBe(1);
});
