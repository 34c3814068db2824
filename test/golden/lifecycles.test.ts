// Freezes what the operator stores through a resource's life: status, Events, revisions and children.
//
// Modules that first load under its fake timers must not reach other files. Options that differ get it a worker of its own.
// @vitest-environment-options {"ownWorker":true}
import { test } from 'vitest';
import { foreignChildren, foreignStatus } from '../support/foreign.ts';
import { FLINK_CLUSTERS, FLINK_JOBS } from './cases/flink.ts';
import { KAFKA_CLUSTERS, KAFKA_TOPICS, KAFKA_USERS } from './cases/kafka.ts';
import { SPARK_APPLICATIONS, SPARK_CLUSTERS } from './cases/spark.ts';
import { mergePatch } from './api-server.ts';
import { claim } from './cases/pod-fields.ts';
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

const annotated = (key: string, value: string | null) => ({
  metadata: { annotations: { [`spillway.dev/${key}`]: value } },
});
const tenure = (role: string, epoch: number, more = {}) =>
  annotated('tenure', JSON.stringify({ role, epoch, lineage: 'a', isFenced: true, ...more }));

for (const [title, job] of Object.entries({
  cluster: FLINK_CLUSTERS.application,
  job: FLINK_JOBS['basic-auth'],
}))
  freeze(`flink-handed-over-${title}`, async (life) => {
    const legacy = { epoch: 1, hasRun: true, isHandedOver: true, state: { path: 's3://state/savepoint-9' } };
    const session = mergePatch(FLINK_CLUSTERS['stored-session'], {
      spec: { jobManager: { leaseSeconds: 30 } },
    });
    if (title === 'job') await life.create(session, 4);
    await life.create(mergePatch(job, tenure('Standby', 0, { check: 'c', legacy })), 6);
    await life.edit(job, tenure('Run', 2, { legacy }), 16);
    await life.edit(job, tenure('Leave', 2), 6);
    await life.edit(job, tenure('Retire', 3), 4);
  });

freeze('flink-rollback', async (life) => {
  const cluster = mergePatch(FLINK_CLUSTERS.application, {
    spec: { flinkVersion: '1.20', job: { rollbackAfterSeconds: 10 } },
  });
  await life.create(cluster, 14);
  await life.edit(cluster, { spec: { image: { name: 'flink:absent' } } }, 5);
  await life.edit(cluster, annotated('skip-preflight', 'true'), 30);
});

for (const dialect of ['google', 'spotify', 'tkestack'] as const)
  freeze(`flink-takeover-${dialect}`, async (life) => {
    const { server } = life;
    const written = mergePatch(FLINK_CLUSTERS['stored-session'], {
      spec: { jobManager: {} },
      status: foreignStatus('wc', dialect),
    });
    await life.step('another operator has run it', 3, () => {
      for (const child of foreignChildren(server.create(written), dialect))
        server.create(mergePatch(child, { metadata: { namespace: 'data' } }));
    });
    await life.edit(written, annotated('adopt', 'true'), 4);
    await life.edit(written, { spec: { flinkProperties: { 'pipeline.name': 'a' } } }, 8);
  });

freeze('kafka-changes', async (life) => {
  const cluster = KAFKA_CLUSTERS.least;
  const small = (change: object) => ({ spec: { brokerConfigGroups: { small: change } } });
  const disks = (...sizes: string[]) =>
    small({
      storageConfigs: sizes.map((size, index) => ({
        mountPath: `/logs${index || ''}`,
        pvcSpec: claim(size),
      })),
    });
  await life.create(cluster, 4);
  await life.edit(cluster, disks('1Mi'), 2);
  await life.edit(cluster, disks('2Gi'), 3);
  await life.edit(cluster, disks('2Gi', '1Gi'), 6);
  await life.edit(cluster, disks('2Gi'), 2);
  await life.edit(cluster, disks('2Gi', '1Gi'), 1);
  await life.edit(cluster, small({ processRoles: ['broker'] }), 2);
  await life.edit(cluster, small({ processRoles: ['broker', 'controller'], brokerLabels: { a: 'b' } }), 6);
  await life.edit(cluster, { spec: { envs: [{ name: 'CLUSTER_ID', value: 'AAAAAAAAAAAAAAAAAAAAAw' }] } }, 2);
  await life.edit(cluster, { spec: { envs: null, clusterImage: 'apache/kafka:absent' } }, 6);
  await life.edit(cluster, { spec: { clusterImage: 'apache/kafka:4.1.1' } }, 8);
});

freeze('kafka-topic-and-user', async (life) => {
  const topic = mergePatch(KAFKA_TOPICS.full, {
    spec: { replicationFactor: 1, clusterRef: { namespace: null } },
  });
  const user = mergePatch(KAFKA_USERS.full, { spec: { createCert: false } });
  await life.create(topic, 2);
  await life.create(
    mergePatch(KAFKA_CLUSTERS.least, { spec: { readOnlyConfig: KAFKA_CLUSTERS.tls.spec.readOnlyConfig } }),
    20,
  );
  await life.create(user, 3);
  await life.edit(topic, { spec: { partitions: 4 } }, 3);
  await life.edit(topic, { spec: { partitions: 2 } }, 3);
  await life.edit(user, { spec: { topicGrants: [{ topicName: 'orders', accessType: 'write' }] } }, 3);
  await life.delete(user, 3);
  await life.delete(topic, 3);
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

freeze('spark-application-timeout', async (life) => {
  const applicationTolerations = {
    applicationTimeoutConfig: { driverStartTimeoutMillis: 3000 },
    restartConfig: {
      restartPolicy: 'OnInfrastructureFailure',
      maxRestartAttempts: 1,
      restartBackoffMillis: 2000,
    },
    ttlAfterStopMillis: 4000,
  };
  const sparkConf = { 'spark.kubernetes.container.image': 'spark:absent' };
  await life.create(
    mergePatch(SPARK_APPLICATIONS.least, { spec: { sparkConf, applicationTolerations } }),
    20,
  );
});

freeze('spark-application-clashes', (life) => life.create(SPARK_APPLICATIONS.clashes, 2));

for (const title of ['least', 'full'])
  freeze(`spark-cluster-${title}`, async (life) => {
    await life.create(SPARK_CLUSTERS[title], 10);
    await life.edit(SPARK_CLUSTERS[title], { spec: { sparkConf: { 'spark.a': 'b' } } }, 5);
    await life.edit(SPARK_CLUSTERS[title], { spec: { suspend: true } }, 5);
  });
