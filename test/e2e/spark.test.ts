import { expect, test } from 'vitest';
import { waitFor } from '../../sandbox/wait.ts';
import { conditionOf } from '../support/conditions.ts';
import { ns, useSparkTestbed } from '../support/spark-testbed.ts';
import {
  APP,
  application,
  CLUSTER,
  example,
  fromVault,
  inState,
  QUICK,
  sparkCluster,
  statesIn,
  textIn,
  vault,
  visibleIn,
  workers,
} from '../support/spark.ts';

useSparkTestbed();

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

const PASSWORDS = { plain: `CANARY-1 ${AWKWARD}`, spaced: ` CANARY-2 ${AWKWARD}\t ` };

const SECRET_SCRIPT = `
import json, os, urllib.request
from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
context = spark.sparkContext
keys = ["spark.hadoop.fs.s3a.secret.key", "spark.my.plain", "spark.my.spaced"]
def on_executor(method, *args):
    call = ", ".join(f"'{each}'" for each in ["java.lang.System", method, *args])
    return spark.range(1).repartition(1).selectExpr(f"reflect({call})").first()[0]
seen = {
    "driver": [context.getConf().get(key) for key in keys],
    "driverEnv": [os.environ.get(name) for name in ["DB_PASSWORD", "DB_URL", "TAKEN"]],
    "worker": context.parallelize([1], 1).map(lambda _: [os.environ.get(name) for name in ["API_TOKEN", "TAKEN", "SPARK_BUFFER_SIZE"]]).first(),
    "options": [on_executor("getProperty", name) for name in ["db.password", "taken"]],
    "shown": "CANARY" in urllib.request.urlopen(
        f"http://127.0.0.1:4040/api/v1/applications/{context.applicationId}/environment"
    ).read().decode(),
}
print("SEEN " + json.dumps(seen))
spark.stop()
`;

test('secrets reach the driver and its executors whole, and nothing that the view role reads', async () => {
  await ns.create(vault({ ...PASSWORDS, size: '12288\n' }));
  await ns.create(
    example('pi-python', 'py', {
      ...script(SECRET_SCRIPT),
      ...fromVault({
        'spark.my.plain': 'plain',
        'spark.my.spaced': 'spaced',
        'spark.kubernetes.driverEnv.TAKEN': 'spaced',
        'spark.executorEnv.TAKEN': 'spaced',
        // An executor passes this property on to its Python workers, which shows that it has it.
        'spark.buffer.size': 'size',
      }),
      sparkConf: {
        ...QUICK,
        'spark.authenticate.secret': 'CANARY-3',
        'spark.hadoop.fs.s3a.secret.key': 'CANARY-4',
        'spark.kubernetes.driverEnv.DB_PASSWORD': 'CANARY-5$$',
        'spark.kubernetes.driverEnv.DB_URL': 'db://me:CANARY-6@$(SPARK_APPLICATION_ID)/x',
        'spark.executorEnv.API_TOKEN': 'CANARY-7$$',
        'spark.executor.extraJavaOptions':
          '-XX:TieredStopAtLevel=1 -Ddb.password="CANARY-8 {{APP_ID}}" -Dtaken=$(TAKEN)',
      },
    }),
  );
  // The driver deletes its executors' ConfigMap only with their pods, which are kept.
  const { status } = await inState(ns, 'py', 'TerminatedWithoutReleaseResources', 2 * SLOW);
  expect(statesIn(status)).toContain('Succeeded');
  const log = await ns.kubectl(['logs', 'py-0-driver']);
  const properties = ['CANARY-4', PASSWORDS.plain, PASSWORDS.spaced];
  expect(JSON.parse(/^SEEN (.*)/m.exec(log)![1]!)).toEqual({
    driver: properties,
    driverEnv: ['CANARY-5$$', 'db://me:CANARY-6@py-0/x', PASSWORDS.spaced],
    worker: ['CANARY-7$$', PASSWORDS.spaced, '12288'],
    options: ['CANARY-8 py-0', PASSWORDS.spaced],
    shown: false,
  });
  expect(log).toMatch(/authentication enabled/);

  const visible = await visibleIn(ns);
  expect(visible).toMatch(/spark-exec-\w+-conf-map/);
  expect(visible).not.toMatch(/CANARY-\d/);
  const auth = textIn(await ns.get('Secret', 'py-0-spark-drv-secret'), 'auth-secret');
  expect(visible).not.toContain(auth);
  const [executor] = await ns.list('Pod', 'spark-role=executor');
  expect(executor.spec.containers[0].env.filter(({ name }: any) => name === '_SPARK_AUTH_SECRET')).toEqual([
    { name: '_SPARK_AUTH_SECRET', valueFrom: expect.anything() },
  ]);
});

test('a cluster whose secret comes from a Secret admits an application that has it, and no other', async () => {
  await ns.create(vault(PASSWORDS));
  const secured = (key: string) => ({
    ...fromVault({ 'spark.authenticate.secret': key }),
    sparkConf: { ...QUICK, 'spark.authenticate': 'true', 'spark.master.rest.enabled': 'false' },
  });
  await ns.create(sparkCluster('shared', secured('spaced')));
  await ns.reaches('shared', 'WorkersRegistered', SLOW, CLUSTER);
  await ns.create(example('cluster', 'pi', secured('spaced'), 1));
  await ns.reaches('pi', 'Succeeded', SLOW, APP);
  await ns.create(example('cluster', 'stranger', secured('plain'), 1));
  await waitFor(
    'the master to refuse it',
    async () => /SaslException/.test(await ns.kubectl(['logs', 'stranger-0-driver'])),
    { timeoutMs: SLOW, intervalMs: 1000 },
  );
  expect(await visibleIn(ns)).not.toMatch(/CANARY-\d/);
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
