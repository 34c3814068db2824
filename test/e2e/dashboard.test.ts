// Real Flink, Kafka and Spark, as `status` and the dashboard show them.
// With SPILLWAY_SCREENSHOTS=docs/images, it also takes the manual's picture.
import { afterAll, beforeAll, expect, onTestFailed, test } from 'vitest';
import { openCluster } from '../../sandbox/cluster.ts';
import { asList, counterWithLabel, readExample } from '../../sandbox/counter/manifests.ts';
import { jmxExporterImage } from '../../sandbox/images/kafka.ts';
import { sparkImage } from '../../sandbox/images/spark.ts';
import { spillwayImage } from '../../sandbox/images/spillway.ts';
import { kubectl } from '../../sandbox/kubectl.ts';
import { installCrds, startOperator, type Operator } from '../../sandbox/operator.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { openPage, startDashboard, useBrowser } from '../support/browser.ts';
import { counterArgs } from '../support/counter.ts';
import { brokers, kafkaCluster, kafkaTopic } from '../support/kafka-manifests.ts';
import { openNamespace } from '../support/namespace.ts';
import { application, QUICK } from '../support/spark.ts';
import { mergedKubeconfig, report, status } from '../support/status-command.ts';

const PATIENCE = { timeoutMs: 300_000 };
const IMAGES = [
  'flink:1.20.0',
  'apache/kafka:4.1.1',
  jmxExporterImage.name,
  sparkImage.name,
  spillwayImage.name,
];

let cluster: Awaited<ReturnType<typeof openCluster>>;
let operator: Operator;
// With no fault proxy, which would not pass on the port-forward to a broker.
beforeAll(async () => {
  cluster = await openCluster({ images: IMAGES, progress: console.log });
  await installCrds(cluster.kubeconfig);
  operator = startOperator(cluster.kubeconfig, { flags: ['--poll-seconds', '1'] });
});
afterAll(async () => {
  await operator?.stop();
  await cluster?.stop();
});
useBrowser();

async function apply(namespace: string, objects: object[]) {
  const ns = await openNamespace(cluster.kubeconfig, namespace);
  await ns.kubectl(['apply', '-f', '-'], asList(objects));
  await ns.close();
}

test('checkpoint age is live in status and on the page, before and after an upgrade', async () => {
  const kubeconfig = await mergedKubeconfig({ sandbox: cluster.kubeconfig });
  onTestFailed(async () => console.error(await kubectl(cluster.kubeconfig, ['get', 'pods', '-A'])));
  const startedAt = Date.now();
  await Promise.all([
    apply('shop', counterWithLabel('v1')),
    apply('analytics', [
      ...readExample('spark/spark-account.yaml'),
      application('daily-report', { sparkConf: QUICK }),
    ]),
    apply('streams', [
      kafkaCluster({ brokers: brokers(0), readOnlyConfig: 'auto.create.topics.enable=false' }),
      ...Object.entries({ clicks: 12, orders: 6, payments: 3, shipments: 3 }).map(([name, partitions]) =>
        kafkaTopic(name, { partitions }),
      ),
      kafkaTopic('refunds', { clusterRef: { name: 'billing' } }),
    ]),
  ]);
  const { url } = await startDashboard(kubeconfig);
  const { page, row, section, picture } = await openPage(`${url}#/flinkcluster/shop/counter`, {
    viewport: { width: 1440, height: 760 },
  });
  page.setDefaultTimeout(PATIENCE.timeoutMs);
  const fact = (title: string, label: string) =>
    section(title).locator(`dt:text-is("${label}") + dd`).innerText();
  const hasReason = (name: string, reason: string) => row(name).getByText(reason, { exact: true }).waitFor();
  async function seesCheckpointsAdvance() {
    await hasReason('counter', 'JobRunning');
    const before = Number(await fact('Checkpoints', 'Number'));
    await waitFor(
      'a later checkpoint',
      async () => Number(await fact('Checkpoints', 'Number')) > before,
      PATIENCE,
    );
    await row('counter')
      .locator('.checkpoint')
      .getByText(/^\d+s ago$/)
      .waitFor();
  }
  await seesCheckpointsAdvance();

  const checkpointAfter = (id: number) =>
    waitFor(
      `a checkpoint after number ${id}`,
      async () => {
        const [{ job }] = (await report(kubeconfig, '-n', 'shop', 'fc/counter')).workloads;
        if (job.checkpoint.id > id) return job.checkpoint;
        throw new Error(JSON.stringify(job));
      },
      PATIENCE,
    );
  const first = await checkpointAfter(0);
  expect(first).toMatchObject({
    state: 'Completed',
    intervalSeconds: 2,
    path: expect.stringMatching(`/chk-${first.id}$`),
  });
  expect(Date.parse(first.time)).toBeGreaterThan(startedAt);
  expect(first.ageSeconds).toBeLessThanOrEqual((Date.now() - Date.parse(first.time)) / 1000);
  expect(Date.parse((await checkpointAfter(first.id + 1)).time)).toBeGreaterThan(Date.parse(first.time));

  const upgrade = JSON.stringify({ spec: { job: { args: counterArgs('v2') } } });
  await kubectl(kubeconfig, ['-n', 'shop', 'patch', 'flinkcluster/counter', '--type=merge', '-p', upgrade]);
  await section('Savepoints').getByText('update', { exact: true }).waitFor();
  await section('Timeline').getByText('Updating', { exact: true }).first().waitFor();
  await section('Job').getByText('/savepoints/').waitFor();
  await seesCheckpointsAdvance();
  await hasReason('kafka', 'ClusterRunning');
  for (const topic of ['clicks', 'orders', 'payments', 'shipments']) await hasReason(topic, 'TopicReady');
  await hasReason('refunds', 'ClusterNotFound');
  await hasReason('daily-report', 'Succeeded');
  await seesCheckpointsAdvance();
  await picture('dashboard');

  const shows = (pattern: RegExp, ...args: string[]) =>
    waitFor(`status to match ${pattern}`, async () => {
      const { stdout } = await status(kubeconfig, ...args);
      if (pattern.test(stdout)) return true;
      throw new Error(stdout);
    });
  await shows(/^shop +flinkcluster\/counter +Ready +JobRunning +\d+s ago/m, '-A');
  await shows(/Timeline\n[^]* Updating [^]* SavepointCreated [^]* Creating /, '-n', 'shop', 'fc/counter');
  await shows(/Attempts\n.*\n +0 +Succeeded/, '-n', 'analytics', 'sparkapplication/daily-report');
  await shows(/0 +broker, controller +4\.1\.1 +Ready +Current/, '-n', 'streams', 'kafkacluster/kafka');
});
