// The example pipeline, in a fleet as docs/pipeline.md has it, loses the cluster that its job runs in.
import { expect, onTestFinished, test } from 'vitest';
import { formatVerdict } from '../../sandbox/counter/checker.ts';
import { startFleetOf } from '../../sandbox/fleet.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { argoHealthOf } from '../support/argo-cd.ts';
import { conditionOf } from '../support/conditions.ts';
import { jobOf } from '../support/counter.ts';
import { PATIENCE } from '../support/failover.ts';
import { allowHub } from '../support/fleet.ts';
import { attachKcat, outside } from '../support/kafka-testbed.ts';
import { judgeTotals, placeOrders, startOrdering } from '../support/orders.ts';
import { FLINK_IMAGES, JOB, KAFKA_IMAGES, POLL, usePipeline } from '../support/pipeline.ts';

const pipeline = usePipeline(async ({ atEnd, operate, connect, job, credentials }) => {
  const fleet = await startFleetOf(['east', 'west', 'central'], []);
  atEnd(() => fleet.stop());
  const { members } = fleet;
  await attachKcat(members.central.kubeconfig);
  const hub = await operate('hub', fleet.hub.kubeconfig);
  const east = await operate('east', members.east.kubeconfig);
  const west = await operate('west', members.west.kubeconfig);
  const central = await operate('central', members.central.kubeconfig);
  for (const { kubeconfig } of Object.values(members))
    await allowHub(fleet.hub.kubeconfig, kubeconfig, hub.name);

  for (const image of KAFKA_IMAGES) await members.central.loadImage(image);
  await hub.kubectl(['apply', '-f', 'examples/pipeline/policies.yaml', '-f', 'examples/pipeline/kafka.yaml']);
  for (const member of [members.east, members.west]) {
    for (const image of FLINK_IMAGES) await member.loadImage(image);
    await connect(member);
  }
  for (const topic of ['pipeline-orders', 'pipeline-totals'])
    await hub.reaches(topic, 'TopicReady', PATIENCE.timeoutMs, 'KafkaTopic');
  const client = outside(
    await hub.reaches('pipeline', 'ClusterRunning', PATIENCE.timeoutMs, 'KafkaCluster'),
    'fleet',
  );
  await hub.kubectl(['create', 'secret', 'generic', 'pipeline-s3', ...credentials]);
  await hub.kubectl(['apply', '-f', '-'], job.replace('pipeline-headless:29092', client[1]!));
  return { hub, east, west, central, members, client };
});

const runsIn = (member: string) =>
  pipeline.hub.until(
    'FlinkCluster',
    JOB,
    (found) =>
      found.status?.observedGeneration === found.metadata.generation &&
      conditionOf(found, 'Ready').reason === 'JobRunning' &&
      conditionOf(found, 'Ready').message.startsWith(`${member}: `),
    PATIENCE.timeoutMs,
  );

const committed = (atLeast: number) =>
  waitFor(
    `${atLeast} committed records`,
    async () => {
      const verdict = await judgeTotals(pipeline.client, 'read_committed');
      return verdict.records >= atLeast && verdict;
    },
    { ...PATIENCE, intervalMs: 1000 },
  );

async function expectCheckpointing(member: 'east' | 'west', restores: number) {
  await expect
    .poll(() => pipeline[member].metrics(), POLL)
    .toEqual({
      flink_job_state: 'Running',
      flink_job_restarts_total: 0,
      flink_job_restores_total: restores,
      flink_checkpoint_interval_seconds: 5,
      flink_checkpoint_duration_seconds: expect.toSatisfy((seconds) => seconds > 0),
      flink_checkpoint_age_seconds: expect.toSatisfy((age) => age > 0 && age < 10),
    });
}

let orders: number;

test('the job fails over while orders come in, and a read_committed consumer sees each once', async () => {
  const { client, hub, members } = pipeline;
  await placeOrders(client, ['c0:no order', 'c0:', 'c0:1,c0,lots']);
  const ordering = startOrdering(client);
  onTestFinished(() => ordering.stop().then(() => undefined));
  expect(conditionOf(await runsIn('east'), 'FailoverReady').status).toBe('True');
  await committed(100);
  await expectCheckpointing('east', 0);

  // Its pods run on, and still reach Kafka and the store.
  members.east.link.set('silent');
  const moving = await hub.reaches(JOB, 'FailingOver', PATIENCE.timeoutMs);
  expect((await argoHealthOf(moving)).status).toBe('Progressing');
  const { status } = await runsIn('west');
  console.log(JSON.stringify(status.move));
  expect(status.move).toMatchObject({
    type: 'Failover',
    from: 'east',
    to: 'west',
    restorePoint: expect.stringMatching(/^s3:.*chk-\d+$/),
  });
  await committed((await committed(0)).records + 100);

  orders = await ordering.stop();
  const verdict = await committed(orders);
  console.log(`read_committed: ${formatVerdict(verdict)}`);
  expect(verdict).toMatchObject({ records: orders, lost: 0, duplicated: 0, wrongTotals: 0 });
});

test('control: a read_uncommitted consumer also sees what the old copy wrote after its last checkpoint', async () => {
  const verdict = await judgeTotals(pipeline.client, 'read_uncommitted');
  console.log(`read_uncommitted: ${formatVerdict(verdict)}`);
  expect(verdict.duplicated).toBeGreaterThan(0);
});

test("the job's metrics follow it to its new member, and leave the old one with its copy", async () => {
  await expectCheckpointing('west', 1);
  expect(await pipeline.east.metrics()).toEqual({
    flink_job_state: expect.not.stringMatching(/^Running$/),
    flink_job_restarts_total: expect.any(Number),
  });
  pipeline.members.east.link.set('up');
  await expect.poll(() => pipeline.east.metrics(), POLL).toEqual({});
});

test('Argo CD would call all of it healthy, on the hub and in the members', async () => {
  const { hub, west, central } = pipeline;
  const healthIn = async (site: typeof hub, kinds: string) => {
    const { items } = JSON.parse(await site.kubectl(['get', kinds, '-o', 'json']));
    return Promise.all(items.map(async (item: any) => (await argoHealthOf(item)).status));
  };
  const engines = 'flinkclusters,kafkaclusters,kafkatopics';
  await expect.poll(() => healthIn(hub, `${engines},pp`), POLL).toEqual(Array(6).fill('Healthy'));
  expect(await healthIn(west, engines)).toEqual(['Healthy']);
  expect(await healthIn(central, engines)).toEqual(Array(3).fill('Healthy'));
});

test('a lost TaskManager shows as a recovery, an old checkpoint and one more restore', async () => {
  const { west } = pipeline;
  await west.kubectl(['cordon', '-l', 'kubernetes.io/hostname']);
  await west.remove('Pod', `${JOB}-taskmanager-0`, 1);
  await expect
    .poll(() => pipeline.west.metrics(), POLL)
    .toMatchObject({
      flink_job_state: 'Recovering',
      flink_checkpoint_age_seconds: expect.toSatisfy((age) => age > 15),
    });
  await west.kubectl(['uncordon', '-l', 'kubernetes.io/hostname']);
  await expect
    .poll(() => pipeline.west.metrics(), POLL)
    .toMatchObject({
      flink_job_state: 'Running',
      flink_job_restores_total: expect.toSatisfy((restores) => restores > 1),
      flink_checkpoint_age_seconds: expect.toSatisfy((age) => age < 10),
    });
  expect(await committed(orders)).toMatchObject({ records: orders, duplicated: 0 });
});

test('control: a restart from empty state doubles what a read_committed consumer sees', async () => {
  const before = jobOf(await pipeline.hub.get('FlinkCluster', JOB)).id;
  await pipeline.hub.patch('FlinkCluster', JOB, { spec: { job: { restart: { id: '1', from: 'Empty' } } } });
  expect(await committed(2 * orders)).toMatchObject({ records: 2 * orders, duplicated: orders });
  expect(jobOf(await runsIn('west')).id).not.toBe(before);
});
