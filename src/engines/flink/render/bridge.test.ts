import { expect, test } from 'vitest';
import { modelOf } from '../../../../test/support/flink-cluster.ts';
import { rendered } from '../../../../test/support/rendering.ts';
import type { GuardRequest } from '../../../guard/protocol.ts';
import { checkFencing } from '../checks/failover.ts';
import { hasSameStoreAccess } from '../model/store-access.ts';
import { helperJobOutcome } from '../pod-state.ts';
import { renderGuardJob, renderHelperJob } from './helper-jobs.ts';
import { probeContainer } from './store-probe.ts';

const BRIDGE = 'spillway-bridge';
const helperJob = { name: 'errand', labels: {}, configMap: 'config' };

const on = (directory: string, spec: any = {}) => ({
  job: { jarFile: '/a.jar' },
  ...spec,
  flinkProperties: {
    'execution.checkpointing.dir': directory,
    'execution.checkpointing.interval': '10s',
    ...spec.flinkProperties,
  },
});

function jobManagerPod(spec: object) {
  const { child, files } = rendered(spec);
  const template = files['jobmanager-pod-template.yaml'];
  return (template ? JSON.parse(template) : child('StatefulSet', 'jobmanager').spec.template).spec;
}

const namesIn = (list: any[] = []) => list.map(({ name }) => name);
const bridgeOf = (pod: any) => pod.containers.find(({ name }: any) => name === BRIDGE);

test.each([
  ['session', { job: undefined }],
  ['Detached', {}],
  ['Application', { job: { mode: 'Application' } }],
  ['native session', { job: undefined, nativeSessionClusterJob: {} }],
  ['native application', { job: {}, nativeJobClusterJob: { jarFile: 'a.jar' } }],
])('a %s JobManager on gs has a guard and its bridge, and on plain S3 no bridge', (_, mode) => {
  const pod = jobManagerPod(on('gs://bucket/cp', mode));
  expect(namesIn(pod.containers).slice(1)).toEqual([BRIDGE, 'spillway-guard']);
  const [main, bridge, guard] = pod.containers;
  expect(bridge).toMatchObject({ image: main.image, lifecycle: guard.lifecycle });
  expect(bridge.command).toBeUndefined();
  expect(pod.containers.map((each: any) => namesIn(each.volumeMounts).includes(BRIDGE))).toEqual([
    false,
    true,
    true,
  ]);
  expect(namesIn(pod.volumes)).toContain(BRIDGE);
  expect(JSON.stringify(jobManagerPod(on('s3://bucket/cp', mode)))).not.toMatch(/bridge/i);
});

test.each([
  ['a role', { flinkProperties: { 's3.assumed.role.arn': 'arn:aws:iam::1:role/a' } }],
  [
    'a key from a Secret',
    { flinkPropertiesFrom: [{ name: 's3.encryption.key', secretKeyRef: { name: 's', key: 'k' } }] },
  ],
  ['FLINK_PROPERTIES', { envVars: [{ name: 'FLINK_PROPERTIES', value: 'a: b\n s3.sse.enabled: true' }] }],
  ['hadoopConfig', { hadoopConfig: { configMapName: 'hadoop' } }],
  ['savepoints elsewhere', { job: { jarFile: '/a.jar', savepointsDir: 'gs://bucket/sp' } }],
  ['a first savepoint elsewhere', { job: { jarFile: '/a.jar', fromSavepoint: 'hdfs://name/sp' } }],
  [
    'archives on the default scheme',
    { flinkProperties: { 'jobmanager.archive.fs.dir': '/ends', 'fs.default-scheme': 'hdfs://name' } },
  ],
])('a job on S3 with %s has a bridge', (_, spec) => {
  expect(bridgeOf(jobManagerPod(on('s3://bucket/cp', spec)))).toBeDefined();
});

test.each([
  { origin: { stores: ['gs://old'] } },
  { origin: { stoppingIn: 'gs://old' } },
  { origin: { witness: { launch: 1, directory: 'gs://old/job' } } },
  { formerLeaseStores: ['gs://old'] },
])('a guard that must look in a store that the job has left has a bridge: %j', (part) => {
  const model = modelOf(on('s3://bucket/cp'));
  const request = { store: 's3://bucket/cp', ...part } as GuardRequest;
  expect(bridgeOf(renderGuardJob(model, helperJob, 'spillway', request).spec.template.spec)).toBeDefined();
});

test("an errand's bridge has the JobManager's variables, keys and plugins, and passes the restricted standard", () => {
  const plugins = { name: 'plugins', mountPath: '/opt/flink/plugins' };
  const model = modelOf(
    on('gs://bucket/cp', {
      envVars: [
        { name: 'LD_LIBRARY_PATH', value: '/native' },
        {
          name: 'CPUS',
          valueFrom: { resourceFieldRef: { containerName: 'jobmanager', resource: 'limits.cpu' } },
        },
      ],
      gcpConfig: { serviceAccount: { secretName: 'key', keyFile: 'key.json', mountPath: '/key' } },
      jobManager: {
        securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
        volumes: [{ name: 'plugins', emptyDir: {} }],
        volumeMounts: [plugins],
        initContainers: [
          {
            name: 'copy-plugin',
            image: 'a',
            volumeMounts: [plugins, { name: 'own-claim', mountPath: '/claim' }],
          },
          { name: 'migrate', image: 'a' },
        ],
      },
    }),
  );
  const podFor = (store: string): any =>
    renderHelperJob(model, helperJob, [probeContainer(model, { image: 'spillway', store })]).spec.template
      .spec;
  const pod = podFor('gs://bucket/cp');
  expect(namesIn(pod.initContainers)).toEqual(['copy-plugin']);
  expect(namesIn(pod.initContainers[0].volumeMounts)).not.toContain('own-claim');
  expect(namesIn(bridgeOf(pod).env)).toEqual(['GOOGLE_APPLICATION_CREDENTIALS', 'LD_LIBRARY_PATH']);
  expect(bridgeOf(pod).volumeMounts).toContainEqual(plugins);
  expect(bridgeOf(pod).securityContext.allowPrivilegeEscalation).toBe(false);
  expect(podFor('s3://bucket/cp').initContainers).toBeUndefined();
});

test("a native bridge has what Flink's properties give the JobManager alone, with secrets kept out of the template", () => {
  const flinkProperties = {
    'containerized.master.env.ENABLE_BUILT_IN_PLUGINS': 'azure.jar',
    'containerized.master.env.AZURE_STORAGE_KEY': 'hunter2hunter2hunter2',
    'kubernetes.env.secretKeyRef': 'env:A,secret:s,key:a; env:B,secret:s,key:b',
    'kubernetes.secrets': 'keytab:/etc/keytab',
  };
  const pod = jobManagerPod(
    on('wasb://c@a.test/cp', { job: undefined, nativeSessionClusterJob: {}, flinkProperties }),
  );
  const { env, volumeMounts } = bridgeOf(pod);
  expect(namesIn(env)).toEqual(['ENABLE_BUILT_IN_PLUGINS', 'AZURE_STORAGE_KEY', 'A', 'B']);
  const { name } = volumeMounts.find(({ mountPath }: any) => mountPath === '/etc/keytab');
  expect(pod.volumes).toContainEqual({ name, secret: { secretName: 'keytab' } });
  expect(JSON.stringify(pod)).not.toContain('hunter2');
});

test.each([
  ['gs://b/cp', true],
  ['abfss://c@a.test/cp', true],
  ['hdfs://name/cp', true],
  ['oss://b/cp', false],
  ['cosn://b/cp', false],
])('a job on %s has a guard, and may fail over: %s', (directory, mayFailOver) => {
  expect(namesIn(jobManagerPod(on(directory)).containers)).toContain('spillway-guard');
  const obstacles = (spec: object) => [...checkFencing(modelOf(spec))].length;
  expect(obstacles(on(directory))).toBe(mayFailOver ? 0 : 1);
  expect(obstacles(on('s3://b/cp', { job: { savepointsDir: directory } }))).toBe(mayFailOver ? 0 : 1);
});

test.each([
  ['gs://b', { image: { name: 'flink:2.1.0' } }, true],
  ['gs://b', { envVars: [{ name: 'ENABLE_BUILT_IN_PLUGINS', value: 'other.jar' }] }, true],
  ['gs://b', { flinkProperties: { 'gs.project.id': 'other' } }, true],
  ['s3://b', { flinkProperties: { 's3.assumed.role.arn': 'new' } }, true],
  ['gs://b', { flinkProperties: { 'parallelism.default': '1' } }, false],
  ['s3://b', { image: { name: 'flink:2.1.0' } }, false],
])('%s is tried again before a job is stopped for %j: %s', (store, edit, isTried) => {
  const [before, after] = [{}, edit].map((spec) => modelOf(on(store, spec)));
  expect(hasSameStoreAccess(before!, after!)).toBe(!isTried);
});

test("an errand names its bridge's crash, rather than the silence that its guard reports", () => {
  const exited = (name: string, message: string) => ({
    name,
    lastState: { terminated: { exitCode: 1, message } },
  });
  const guard = exited('spillway-guard', '{"reason":"StoreUnreachable","message":"it has not started"}');
  const outcomeWith = (bridge: object) => {
    const pod: any = { metadata: { name: 'pod' }, status: { containerStatuses: [guard, bridge] } };
    return helperJobOutcome(pod, [guard.name], 'Not yet');
  };
  expect(outcomeWith(exited(BRIDGE, 'Plugin a.jar does not exist'))).toMatchObject({
    message: expect.stringContaining('spillway-bridge exited with code 1: Plugin a.jar does not exist'),
  });
  expect(outcomeWith({ name: BRIDGE, ready: true })).toMatchObject({ reason: 'StoreUnreachable' });
});
