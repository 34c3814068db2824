// One release through its life, along docs/getting-started.md. Each test goes on from the last.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { formatVerdict } from '../../sandbox/counter/checker.ts';
import { settledVerdict } from '../../sandbox/counter/output.ts';
import { jmxExporterImage } from '../../sandbox/images/kafka.ts';
import { sparkImage } from '../../sandbox/images/spark.ts';
import { spillwayImage } from '../../sandbox/images/spillway.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { follow, STEPS } from '../support/getting-started.ts';
import { installChart } from '../support/helm.ts';
import { killContainer } from '../support/kill.ts';
import { openNamespace, type Namespace } from '../support/namespace.ts';
import { replicasIn, useSandbox } from '../support/release.ts';

const PATIENCE_MS = 300_000;
const VALUES = { engines: { flink: true, kafka: true }, liveConfig: { selector: 'live=yes' } };

const sandbox = useSandbox(['flink:1.20.0', 'apache/kafka:4.1.1', jmxExporterImage.name, sparkImage.name]);
let home: Namespace;
let work: Namespace;
let replicas: ReturnType<typeof replicasIn>;
let workloads: string[];
let jobId: string;

beforeAll(async () => {
  const { kubeconfig } = sandbox.clusters[0]!;
  [home, work] = [await openNamespace(kubeconfig, 'spillway'), await openNamespace(kubeconfig, 'default')];
  await home.kubectl(['label', 'namespace', home.name, 'pod-security.kubernetes.io/enforce=restricted']);
  replicas = replicasIn(home);
});
afterAll(() => Promise.all([home?.close(), work?.close()]));

async function workloadPods() {
  return (await work.list('Pod', 'spillway.dev/owner-kind,spark-role!=executor')).map(
    ({ metadata, status }) => {
      const restarts = status.containerStatuses.map(({ restartCount }: any) => restartCount);
      return `${metadata.name} ${metadata.uid} ${restarts} ${status.phase} ${metadata.deletionTimestamp}`;
    },
  );
}

/** Waits for output that is newer than this call. */
async function expectCounting() {
  const location = { kubeconfig: work.kubeconfig, namespace: work.name };
  const soFar = (await settledVerdict(location, () => true)).byLabel.v2 ?? 0;
  const verdict = await settledVerdict(location, ({ byLabel }) => (byLabel.v2 ?? 0) > soFar + 100);
  expect(formatVerdict(verdict)).toMatch(/^lost=0 duplicated=0 wrongTotals=0 /);
}

async function expectUndisturbed() {
  await expectCounting();
  expect(await workloadPods()).toEqual(workloads);
  const overview = `/api/v1/namespaces/${work.name}/services/counter-jobmanager:8081/proxy/jobs/overview`;
  expect(JSON.parse(await work.kubectl(['get', '--raw', overview])).jobs).toMatchObject([
    { jid: jobId, state: 'RUNNING' },
  ]);
}

/** Only an operator that acts, and reaches a broker, can do this. */
async function expectTopicToGrow(partitions: number) {
  await work.patch('KafkaTopic', 'orders', { spec: { partitions } });
  await work.reaches('orders', 'TopicReady', PATIENCE_MS, 'KafkaTopic');
}

test('the page on getting started has no commands that are left out', () => {
  expect([...new Set(STEPS.map(({ heading }) => heading))]).toEqual([
    // package.test.ts runs these.
    'Get the command line',
    // The sandbox stands in for these.
    'Make a cluster',
    'Install the operator',
    'Run a Flink job',
    'Upgrade it',
    'Add Kafka and Spark',
    'Remove it',
  ]);
  expect(STEPS[1]!.commands).toContain(`kind load docker-image ${spillwayImage.name}\n`);
});

test('the operator runs as a restricted pod that can write only to /tmp', async () => {
  await follow('Install the operator', home.kubeconfig);
  const { pod } = await replicas.leader();
  const script = 'id -u; touch /tmp/a && echo wrote; touch /var/tmp/a 2>&1 || true';
  expect(await home.kubectl(['exec', pod, '--', 'sh', '-c', script])).toMatch(/^9999\nwrote\n.*Read-only/);
});

test('the Flink example runs under its roles, and is upgraded', async () => {
  await follow('Run a Flink job', home.kubeconfig);
  await follow('Upgrade it', home.kubeconfig);
  const { job } = (await work.get('FlinkCluster', 'counter')).status.components;
  [workloads, jobId] = [await workloadPods(), job.id];
  expect(job.fromSavepoint).toContain('savepoint-');
  await replicas.expectNothingForbidden();
});

test('the Kafka and Spark examples run after an upgrade of the release, which leaves the job alone', async () => {
  const before = workloads;
  await follow('Add Kafka and Spark', home.kubeconfig);
  await work.reaches('pi', 'Succeeded', PATIENCE_MS, 'SparkApplication');
  workloads = await workloadPods();
  expect(workloads).toEqual(expect.arrayContaining(before));
  expect(workloads.map((line) => line.split(' ')[0])).toEqual([
    'counter-jobmanager-0',
    'counter-taskmanager-0',
    'kafka-0',
    'kafka-1',
    'kafka-2',
    'pi-0-driver',
  ]);
  await replicas.expectNothingForbidden();
});

test('a leader that is killed hands over within 20 s, and no workload restarts', async () => {
  const old = await replicas.leader();
  const [{ containerID }] = (await home.get('Pod', old.pod)).status.containerStatuses;
  const killedAt = await killContainer(work, containerID, spillwayImage.name);
  await home.until('Lease', 'spillway', ({ spec }) => spec.holderIdentity !== old.identity);
  const { pod } = await replicas.leader();
  const started = await waitFor('the new leader to start', async () =>
    (await replicas.logOf(pod)).find(({ msg }) => msg === 'started'),
  );
  const seconds = (Date.parse(String(started.time)) - killedAt) / 1000;
  console.log(`The hand-over took ${seconds} s`);
  expect(seconds).toBeLessThan(20);
  const [{ lastState }] = (await home.get('Pod', old.pod)).status.containerStatuses;
  expect(lastState.terminated.exitCode).toBe(137);

  await expectTopicToGrow(7);
  await expectUndisturbed();
});

test('uninstalling leaves the workloads running', async () => {
  await follow('Remove it', home.kubeconfig);
  await waitFor('the operator to go', async () => (await replicas.pods()).length === 0);
  await expectUndisturbed();
});

test('a new release takes them up', async () => {
  await installChart(home.kubeconfig, VALUES);
  await expectTopicToGrow(8);
  await expectUndisturbed();
});

test('live settings arrive from the mounted file and from a ConfigMap, with no restart', async () => {
  const { pod } = await replicas.leader();
  const liveConfig = { ...VALUES.liveConfig, settings: { concurrency: 7 } };
  await installChart(home.kubeconfig, { ...VALUES, liveConfig });
  const metadata = { name: 'overrides', labels: { live: 'yes' } };
  await home.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { 'poll-seconds': '3' } });
  // Any edit of a pod makes the kubelet refresh its volumes now, and not within a minute.
  await home.patch('Pod', pod, { metadata: { annotations: { refresh: 'now' } } });
  const hasBoth = async () => {
    const changes = Object.assign({}, ...(await replicas.logOf(pod)).map((line) => line.changes));
    return changes.concurrency === 7 && changes['poll-seconds'] === 3;
  };
  await waitFor('both overrides', hasBoth, { timeoutMs: 120_000, intervalMs: 1000 });
  await replicas.expectNothingForbidden();
});
