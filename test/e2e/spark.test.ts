import { expect, test } from 'vitest';
import { waitFor } from '../../sandbox/wait.ts';
import { conditionOf } from '../support/conditions.ts';
import { ns, useSparkStage } from '../support/spark-stage.ts';
import {
  APP,
  application,
  CLUSTER,
  example,
  inState,
  QUICK,
  sparkCluster,
  statesIn,
  workers,
} from '../support/spark.ts';

useSparkStage();

const SLOW = 180_000;
const AWKWARD = 'a "b" \\n $HOME $$ $(NOBODY) #=: é😀\nspark.injected=yes';

const SCRIPT = `
import json, os, sys
from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate().sparkContext
remote = spark.parallelize([1], 1).map(lambda _: [os.environ["FROM_TEMPLATE"], os.environ["TOKEN"]]).first()
conf = spark.getConf()
seen = [sys.argv[1], conf.get("spark.awkward"), conf.get("spark.injected"), open("/secret/token").read(), remote]
print("SEEN " + json.dumps(seen))
spark.stop()
`;

const script = (text: string) => ({
  pyFiles: 'local:///job/main.py',
  configMapSpecs: [{ name: 'job', data: { 'main.py': text } }],
  driverSpec: {
    podTemplateSpec: {
      spec: {
        terminationGracePeriodSeconds: 5,
        containers: [{ volumeMounts: [{ name: 'job', mountPath: '/job' }] }],
        volumes: [{ name: 'job', configMap: { name: 'job' } }],
      },
    },
  },
});

test("a Python application gets its templates, secrets, claim and users' text, on driver and executor", async () => {
  await ns.kubectl(['create', 'secret', 'generic', 'keys', '--from-literal=token=opensesame']);
  const claim = 'spark.kubernetes.driver.volumes.persistentVolumeClaim.spark-local-dir-1';
  const executor = { name: 'executor', env: [{ name: 'FROM_TEMPLATE', value: 'yes' }] };
  const storageClass = await ns.kubectl(['get', 'storageclass', '-o', 'jsonpath={.items[0].metadata.name}']);
  await ns.create(
    example('pi-python', 'py', {
      ...script(SCRIPT),
      driverArgs: [AWKWARD],
      executorSpec: { podTemplateSpec: { spec: { containers: [executor] } } },
      sparkConf: {
        ...QUICK,
        'spark.awkward': AWKWARD,
        'spark.kubernetes.driver.secrets.keys': '/secret',
        'spark.kubernetes.executor.secretKeyRef.TOKEN': 'keys:token',
        [`${claim}.mount.path`]: '/scratch',
        [`${claim}.options.claimName`]: 'OnDemand',
        [`${claim}.options.storageClass`]: storageClass,
        [`${claim}.options.sizeLimit`]: '1Gi',
      },
    }),
  );
  const { status } = await inState(ns, 'py', 'TerminatedWithoutReleaseResources', SLOW);
  expect(statesIn(status)).toContain('Succeeded');
  const [, seen] = /^SEEN (.*)/m.exec(await ns.kubectl(['logs', 'py-0-driver']))!;
  expect(JSON.parse(seen!)).toEqual([AWKWARD, AWKWARD, null, 'opensesame', ['yes', 'opensesame']]);
  expect(await ns.list('PersistentVolumeClaim')).toMatchObject([{ status: { phase: 'Bound' } }]);
});

test('a failing application restarts as its policy says, and its last driver is kept', async () => {
  const restartConfig = { restartPolicy: 'OnFailure', maxRestartAttempts: 2, restartBackoffMillis: 3000 };
  const applicationTolerations = { restartConfig, resourceRetainPolicy: 'OnFailure' };
  await ns.create(application('bad', { driverArgs: ['many'], sparkConf: QUICK, applicationTolerations }));
  const failed = await inState(ns, 'bad', 'TerminatedWithoutReleaseResources', SLOW);
  expect(failed.status.currentAttemptSummary.attemptInfo).toMatchObject({ id: 2, failureRestartCounter: 2 });
  expect(statesIn(failed.status.previousAttemptSummary).at(-1)).toBe('Failed');
  const [scheduled, requested] = Object.values<any>(failed.status.stateTransitionHistory).map((each) =>
    Date.parse(each.lastTransitionTime),
  );
  expect(requested! - scheduled!).toBeGreaterThanOrEqual(3000);
  expect(conditionOf(failed, 'Stalled').message).toMatch(
    /exited with code 1.*NumberFormatException.*No restarts are left/,
  );
  expect(await ns.list('Pod')).toMatchObject([{ metadata: { name: 'bad-2-driver' } }]);
});

test('an image that cannot be pulled and an eviction each end in their state, with the cause', async () => {
  await ns.create(
    application('absent', {
      sparkConf: {
        'spark.kubernetes.container.image': 'absent:1',
        'spark.kubernetes.container.image.pullPolicy': 'Never',
      },
      applicationTolerations: {
        resourceRetainPolicy: 'OnFailure',
        applicationTimeoutConfig: { driverStartTimeoutMillis: 20_000 },
      },
    }),
  );
  await ns.create(
    example('pi-python', 'evicted', {
      ...script('import time; time.sleep(600)'),
      applicationTolerations: null,
    }),
  );
  await ns.reaches('absent', 'ImagePullFailed', SLOW, APP);
  await inState(ns, 'evicted', 'RunningHealthy', SLOW);
  const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: 'evicted-0-driver' } };
  const path = `/api/v1/namespaces/${ns.name}/pods/evicted-0-driver/eviction`;
  await ns.kubectl(['create', '--raw', path, '-f', '-'], JSON.stringify(eviction));
  const evicted = await inState(ns, 'evicted', 'ResourceReleased');
  expect(conditionOf(evicted, 'Stalled')).toMatchObject({
    reason: 'DriverEvicted',
    message: expect.stringContaining('Eviction API'),
  });

  const absent = await inState(ns, 'absent', 'TerminatedWithoutReleaseResources');
  expect(conditionOf(absent, 'Stalled')).toMatchObject({
    reason: 'DriverStartTimedOut',
    message: expect.stringMatching(/cannot be pulled.*absent:1/),
  });
  await ns.until('Pod', 'absent-0-driver', ({ status }) => status.phase === 'Failed');
});

test('two clusters share a namespace, an application runs on one, and an edit rolls out', async () => {
  const masterPage = async (name: string) =>
    JSON.parse(
      await ns.kubectl([
        'get',
        '--raw',
        `/api/v1/namespaces/${ns.name}/services/${name}-master-svc:8080/proxy/json/`,
      ]),
    );
  const podsOf = async (name: string) =>
    (await ns.list('Pod', `spark.operator/spark-cluster-name=${name}`)).map(({ metadata }) => metadata.uid);
  await ns.create(sparkCluster('shared'));
  await ns.create(sparkCluster('other', workers(0)));
  expect((await ns.reaches('shared', 'WorkersRegistered', SLOW, CLUSTER)).status.workers).toEqual({
    wanted: 1,
    registered: 1,
  });
  await ns.reaches('other', 'WorkersRegistered', SLOW, CLUSTER);
  expect([(await masterPage('shared')).aliveworkers, (await masterPage('other')).aliveworkers]).toEqual([
    1, 0,
  ]);

  await ns.create(example('cluster', 'pi', { sparkConf: QUICK }, 1));
  const { status } = await ns.reaches('pi', 'Succeeded', SLOW, APP);
  expect(status.currentAttemptSummary.attemptInfo.id).toBe(0);
  expect(await ns.kubectl(['logs', 'pi-0-driver'])).toContain('Pi is roughly 3.14159');
  expect((await masterPage('shared')).completedapps).toMatchObject([{ name: 'Spark Pi' }]);

  // With two on a node, one always holds the kubelet's cached copy of the configuration.
  await ns.patch(CLUSTER, 'shared', { spec: workers(2) });
  await ns.reaches('shared', 'WorkersRegistered', SLOW, CLUSTER);
  const [before, untouched] = [await podsOf('shared'), await podsOf('other')];
  await ns.patch(CLUSTER, 'shared', {
    spec: { sparkConf: { 'spark.master.ui.port': '8090', 'spark.worker.ui.port': '8091' } },
  });
  await ns.reaches('shared', 'WorkersRegistered', SLOW, CLUSTER);
  const after = await podsOf('shared');
  expect(after.filter((uid) => !before.includes(uid))).toHaveLength(3);
  expect(await podsOf('other')).toEqual(untouched);

  await ns.remove('Pod', 'shared-master-0');
  await waitFor('a new master', async () => (await podsOf('shared')).some((uid) => !after.includes(uid)));
  await ns.reaches('shared', ['WaitingForPods', 'WaitingForWorkers'], SLOW, CLUSTER);
  await ns.reaches('shared', 'WorkersRegistered', SLOW, CLUSTER);
});
