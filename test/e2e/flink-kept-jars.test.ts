// Jobs that need their jar again after its source has begun to refuse, or has gone.
import { expect, onTestFinished, test } from 'vitest';
import { pushJar, registryLogin, startRegistry } from '../../sandbox/registry.ts';
import { waitFor } from '../../sandbox/wait.ts';
import {
  COUNTER_JAR,
  counterArgs,
  jobOf,
  makeSession,
  removeJar,
  startCounter,
  type Counter,
} from '../support/counter.ts';
import { startRegistryPod, startWebPod } from '../support/jar-servers.ts';
import { flinkJob, logIn, rebuilt } from '../support/session-job.ts';
import { useTestbed } from '../support/testbed.ts';

const testbed = useTestbed(
  ['flink:1.20.0', 'registry:2'],
  ['--jar-plain-http-registries', 'registry:5000', '--jar-hosts', '*,127.0.0.1,registry:5000,web'],
);

const keeps = (counter: Counter, ...digests: string[]) =>
  waitFor('the kept jars', async () => {
    const names = await counter.onVolume('ls /data/checkpoints/spillway/*/*/counter/jars');
    return (
      names ===
      digests
        .map((digest) => digest.replace('sha256:', ''))
        .sort()
        .join('\n')
    );
  });

async function loseJobManager(counter: Counter, before: any) {
  const [{ metadata }] = await counter.list('Pod', 'component=jobmanager');
  await counter.remove('Pod', metadata.name, 1);
  await counter.restarted(before);
}

test('Application: it outlives an expired password, a slow start and a new Service', async () => {
  const login = { ...registryLogin, host: 'registry:5000' };
  const counter = await startCounter(testbed.kubeconfig, async (spec, ns) => {
    await pushJar(await startRegistryPod(ns), 'counter:1', COUNTER_JAR);
    await logIn(ns, login);
    removeJar(spec);
    Object.assign(spec.job, { jarFile: 'oci://registry:5000/counter:1', jarPullSecret: 'login' });
    // No JVM opens its port as soon as this would kill it.
    const livenessProbe = { initialDelaySeconds: 0, periodSeconds: 1, failureThreshold: 1 };
    Object.assign(spec.jobManager, { livenessProbe, leaseSeconds: 20, accessScope: 'External' });
    spec.taskManager.livenessProbe = livenessProbe;
  });
  const first = await counter.expectRunning('v1');
  const pods = await counter.podIdentities();
  expect(pods.join()).not.toMatch(/ [1-9]\d*(,|$)/);
  await keeps(counter, jobOf(first).jarDigest);

  const { metadata, spec } = await counter.get('Service', 'counter-jobmanager');
  await counter.edit({ jobManager: { accessScope: 'VPC' } });
  const internal = await counter.until(
    'Service',
    metadata.name,
    (each) => each && each.metadata.uid !== metadata.uid,
  );
  expect(internal.spec.clusterIP).toBe(spec.clusterIP);
  expect(jobOf(await counter.expectRunning('v1')).startTime).toBe(jobOf(first).startTime);
  expect(await counter.podIdentities()).toEqual(pods);

  await logIn(counter, { ...login, password: 'expired' });
  await loseJobManager(counter, first);
  await counter.expectRunning('v1');
  expect(await counter.kubectl(['logs', 'counter-jobmanager-0', '-c', 'spillway-guard'])).toContain(
    'took the kept jar',
  );
});

test('FlinkJob: it is rolled back to a jar that the registry has lost, and outlives an expired password', async () => {
  const registry = await startRegistry();
  onTestFinished(() => registry.stop());
  const counter = await startCounter(testbed.kubeconfig, (spec) => {
    makeSession(spec);
    spec.jobManager.leaseSeconds = 20;
  });
  const digest = await registry.push('counter:1', COUNTER_JAR);
  await registry.push('counter:2', rebuilt(COUNTER_JAR, 'two'));
  await logIn(counter, registry);
  const good = { jarRef: `${registry.host}/counter:1`, jarPullSecret: 'login', args: counterArgs('v1') };
  await counter.create(flinkJob('counter', good));
  expect((await counter.expectRunning('v1', 'JobRunning', 'FlinkJob')).status.keptJarDigest).toBe(digest);

  await registry.corrupt(digest);
  const bad = { jarRef: `${registry.host}/counter:2`, args: ['--fail-in-main'] };
  await counter.patch('FlinkJob', 'counter', { spec: bad });
  await counter.expectRunning('v1', 'RolledBack', 'FlinkJob');
  await counter.patch('FlinkJob', 'counter', { spec: good });
  const second = await counter.reachesAs('FlinkJob', 'counter', 'JobRunning');
  await keeps(counter, digest);

  await logIn(counter, { ...registry, password: 'expired' });
  await testbed.restartOperator(undefined, 'SIGKILL');
  await loseJobManager(counter, second);
  const last = await counter.expectRunning('v1', 'JobRunning', 'FlinkJob');
  expect(last.status).toMatchObject({ runningJarDigest: digest, keptJarDigest: digest });
});

test.each(['Detached', 'native'])('%s: it outlives the server of its jar', async (mode) => {
  const jarFile = 'http://web/counter.jar?signature=abc';
  const counter = await startCounter(testbed.kubeconfig, async (spec, ns) => {
    await startWebPod(ns);
    removeJar(spec);
    spec.jobManager.leaseSeconds = 20;
    if (mode === 'Detached')
      return Object.assign(spec.job, { mode, jarFile, resources: { requests: { cpu: '50m' } } });
    spec.nativeJobClusterJob = { jarFile, jobManagerServiceAccount: 'flink' };
    delete spec.taskManager.replicas;
    for (const { resources } of [spec.jobManager, spec.taskManager]) resources.limits.cpu = 2;
    return undefined;
  });
  const first = await counter.expectRunning('v1');
  await keeps(counter, jobOf(first).jarDigest);
  await counter.kubectl(['delete', 'service/web', 'pod/web', '--grace-period=1']);
  await loseJobManager(counter, first);
  expect(jobOf(await counter.expectRunning('v1')).jarDigest).toBe(jobOf(first).jarDigest);
});
