// Applications whose jar is outside usrlib, or at an address whose content changes, in pods shaped by templates and keys.
import { expect, test } from 'vitest';
import { s3Manifests } from '../../sandbox/s3.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { startCounterDeployment } from '../support/counter-deployment.ts';
import {
  COUNTER_JAR,
  counterArgs,
  jobOf,
  removeJar,
  startCounter,
  type Counter,
} from '../support/counter.ts';
import { startWebPod } from '../support/jar-servers.ts';
import { digestOf } from '../support/jars.ts';
import { rebuilt } from '../support/session-job.ts';
import { useTestbed } from '../support/testbed.ts';

const s3 = s3Manifests();
const testbed = useTestbed(['flink:1.20.0', 'flink:2.1.0', 'flink-s3:1.20.0', 'pyflink:1.20.0', s3.image]);

const SECRET = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'login' }, stringData: { user: 'ada' } };
const POD_KEYS = {
  'kubernetes.secrets': 'login:/login',
  'kubernetes.env.secretKeyRef': 'env:LOGIN,secret:login,key:user',
  'kubernetes.taskmanager.tolerations': 'key:spot,operator:Exists',
  'kubernetes.taskmanager.labels.team': 'data',
  'containerized.taskmanager.env.ROLE': 'worker',
};

async function inFlink(counter: Counter, component: string, command: string) {
  const [{ metadata, spec }] = await counter.list('Pod', `component=${component}`);
  const args = ['exec', metadata.name, '-c', spec.containers[0].name, '--', 'sh', '-c', command];
  return (await counter.kubectl(args)).trim();
}

/** Whoever has made the TaskManager's pod, it has each key's addition once. */
async function expectPodKeys(counter: Counter) {
  const [{ spec }] = await counter.list('Pod', 'component=taskmanager,team=data');
  expect.soft(spec.tolerations.filter(({ key }) => key === 'spot')).toHaveLength(1);
  expect.soft(spec.containers[0].env.filter(({ name }) => /^(LOGIN|ROLE)$/.test(name))).toHaveLength(2);
  expect
    .soft(await inFlink(counter, 'taskmanager', 'echo $LOGIN $ROLE; cat /login/user'))
    .toBe('ada worker\nada');
}

test("standalone: the jar's manifest names the class, and only the JobManager has the jar", async () => {
  const options = { mode: 'standalone', flinkConfiguration: POD_KEYS } as const;
  const counter = await startCounterDeployment(testbed, options, async (spec, ns) => {
    await ns.create(SECRET);
    const [flink] = spec.podTemplate.spec.containers;
    spec.flinkConfiguration['kubernetes.operator.pod-template.merge-arrays-by-name'] = true;
    const volumeMounts = [flink.volumeMounts.shift()];
    spec.jobManager.podTemplate = { spec: { containers: [{ name: flink.name, volumeMounts }] } };
    delete spec.job.entryClass;
  });
  await counter.expectRunning('v1');
  await expectPodKeys(counter);
});

test('native: a jar that changes at its address is taken up by an edit, and not by a recovery', async () => {
  const counter = await startCounterDeployment(
    testbed,
    { flinkConfiguration: POD_KEYS },
    async (spec, ns) => {
      await Promise.all([ns.create(SECRET), startWebPod(ns)]);
      spec.podTemplate.spec.containers[0].volumeMounts.shift();
      Object.assign(spec.job, { jarURI: 'http://web/counter.jar', entryClass: undefined });
    },
  );
  const runningJar = async () =>
    `sha256:${await inFlink(counter, 'jobmanager', 'sha256sum </opt/spillway/jar/job.jar | cut -c -64')}`;
  const first = await counter.expectRunning('v1');
  await expectPodKeys(counter);

  const changed = rebuilt(COUNTER_JAR, 'two');
  await counter.patch('ConfigMap', 'counter-job', {
    binaryData: { 'counter.jar': changed.toString('base64') },
  });
  await counter.kubectl(['delete', 'service/web', 'pod/web', '--grace-period=1']);
  await startWebPod(counter);
  const [{ metadata }] = await counter.list('Pod', 'component=jobmanager');
  await counter.remove('Pod', metadata.name, 1);
  await counter.restarted(first);
  await counter.expectRunning('v1');
  expect(await runningJar()).toBe(digestOf(COUNTER_JAR));

  await counter.edit({ job: { args: counterArgs('v2') } });
  expect(jobOf(await counter.expectRunning('v2')).jarDigest).toBe(digestOf(changed));
  expect(await runningJar()).toBe(digestOf(changed));
});

test('FlinkCluster: Application mode runs jarFile, in pods with a podTemplate', async () => {
  const spread = { maxSkew: 1, topologyKey: 'kubernetes.io/hostname', whenUnsatisfiable: 'ScheduleAnyway' };
  const counter = await startCounter(testbed.kubeconfig, async (spec, ns) => {
    const priority = {
      apiVersion: 'scheduling.k8s.io/v1',
      kind: 'PriorityClass',
      metadata: { name: 'flink' },
      value: 7,
    };
    await ns.kubectl(['apply', '-f', '-'], JSON.stringify(priority));
    removeJar(spec);
    spec.image.name = 'flink:2.1.0';
    Object.assign(spec.job, { jarFile: '/job/counter.jar', className: undefined });
    const flink = { name: 'flink-main-container', volumeMounts: [{ name: 'job', mountPath: '/job' }] };
    spec.jobManager.podTemplate = { spec: { priorityClassName: 'flink', containers: [flink] } };
    spec.taskManager.podTemplate = { spec: { topologySpreadConstraints: [spread] } };
  });
  const { status } = await counter.expectRunning('v1');
  expect(status.conditions.map(({ type }) => type)).not.toContain('FieldsIgnored');
  expect((await counter.get('Pod', 'counter-jobmanager-0')).spec.priority).toBe(7);
  expect((await counter.get('Pod', 'counter-taskmanager-0')).spec.topologySpreadConstraints).toEqual([
    spread,
  ]);
});

test('native: with no jarURI, the class is found in usrlib', async () => {
  const counter = await startCounterDeployment(testbed, {}, (spec) => {
    spec.podTemplate.spec.containers[0].volumeMounts[0].mountPath = '/opt/flink/usrlib';
    delete spec.job.jarURI;
  });
  await counter.expectRunning('v1');
});

test("native: a jar on S3 is read with the plugin that Flink's keys turn on", async () => {
  const flinkConfiguration = {
    ...s3.properties,
    'containerized.master.env': {
      ENABLE_BUILT_IN_PLUGINS: 'flink-s3-fs-presto-1.20.0.jar',
      AWS_EC2_METADATA_DISABLED: true,
    },
  };
  const counter = await startCounterDeployment(testbed, { flinkConfiguration }, async (spec, ns) => {
    for (const object of s3.manifests) await waitFor('a service account', () => ns.create(object));
    await ns.kubectl(['wait', '--for=condition=Ready', 'pod/s3', '--timeout=180s']);
    await ns.kubectl(
      ['exec', '-i', 's3', '--', 'sh', '-c', s3.putCommand('counter.jar')],
      COUNTER_JAR.toString('base64'),
    );
    spec.podTemplate.spec.containers[0].volumeMounts.shift();
    spec.image = 'flink-s3:1.20.0';
    spec.job.jarURI = `s3://${s3.bucket}/counter.jar`;
  });
  expect(jobOf(await counter.expectRunning('v1')).jarDigest).toBe(digestOf(COUNTER_JAR));
});

const PYTHON = `import sys
from pyflink.table import EnvironmentSettings, TableEnvironment
env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
env.get_config().set('pipeline.name', sys.argv[1])
env.execute_sql("CREATE TABLE numbers (n INT) WITH ('connector'='datagen', 'rows-per-second'='5')")
env.execute_sql("CREATE TABLE nowhere (n INT) WITH ('connector'='blackhole')")
env.from_path('numbers').execute_insert('nowhere')
`;

test('native: a Python job runs, whose jarURI is only a placeholder', async () => {
  const counter = await startCounterDeployment(testbed, {}, async (spec, ns) => {
    await ns.patch('ConfigMap', 'counter-job', { data: { 'main.py': PYTHON } });
    spec.image = 'pyflink:1.20.0';
    Object.assign(spec.job, {
      jarURI: 'local:///opt/flink/opt/no-such.jar',
      entryClass: 'org.apache.flink.client.python.PythonDriver',
      args: ['-py', '/job/main.py', 'from python'],
    });
  });
  expect(jobOf(await counter.reaches('JobRunning')).name).toBe('from python');
});
