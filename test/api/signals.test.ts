// What Prometheus and Argo CD make of the engines' objects, on an API server with no nodes.
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { DEFAULT_KINDS } from '../../src/operator/kinds.ts';
import { sharedApiServer } from '../support/api-server.ts';
import {
  argoHealthOf,
  HEALTH_CHECKS,
  HEALTH_CHECKS_FILE,
  healthKeyOf,
  runAsArgo,
} from '../support/argo-cd.ts';
import { kafkaCluster, kafkaTopic, kafkaUser } from '../support/kafka-manifests.ts';
import { mountForTest, reloadsOf } from '../support/live-settings.ts';
import { flinkCluster } from '../support/manifests.ts';
import { createSettled, namespaceForTest, operatorForTest, settled } from '../support/operators.ts';
import { scrape } from '../support/scrape.ts';
import { flinkJob } from '../support/session-job.ts';
import {
  APP,
  application,
  CLUSTER,
  exited,
  inState,
  report,
  RUNNING,
  sparkCluster,
} from '../support/spark.ts';

const server = sharedApiServer();

const POLL = { timeout: 60_000 };
const WORKLOADS = /^spillway_(flink|kafka|spark|object)_/;
const ENGINES = ['--engines', 'flink,kafka,spark'];
const JOB = { job: { jarFile: '/job.jar' } };
const paused = (value: string | null) => ({ metadata: { annotations: { 'spillway.dev/paused': value } } });

async function operated() {
  const ns = await namespaceForTest(server);
  const operator = await operatorForTest(server, [...ENGINES, '--namespaces', ns.name, '--http-port=0']);
  const healthAt = async (kind: string, name: string, reason: string) =>
    (await argoHealthOf(await ns.reaches(name, reason, undefined, kind))).status;
  const play = async (name: string, status: object, state: string) => {
    const started = await ns.until(APP, name, (found) => found.status?.driver?.podName);
    await report(ns, started.status.driver.podName, status);
    return inState(ns, name, state);
  };
  return { ns, operator, healthAt, play };
}

test('series come with their object, and go when it is paused or deleted, or its namespace is dropped', async () => {
  const [ns, other, mount] = await Promise.all([
    namespaceForTest(server),
    namespaceForTest(server),
    mountForTest(),
  ]);
  await mount.swap(`namespaces=${ns.name},${other.name}`);
  const operator = await operatorForTest(server, [...ENGINES, ...mount.flags]);
  const served = () => scrape(operator, WORKLOADS);
  await createSettled(ns, 'session');
  expect(await served()).toEqual({});

  await ns.create(flinkCluster('wc', JOB));
  await ns.create(flinkJob('orphan', { jarUri: 'https://jars.invalid/a.jar', flinkCluster: 'nowhere' }));
  await other.create(kafkaCluster());
  const labels = `kind="FlinkCluster",namespace="${ns.name}",name="wc"`;
  const job = {
    [`spillway_flink_job_state{${labels},state="Pending"}`]: 1,
    [`spillway_flink_job_restarts_total{${labels}}`]: 0,
  };
  const stall = {
    [`spillway_object_stalled{kind="FlinkJob",namespace="${ns.name}",name="orphan",reason="ClusterNotFound"}`]: 1,
  };
  const kafka = { [`spillway_kafka_up{namespace="${other.name}",name="kafka"}`]: 0 };
  await expect.poll(served, POLL).toEqual({ ...job, ...stall, ...kafka });

  await ns.patch('FlinkCluster', 'wc', paused('true'));
  await expect.poll(served, POLL).toEqual({ ...stall, ...kafka });
  await ns.patch('FlinkCluster', 'wc', paused(null));
  await ns.remove('FlinkJob', 'orphan');
  await expect.poll(served, POLL).toEqual({ ...job, ...kafka });
  await reloadsOf(operator).applied(() => mount.swap(`namespaces=${other.name}`));
  expect(await served()).toEqual(kafka);
  await other.remove('KafkaCluster', 'kafka');
  await expect.poll(served, POLL).toEqual({});
});

test('only the leader serves them', async () => {
  const ns = await namespaceForTest(server);
  const flags = [
    '--engines=flink',
    '--namespaces',
    ns.name,
    '--http-port=0',
    '--leader-elect',
    '--lease-namespace',
    ns.name,
  ];
  const leader = await operatorForTest(server, flags);
  await ns.create(flinkCluster('wc', JOB));
  await settled(ns, 'wc');
  const standby = await operatorForTest(server, flags);
  await standby.readiness(200);
  const series = await scrape(leader, WORKLOADS);
  expect([Object.keys(series).length, await scrape(standby, WORKLOADS)]).toEqual([2, {}]);
  await leader.stop();
  await expect.poll(() => scrape(standby, WORKLOADS), POLL).toEqual(series);
});

test('Spark applications are counted by state, and have the health that goes with it', async () => {
  const { ns, operator, healthAt, play } = await operated();
  for (const name of ['a', 'b', 'won', 'lost']) await ns.create(application(name));
  await ns.create(application('held', { suspend: true }));
  expect(await healthAt(APP, 'a', 'DriverRequested')).toBe('Progressing');
  expect(await healthAt(APP, 'held', 'Suspended')).toBe('Suspended');
  for (const name of ['a', 'b']) await play(name, RUNNING, 'RunningHealthy');
  await play('won', exited(0), 'ResourceReleased');
  await play('lost', exited(1), 'ResourceReleased');
  expect(await healthAt(APP, 'a', 'RunningHealthy')).toBe('Healthy');
  expect(await healthAt(APP, 'won', 'Succeeded')).toBe('Healthy');
  expect(await healthAt(APP, 'lost', 'Failed')).toBe('Degraded');

  const inNamespace = (state: string) =>
    `spillway_spark_applications{namespace="${ns.name}",state="${state}"}`;
  await expect
    .poll(() => scrape(operator, WORKLOADS), POLL)
    .toEqual({
      [inNamespace('RunningHealthy')]: 2,
      [inNamespace('Succeeded')]: 1,
      [inNamespace('Failed')]: 1,
      [inNamespace('Submitted')]: 1,
      [`spillway_object_stalled{kind="${APP}",namespace="${ns.name}",name="lost",reason="Failed"}`]: 1,
    });
});

test('health follows the conditions, and a report on an older spec counts for nothing', async () => {
  const { ns, operator, healthAt } = await operated();
  expect(await argoHealthOf(await ns.create(flinkCluster('wc')))).toEqual({
    status: 'Progressing',
    message: 'Spillway has not reported on this spec yet',
  });
  await ns.create(flinkJob('orphan', { jarUri: 'https://jars.invalid/a.jar', flinkCluster: 'nowhere' }));
  await ns.create(flinkCluster('cancelled', JOB));
  for (const object of [
    kafkaCluster({}, 'brokers'),
    kafkaTopic('orders'),
    kafkaUser('app'),
    sparkCluster('pool', { suspend: true }),
  ])
    await ns.create(object);
  expect(await healthAt('FlinkCluster', 'wc', 'WaitingForPods')).toBe('Progressing');
  expect(await healthAt('KafkaCluster', 'brokers', 'WaitingForPods')).toBe('Progressing');
  expect(await healthAt('KafkaTopic', 'orders', 'ClusterNotFound')).toBe('Degraded');
  expect(await healthAt('KafkaUser', 'app', 'ClusterNotFound')).toBe('Degraded');
  expect(await healthAt(CLUSTER, 'pool', 'Suspended')).toBe('Suspended');
  await ns.patch('FlinkCluster', 'cancelled', { spec: { job: { cancelRequested: true } } });
  expect(await healthAt('FlinkCluster', 'cancelled', 'JobCancelled')).toBe('Suspended');
  expect(await argoHealthOf(await ns.reaches('orphan', 'ClusterNotFound', undefined, 'FlinkJob'))).toEqual({
    status: 'Degraded',
    message: expect.stringMatching(/^ClusterNotFound: FlinkCluster nowhere does not exist/),
  });

  await ns.patch('FlinkCluster', 'wc', paused('true'));
  await ns.until('FlinkCluster', 'wc', ({ status }) => JSON.stringify(status).includes('Paused'));
  await operator.stop();
  const edited = await ns.patch('FlinkCluster', 'wc', { spec: { taskManager: { replicas: 7 } } });
  expect((await argoHealthOf(edited)).status).toBe('Suspended');
  const mended = await ns.patch('FlinkJob', 'orphan', { spec: { flinkCluster: 'wc' } });
  expect((await argoHealthOf(mended)).status).toBe('Progressing');
});

test('there is a health check for every default kind, and for no other', () => {
  expect(Object.keys(HEALTH_CHECKS).sort()).toEqual(
    DEFAULT_KINDS.map(({ resource }) => healthKeyOf(resource)).sort(),
  );
  expect(new Set(Object.values(HEALTH_CHECKS)).size).toBe(1);
});

test("control: a script that needs Lua's string library fails here, as it would in Argo CD", async () => {
  for (const call of ['string.upper(obj.kind)', 'obj.kind:upper()'])
    await expect(runAsArgo(`return { status = ${call}, message = "" }`, { kind: 'a' })).rejects.toThrow(
      'attempt to index',
    );
});

test('the checks merge into argocd-cm, by kubectl patch and by Kustomize, and keep what it had', async () => {
  const ns = await namespaceForTest(server);
  const own = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'argocd-cm' }, data: { url: 'mine' } };
  const merged = { ...own.data, ...HEALTH_CHECKS };
  await ns.create(own);
  await ns.kubectl([
    'patch',
    'configmap',
    'argocd-cm',
    '--type',
    'merge',
    '--patch-file',
    HEALTH_CHECKS_FILE,
  ]);
  expect((await ns.get('ConfigMap', 'argocd-cm')).data).toEqual(merged);

  const folder = await mkdtemp(join(tmpdir(), 'spillway-argo-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  await writeFile(join(folder, 'own.yaml'), JSON.stringify(own));
  await writeFile(join(folder, 'checks.yaml'), await readFile(HEALTH_CHECKS_FILE));
  await writeFile(
    join(folder, 'kustomization.yaml'),
    'resources: [own.yaml]\npatches: [{ path: checks.yaml }]',
  );
  expect(parse(await ns.kubectl(['kustomize', folder])).data).toEqual(merged);
});
