// A release that has only Roles, with the examples that chart.test.ts leaves out.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { jmxExporterImage } from '../../sandbox/images/kafka.ts';
import { sparkImage } from '../../sandbox/images/spark.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { helm, installChart } from '../support/helm.ts';
import { openNamespace, type Namespace } from '../support/namespace.ts';
import { examples, replicasIn, useSandbox } from '../support/release.ts';
import { APP, CLUSTER, inState } from '../support/spark.ts';

const PATIENCE_MS = 240_000;
const VALUES = { engines: { flink: false, kafka: true, spark: true }, namespaces: ['work'] };

const sandbox = useSandbox([sparkImage.name, 'apache/kafka:4.1.1', jmxExporterImage.name]);
let home: Namespace;
let work: Namespace;

beforeAll(async () => {
  const { kubeconfig } = sandbox.clusters[0]!;
  [home, work] = [await openNamespace(kubeconfig, 'spillway'), await openNamespace(kubeconfig, 'work')];
  await installChart(kubeconfig, VALUES, { flags: ['--wait'] });
});
afterAll(() => Promise.all([home?.close(), work?.close()]));

async function expectPi(name: string) {
  await work.reaches(name, 'Succeeded', PATIENCE_MS, APP);
  expect(await work.kubectl(['logs', `${name}-0-driver`])).toContain('Pi is roughly 3.14');
}

test('the Kafka example with TLS runs, with its topic and user', async () => {
  await work.kubectl(['apply', ...examples('kafka/tls.yaml')]);
  const ready = ['kafkacluster/secure', 'kafkatopic/payments', 'kafkauser/billing'];
  await work.kubectl(['wait', '--for=condition=Ready', ...ready, '--timeout=240s']);
  expect((await work.get('Secret', 'billing-tls')).data).toHaveProperty(['tls.crt']);
});

test('a SparkCluster counts its worker, and an application runs on it', async () => {
  await work.kubectl(['apply', ...examples('spark/cluster.yaml')]);
  await work.kubectl(['wait', '--for=condition=Ready', `${CLUSTER}/shared`, '--timeout=240s']);
  await work.reaches('pi-on-shared', 'Succeeded', PATIENCE_MS, APP);
  await work.kubectl(['delete', ...examples('spark/cluster.yaml')]);
  await replicasIn(home).expectNothingForbidden();
});

test("a driver runs under the chart's account, and still gets its executor after an uninstall", async () => {
  await work.kubectl(['apply', ...examples('spark/pi.yaml')]);
  const driver = await work.until('Pod', 'pi-0-driver', ({ spec }) => spec.nodeName);
  await helm(home.kubeconfig, ['uninstall', 'spillway', '--namespace', home.name]);
  await waitFor('the operator to go', async () => (await replicasIn(home).pods()).length === 0);
  await work.until('Pod', 'pi-0-driver', ({ status }) => status.phase === 'Succeeded', PATIENCE_MS);

  await installChart(home.kubeconfig, VALUES);
  await expectPi('pi');
  const { status } = await inState(work, 'pi', 'TerminatedWithoutReleaseResources');
  expect(status.driver.uid).toBe(driver.metadata.uid);
});
