// Freezes what the operator stores through a resource's life: status, Events, revisions and children.
import { test } from 'vitest';
import { FLINK_CLUSTERS, FLINK_JOBS } from './cases/flink.ts';
import { KAFKA_CLUSTERS } from './cases/kafka.ts';
import { SPARK_APPLICATIONS, SPARK_CLUSTERS } from './cases/spark.ts';
import { expectFile } from './expected-file.ts';
import { Lifecycle } from './lifecycle.ts';
import { podStatus } from './workloads.ts';

function freeze(name: string, story: (life: Lifecycle) => Promise<void>) {
  test(`the life of ${name} is unchanged`, async () =>
    expectFile(`life-${name}.txt`, await Lifecycle.record(name.split('-')[0]!, story)));
}

const pod = (name: string) => ({ kind: 'Pod', metadata: { name } });
const control = (verb: string) => ({
  metadata: { annotations: { 'flinkclusters.flinkoperator.k8s.io/user-control': verb } },
});

for (const title of ['application', 'detached'])
  freeze(`flink-${title}`, async (life) => {
    const cluster = FLINK_CLUSTERS[title];
    await life.create(cluster, 16);
    await life.edit(cluster, control('savepoint'), 8);
    await life.edit(cluster, { spec: { job: { args: ['v2'] } } }, 25);
    await life.edit(cluster, { spec: { jobManager: { replicas: 2 } } }, 2);
    await life.edit(cluster, { spec: { jobManager: { replicas: 1 }, job: { cancelRequested: true } } }, 8);
    await life.edit(
      cluster,
      { spec: { job: { cancelRequested: false, restart: { id: 'a', from: 'Latest' } } } },
      20,
    );
    await life.delete(pod('wc-jobmanager-0'), 20);
    await life.delete(cluster, 8);
  });

for (const title of [
  'full-detached',
  'full-blocking',
  'full-application',
  'full-session',
  'unguarded-application',
  'inline-secrets',
  'high-availability',
])
  freeze(`flink-${title}`, async (life) => {
    await life.create(FLINK_CLUSTERS[title], 8);
    await life.edit(FLINK_CLUSTERS[title], { spec: { image: { name: 'flink:1.20.1' } } }, 14);
  });

for (const title of [
  'full-native-session',
  'full-native-job',
  'native-job',
  'old-flink',
  'flink-2',
  'python',
  'on-hdfs',
  'on-volume',
  'cancelled',
  'clashes',
])
  freeze(`flink-${title}`, (life) => life.create(FLINK_CLUSTERS[title], 5));

freeze('flink-session-job', async (life) => {
  const job = FLINK_JOBS['basic-auth'];
  await life.create(job, 2);
  await life.create(FLINK_CLUSTERS['stored-session'], 16);
  await life.edit(job, { spec: { savepointGeneration: 1 } }, 8);
  await life.edit(job, { spec: { args: ['v2'] } }, 18);
  await life.edit(job, { spec: { suspend: true } }, 10);
  await life.edit(job, { spec: { suspend: false } }, 18);
  await life.edit(FLINK_CLUSTERS['stored-session'], { spec: { image: { name: 'flink:1.20.1' } } }, 20);
  await life.delete(job, 10);
});

freeze('flink-full-session-job', async (life) => {
  await life.create(FLINK_CLUSTERS['stored-session'], 5);
  await life.create({ ...FLINK_JOBS.full, spec: { ...FLINK_JOBS.full.spec, jarPullSecret: undefined } }, 8);
});

freeze('kafka-three', async (life) => {
  const cluster = KAFKA_CLUSTERS.three;
  const { brokers } = cluster.spec;
  await life.create(cluster, 10);
  await life.edit(cluster, { spec: { clusterWideConfig: 'background.threads=12\n' } }, 5);
  await life.edit(cluster, { spec: { readOnlyConfig: 'num.io.threads=2\n' } }, 30);
  await life.edit(
    cluster,
    {
      spec: {
        brokers: [
          ...brokers,
          { id: 3, brokerConfigGroup: 'small', brokerConfig: { processRoles: ['broker'] } },
        ],
      },
    },
    15,
  );
  await life.edit(cluster, { spec: { brokers } }, 20);
  await life.delete(pod('kafka-1'), 5);
  await life.delete(cluster, 5);
});

for (const title of ['full', 'zookeeper', 'borrowed-host', 'sasl', 'clashes'])
  freeze(`kafka-${title}`, (life) => life.create(KAFKA_CLUSTERS[title], 8));

function endDriver(life: Lifecycle, exitCode: number, seconds: number) {
  const driver = life.server
    .all('Pod')
    .findLast(({ metadata }) => metadata.labels['spark-role'] === 'driver');
  return life.step(`the driver exits with ${exitCode}`, seconds, () =>
    life.server.patch(driver, { status: podStatus(driver, exitCode) }),
  );
}

for (const title of ['least', 'conf'])
  freeze(`spark-application-${title}`, async (life) => {
    await life.create(SPARK_APPLICATIONS[title], 5);
    await endDriver(life, 0, 5);
    await life.delete(SPARK_APPLICATIONS[title], 3);
  });

freeze('spark-application-full', async (life) => {
  await life.create(SPARK_APPLICATIONS.full, 5);
  await endDriver(life, 1, 15);
  await life.edit(SPARK_APPLICATIONS.full, { spec: { driverArgs: ['20'] } }, 3);
  await endDriver(life, 1, 15);
});

freeze('spark-application-suspended', async (life) => {
  await life.create(SPARK_APPLICATIONS.suspended, 3);
  await life.edit(SPARK_APPLICATIONS.suspended, { spec: { suspend: false } }, 5);
  await life.edit(SPARK_APPLICATIONS.suspended, { spec: { suspend: true } }, 5);
  await life.delete(SPARK_APPLICATIONS.suspended, 5);
});

freeze('spark-application-clashes', (life) => life.create(SPARK_APPLICATIONS.clashes, 2));

for (const title of ['least', 'full'])
  freeze(`spark-cluster-${title}`, async (life) => {
    await life.create(SPARK_CLUSTERS[title], 10);
    await life.edit(SPARK_CLUSTERS[title], { spec: { sparkConf: { 'spark.a': 'b' } } }, 5);
    await life.edit(SPARK_CLUSTERS[title], { spec: { suspend: true } }, 5);
  });
