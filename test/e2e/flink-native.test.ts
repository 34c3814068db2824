// Clusters whose pods Flink makes itself. A FlinkJob on a native session is in flink-job.test.ts.
import { expect, test } from 'vitest';
import { waitFor } from '../../sandbox/wait.ts';
import { counterArgs, jobOf, startCounter } from '../support/counter.ts';
import { useTestbed } from '../support/testbed.ts';

const testbed = useTestbed(['flink:1.20.0', 'flink:2.1.0']);

test('a native application gets its settings, is upgraded to 2.x, outlives its JobManager, and leaves nothing', async () => {
  const counter = await startCounter(testbed.kubeconfig, async (spec, ns) => {
    await ns.create({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'hadoop' },
      data: { 'core-site.xml': '<configuration/>' },
    });
    await ns.create({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'gcp' },
      stringData: { 'key.json': '{}' },
    });
    Object.assign(spec, {
      nativeJobClusterJob: {
        jarFile: '/opt/flink/usrlib/counter.jar',
        heapSize: 300,
        memoryProcessSize: 1200,
        numberOfTaskSlots: 2,
        jobManagerServiceAccount: 'flink',
        restServiceAnnotations: 'a:b,c:d',
      },
      envVars: [{ name: 'WHO', value: 'me' }],
      hadoopConfig: { configMapName: 'hadoop' },
      gcpConfig: { serviceAccount: { secretName: 'gcp', keyFile: 'key.json', mountPath: '/gcp' } },
    });
    delete spec.taskManager.replicas;
    delete spec.flinkProperties['taskmanager.numberOfTaskSlots'];
    for (const { resources } of [spec.jobManager, spec.taskManager]) resources.limits.cpu = 2;
  });
  const first = await counter.expectRunning('v1');
  expect(first.status.components).toMatchObject({
    jobManager: { name: 'counter', ready: '1/1' },
    taskManager: { ready: '1/1' },
    nativeRestService: { name: 'counter-rest', state: 'Ready' },
  });
  expect((await counter.get('Deployment', 'counter')).metadata.ownerReferences).toMatchObject([
    { uid: first.metadata.uid },
  ]);
  expect((await counter.get('Service', 'counter-rest')).metadata.annotations).toMatchObject({
    a: 'b',
    c: 'd',
  });
  const pods = await counter.list('Pod', 'type=flink-native-kubernetes');
  expect(pods).toHaveLength(2);
  for (const { metadata } of pods) {
    const script = 'echo $WHO; cat $HADOOP_CONF_DIR/core-site.xml $GOOGLE_APPLICATION_CREDENTIALS';
    const said = await counter.kubectl([
      'exec',
      metadata.name,
      '-c',
      'flink-main-container',
      '--',
      'sh',
      '-c',
      script,
    ]);
    expect(said).toBe('me\n<configuration/>{}');
  }
  const [taskManager] = await counter.list('Pod', 'component=taskmanager');
  expect(taskManager.spec.containers[0].resources.limits.memory).toBe('1200Mi');
  expect((await counter.flink('/jobmanager/environment')).jvm.options).toContain(`-Xmx${300 * 2 ** 20}`);

  await counter.edit({ image: { name: 'flink:2.1.0' }, job: { args: counterArgs('v2') } });
  const second = await counter.expectRunning('v2');
  expect(jobOf(second).fromSavepoint).toContain('/data/savepoints/savepoint-');
  await counter.killJobManager();
  await counter.restarted(second);
  await counter.expectRunning('v2');

  await counter.kubectl(['delete', 'flinkcluster/counter']);
  await counter.events('counter', 'FinalSavepoint');
  const left = () =>
    counter.kubectl([
      'get',
      'deployments,services,configmaps,pods',
      '-l',
      'app in (counter,flink)',
      '-o',
      'name',
    ]);
  await waitFor("Flink's objects to go", async () => (await left()) === '', { timeoutMs: 120_000 });
});
