// Jobs whose code is not in the image, and state that is not on a volume.
import { expect, test } from 'vitest';
import { pushJar, registryLogin } from '../../sandbox/registry.ts';
import { s3Manifests } from '../../sandbox/s3.ts';
import { waitFor } from '../../sandbox/wait.ts';
import { COUNTER_JAR, counterArgs, jobOf, removeJar, setMode, startCounter } from '../support/counter.ts';
import { startRegistryPod, startWebPod } from '../support/jar-servers.ts';
import { logIn, rebuilt } from '../support/session-job.ts';
import { useTestbed } from '../support/testbed.ts';

const s3 = s3Manifests();
const testbed = useTestbed(
  ['flink:1.20.0', 'flink:2.1.0', 'flink-s3:1.20.0', 'pyflink:1.20.0', 'registry:2', s3.image],
  ['--jar-plain-http-registries', 'registry:5000'],
);

test.each([
  { mode: 'Application', version: '2.1.0' },
  { mode: 'Blocking', version: '1.20.0' },
] as any[])(
  '$mode on $version: from an http jar to an OCI one, which is checked first and then pinned',
  async ({ mode, version }) => {
    let host = '';
    const counter = await startCounter(testbed.kubeconfig, async (spec, ns) => {
      await startWebPod(ns);
      host = await startRegistryPod(ns);
      removeJar(spec);
      spec.image.name = `flink:${version}`;
      Object.assign(spec.job, {
        mode,
        jarFile: 'http://web/counter.jar?signature=abc',
        className: undefined,
      });
      if (mode !== 'Application') spec.job.resources = { requests: { cpu: '50m' } };
    });
    const first = await counter.expectRunning('v1');

    await logIn(counter, { ...registryLogin, host: 'registry:5000' });
    await counter.edit({
      job: { jarFile: 'oci://registry:5000/counter:2', jarPullSecret: 'login', args: counterArgs('v2') },
    });
    expect(jobOf(await counter.expectRunning('v1', 'JarNotFound')).id).toBe(jobOf(first).id);
    const digest = await pushJar(host, 'counter:2', rebuilt(COUNTER_JAR, 'two'));
    const second = await counter.expectRunning('v2');
    expect(jobOf(second).jarDigest).toBe(digest);

    await pushJar(host, 'counter:2', Buffer.from('no longer a jar'));
    await counter.remove('Pod', 'counter-jobmanager-0', 1);
    await counter.restarted(second);
    expect(jobOf(await counter.expectRunning('v2')).jarDigest).toBe(digest);
  },
);

test.each([
  { mode: 'Application', plugin: 'presto' },
  { mode: 'Detached', plugin: 'hadoop' },
] as any[])(
  '$mode with the $plugin plugin: jar and state on S3, through a crash and an upgrade',
  async ({ mode, plugin }) => {
    const counter = await startCounter(testbed.kubeconfig, async (spec, ns) => {
      for (const object of s3.manifests) await waitFor('a service account', () => ns.create(object));
      await ns.kubectl(['wait', '--for=condition=Ready', 'pod/s3', '--timeout=180s']);
      const put = s3.putCommand('counter.jar');
      await ns.kubectl(['exec', '-i', 's3', '--', 'sh', '-c', put], COUNTER_JAR.toString('base64'));
      setMode(spec, mode);
      removeJar(spec);
      spec.image.name = 'flink-s3:1.20.0';
      spec.flinkVersion = '1.20';
      spec.envVars = [
        { name: 'ENABLE_BUILT_IN_PLUGINS', value: `flink-s3-fs-${plugin}-1.20.0.jar` },
        { name: 'AWS_EC2_METADATA_DISABLED', value: 'true' },
      ];
      Object.assign(spec.flinkProperties, s3.properties, {
        'execution.checkpointing.dir': `s3://${s3.bucket}/checkpoints`,
      });
      Object.assign(spec.job, {
        jarFile: `s3://${s3.bucket}/counter.jar`,
        savepointsDir: `s3://${s3.bucket}/savepoints`,
      });
    });
    const first = await counter.expectRunning('v1');
    await counter.killJobManager();
    await counter.restarted(first);
    expect(jobOf(await counter.expectRunning('v1')).fromSavepoint).toMatch(/^s3:.*chk-\d+$/);
    await counter.edit({ job: { args: counterArgs('v2') } });
    const last = await counter.expectRunning('v2');
    expect(JSON.stringify(last.status)).not.toContain(s3.secretKey);
  },
);

const PYTHON = {
  'tables.py': `NUMBERS = "CREATE TABLE numbers (n INT) WITH ('connector'='datagen', 'rows-per-second'='5')"\n`,
  'main.py': `import sys, tables
from pyflink.table import EnvironmentSettings, TableEnvironment
env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
env.get_config().set('pipeline.name', sys.argv[1])
env.execute_sql(tables.NUMBERS)
env.execute_sql("CREATE TABLE nowhere (n INT) WITH ('connector'='blackhole')")
env.from_path('numbers').execute_insert('nowhere')
`,
};

test.each([
  { mode: 'Application', entry: { pyModule: 'main', pyFiles: '/py/main.py,/py/tables.py' } },
  { mode: 'Detached', entry: { pyFile: '/py/main.py', pyFiles: '/py/tables.py' } },
] as any[])('$mode: a Python job runs from $entry', async ({ mode, entry }) => {
  const counter = await startCounter(testbed.kubeconfig, async (spec, ns) => {
    await ns.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'py' }, data: PYTHON });
    Object.assign(spec, { flinkVersion: '1.20', image: { name: 'pyflink:1.20.0', pullPolicy: 'Never' } });
    spec.job = { mode, ...entry, args: ['from-python'], parallelism: 1 };
    removeJar(spec);
    const client = mode === 'Application' ? spec.jobManager : spec.job;
    client.volumes = [...(client.volumes ?? []), { name: 'py', configMap: { name: 'py' } }];
    client.volumeMounts = [...(client.volumeMounts ?? []), { name: 'py', mountPath: '/py' }];
  });
  expect(jobOf(await counter.reaches('JobRunning')).name).toBe('from-python');
});
