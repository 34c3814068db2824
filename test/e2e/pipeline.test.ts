// The example pipeline loses the cluster that its job runs in. The tests are the steps of one story.
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from 'vitest';
import { formatVerdict } from '../../sandbox/counter/checker.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { argoHealthOf } from '../support/argo-cd.ts';
import { conditionOf } from '../support/conditions.ts';
import { jobOf } from '../support/counter.ts';
import { PATIENCE } from '../support/failover.ts';
import { kafkaTopic } from '../support/kafka-manifests.ts';
import { kcat } from '../support/kafka-stage.ts';
import {
  describeSites,
  JOB,
  judgeTotals,
  placeOrders,
  startOrdering,
  startPipeline,
  type Pipeline,
} from '../support/pipeline.ts';
import { scrape } from '../support/scrape.ts';

const cleanups: (() => unknown)[] = [];
const sites = {};
const POLL = { timeout: PATIENCE.timeoutMs, interval: 500 };
let pipeline: Pipeline;
let hasFailed = false;

beforeAll(async () => {
  pipeline = await startPipeline((cleanup) => cleanups.unshift(cleanup), sites).catch(
    async (error: unknown) => {
      await describeSites(sites);
      throw error;
    },
  );
});
beforeEach(({ skip }) => skip(hasFailed, 'an earlier step failed'));
afterEach(async ({ task }) => {
  if (task.result?.state !== 'fail') return;
  hasFailed = true;
  await describeSites(sites);
});
afterAll(async () => {
  for (const cleanup of cleanups) await cleanup();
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

/** Without the prefix and the labels that name the object, but with the job's state as `state`. */
async function metricsIn(member: 'east' | 'west' | 'central'): Promise<Record<string, any>> {
  const found = await scrape(pipeline.operators[member], /^spillway_(flink|kafka)_.*namespace="pipeline"/);
  return Object.fromEntries(
    Object.entries(found).map(([series, value]) => {
      const state = /state="(\w+)"/.exec(series)?.[1];
      return state ? ['state', state] : [series.replaceAll(/^spillway_[a-z]+_|\{.*/g, ''), value];
    }),
  );
}

async function expectCheckpointing(member: 'east' | 'west', restores: number) {
  await expect
    .poll(() => metricsIn(member), POLL)
    .toEqual({
      state: 'Running',
      job_restarts_total: 0,
      job_restores_total: restores,
      checkpoint_interval_seconds: 5,
      checkpoint_age_seconds: expect.toSatisfy((age) => age > 0 && age < 10),
    });
}

let orders: number;

test('the job fails over while orders come in, and a read_committed consumer sees each once', async () => {
  const { client, hub, members } = pipeline;
  await placeOrders(client, ['c0:no order', 'c0:', 'c0:1,c0,lots']);
  const ordering = startOrdering(client);
  cleanups.unshift(() => ordering.stop().catch(() => undefined));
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
  expect(await metricsIn('east')).toEqual({
    state: expect.not.stringMatching(/^Running$/),
    job_restarts_total: expect.any(Number),
  });
  pipeline.members.east.link.set('up');
  await expect.poll(() => metricsIn('east'), POLL).toEqual({});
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
    .poll(() => metricsIn('west'), POLL)
    .toMatchObject({
      state: 'Recovering',
      checkpoint_age_seconds: expect.toSatisfy((age) => age > 15),
    });
  await west.kubectl(['uncordon', '-l', 'kubernetes.io/hostname']);
  await expect
    .poll(() => metricsIn('west'), POLL)
    .toMatchObject({
      state: 'Running',
      job_restores_total: expect.toSatisfy((restores) => restores > 1),
      checkpoint_age_seconds: expect.toSatisfy((age) => age < 10),
    });
  expect(await committed(orders)).toMatchObject({ records: orders, duplicated: 0 });
});

test('control: a restart from empty state doubles what a read_committed consumer sees', async () => {
  const before = jobOf(await pipeline.hub.get('FlinkCluster', JOB)).id;
  await pipeline.hub.patch('FlinkCluster', JOB, { spec: { job: { restart: { id: '1', from: 'Empty' } } } });
  expect(await committed(2 * orders)).toMatchObject({ records: 2 * orders, duplicated: orders });
  expect(jobOf(await runsIn('west')).id).not.toBe(before);
});

test("Kafka's metrics count what a lost broker leaves behind, and say nothing once the quorum has gone", async () => {
  const { central, client } = pipeline;
  const clusterRef = { name: 'pipeline' };
  const topics = {
    lone: { clusterRef, partitions: 3 },
    strict: { clusterRef, partitions: 2, replicationFactor: 3, config: { 'min.insync.replicas': '3' } },
  };
  for (const [name, spec] of Object.entries(topics)) {
    await central.create(kafkaTopic(name, spec));
    await central.reaches(name, 'TopicReady', PATIENCE.timeoutMs, 'KafkaTopic');
  }
  const whole = {
    up: 1,
    wanted_brokers: 3,
    live_brokers: 3,
    under_replicated_partitions: 0,
    under_min_isr_partitions: 0,
    offline_partitions: 0,
  };
  await expect.poll(() => metricsIn('central'), POLL).toEqual(whole);
  const listed = JSON.parse(await kcat([...client, '-L', '-J'])).topics.flatMap(
    (each: any) => each.partitions,
  );

  await central.kubectl(['cordon', '-l', 'kubernetes.io/hostname']);
  await central.remove('Pod', 'pipeline-2');
  await expect
    .poll(() => metricsIn('central'), POLL)
    .toEqual({
      ...whole,
      live_brokers: 2,
      under_replicated_partitions: listed.filter(({ replicas }: any) => replicas.length === 3).length,
      under_min_isr_partitions: 2,
      offline_partitions: 1,
    });
  await central.remove('Pod', 'pipeline-1', 1);
  await expect.poll(() => metricsIn('central'), POLL).toEqual({ up: 0 });
});
