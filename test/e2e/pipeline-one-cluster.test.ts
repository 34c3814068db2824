// The example pipeline on one cluster, by the commands in docs/pipeline.md, and its metrics as parts of it are lost.
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { startSandbox } from '../../sandbox/cluster.ts';
import { run } from '../../sandbox/command.ts';
import { installCrds } from '../../sandbox/operator.ts';
import { toolPath } from '../../sandbox/tools.ts';
import { PATIENCE } from '../support/failover.ts';
import { kafkaTopic } from '../support/kafka-manifests.ts';
import { FLINK_IMAGES, JOB, KAFKA_IMAGES, POLL, usePipeline } from '../support/pipeline.ts';

const pipeline = usePipeline(async ({ atEnd, operate, connect, job, credentials }) => {
  const sandbox = await startSandbox({ images: [...KAFKA_IMAGES, ...FLINK_IMAGES] });
  atEnd(() => sandbox.stop());
  const cluster = sandbox.clusters[0]!;
  await Promise.all([installCrds(cluster.kubeconfig), connect(cluster)]);
  const folder = await mkdtemp(join(tmpdir(), 'spillway-pipeline-'));
  atEnd(() => rm(folder, { recursive: true }));
  const kafka = await readFile('examples/pipeline/kafka.yaml', 'utf8');
  await writeFile(join(folder, 'kafka.yaml'), kafka.replace(/^ +externalListeners:.*?(?=^---)/ms, ''));
  await writeFile(join(folder, 'job.yaml'), job);
  return { site: await operate('cluster', cluster.kubeconfig, 'default'), folder, credentials };
});

const metrics = () => pipeline.site.metrics();
const kafkaMetrics = async () =>
  Object.fromEntries(Object.entries(await metrics()).filter(([name]) => name.startsWith('kafka_')));

test("the page's commands give the output that it shows", async () => {
  const { site, folder, credentials } = pipeline;
  const [section] = /^## On one cluster.*?^## /ms.exec(await readFile('docs/pipeline.md', 'utf8'))!;
  // The first block builds and uploads the jar, which has been done.
  const [, apply, order, output] = [...section.matchAll(/^```\w*\n(.*?)^```$/gms)].map(([, block]) => block!);
  const PATH = dirname(await toolPath('kubectl')) + delimiter + process.env.PATH;
  const shell = (script: string) =>
    run('bash', ['-ec', script], {
      cwd: folder,
      env: { PATH, KUBECONFIG: site.kubeconfig },
      timeoutMs: 2 * PATIENCE.timeoutMs,
    });
  await shell(apply!.replace(/--from-literal.*/, credentials.join(' ')));
  expect(await shell(order!)).toContain(output);
});

test('a lost JobManager counts as a restart', async () => {
  await expect
    .poll(metrics, POLL)
    .toMatchObject({ flink_job_state: 'Running', flink_job_restarts_total: 0, flink_job_restores_total: 0 });
  await pipeline.site.remove('Pod', `${JOB}-jobmanager-0`, 1);
  await expect
    .poll(metrics, POLL)
    .toSatisfy((now) => now.flink_job_state !== 'Running' && !('flink_checkpoint_age_seconds' in now));
  await expect.poll(metrics, POLL).toMatchObject({
    flink_job_restarts_total: 1,
    flink_job_restores_total: expect.toSatisfy((restores) => restores > 0),
  });
});

test("Kafka's metrics count what a lost broker leaves behind, and say nothing once the quorum has gone", async () => {
  const { site } = pipeline;
  const clusterRef = { name: 'pipeline' };
  const topics = {
    lone: { clusterRef, partitions: 3 },
    strict: { clusterRef, partitions: 2, replicationFactor: 3, config: { 'min.insync.replicas': '3' } },
  };
  for (const [name, spec] of Object.entries(topics)) {
    await site.create(kafkaTopic(name, spec));
    await site.reaches(name, 'TopicReady', PATIENCE.timeoutMs, 'KafkaTopic');
  }
  const whole = {
    kafka_up: 1,
    kafka_wanted_brokers: 3,
    kafka_live_brokers: 3,
    kafka_under_replicated_partitions: 0,
    kafka_under_min_isr_partitions: 0,
    kafka_offline_partitions: 0,
  };
  await expect.poll(kafkaMetrics, POLL).toEqual(whole);

  await site.kubectl(['cordon', '-l', 'kubernetes.io/hostname']);
  await site.remove('Pod', 'pipeline-2');
  await expect.poll(kafkaMetrics, POLL).toEqual({
    ...whole,
    kafka_live_brokers: 2,
    // All of orders, totals, strict, and Kafka's own topics for offsets and for transactions.
    kafka_under_replicated_partitions: 4 + 4 + 2 + 6 + 6,
    kafka_under_min_isr_partitions: 2,
    kafka_offline_partitions: 1,
  });
  await site.remove('Pod', 'pipeline-1', 1);
  await expect.poll(kafkaMetrics, POLL).toEqual({ kafka_up: 0 });
});
