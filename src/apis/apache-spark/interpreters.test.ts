import { expect, test } from 'vitest';
import { application, merged, sparkCluster, workers } from '../../../test/support/spark.ts';
import { sparkApplicationInterpreter as app, sparkClusterInterpreter as cluster } from './interpreters.ts';

test.each([
  ['RunningHealthy', 'Never', false],
  ['ScheduledToRestart', 'OnFailure', false],
  ['Failed', 'OnFailure', false],
  ['Succeeded', 'Always', false],
  ['Succeeded', 'OnFailure', true],
  ['Failed', 'Never', true],
  ['ResourceReleased', 'Always', true],
])('in %s under %s, finished is %s', (currentStateSummary, restartPolicy, isFinished) => {
  const live = application('pi', { applicationTolerations: { restartConfig: { restartPolicy } } });
  expect(app.isFinished?.({ ...live, status: { currentState: { currentStateSummary } } })).toBe(isFinished);
});

test('an application asks for its driver and executors, and depends on nothing that is made for it', () => {
  const sparkConf = {
    'spark.executor.instances': '3',
    'spark.memory.offHeap.enabled': 'true',
    'spark.memory.offHeap.size': '1g',
    'spark.kubernetes.driver.secrets.keys': '/keys',
  };
  const template = application('pi', { sparkConf });
  const sizes = app
    .podSets?.(template)
    .map(({ replicas, pod }) => [replicas, pod.containers?.[0]?.resources?.requests?.memory]);
  expect(sizes).toEqual([
    [1, '896Mi'],
    [3, '1920Mi'],
  ]);
  expect(app.dependencies?.(template).map(({ kind, name }) => `${kind} ${name}`)).toEqual([
    'Secret keys',
    'ServiceAccount spark',
  ]);
});

test.each([
  [{ claimName: 'OnDemand', sizeLimit: '1Gi' }, []],
  [{ claimName: 'mine', storageClass: 'fast' }, ['mine']],
  [{ claimName: 'mine', storageClass: 'fast', sizeLimit: '1Gi' }, []],
])('executors with the claim %j depend on %j', (options, claims) => {
  const sparkConf = Object.fromEntries(
    Object.entries(options).map(([key, value]) => [
      `spark.kubernetes.executor.volumes.persistentVolumeClaim.data.options.${key}`,
      value,
    ]),
  );
  const found = app.dependencies?.(application('pi', { sparkConf }));
  expect(found?.filter(({ kind }) => kind === 'PersistentVolumeClaim').map(({ name }) => name)).toEqual(
    claims,
  );
});

const namesOf = (wanted: string, spec: object) =>
  app
    .dependencies?.(merged(application('pi', spec), { metadata: { namespace: 'etl' } }))
    .flatMap(({ kind, name }) => (kind === wanted ? name : []));

test.each([
  ['prod-master-svc', ['prod']],
  ['prod-master-svc.etl', ['prod']],
  ['prod-master-svc.etl.svc', ['prod']],
  ['prod-master-svc.etl.svc.cluster.local', ['prod']],
  ['prod-master-svc.other.svc', []],
  ['prod-master-svc.etl.example.com', []],
])('an application whose master is at %s depends on the clusters %j', (host, names) => {
  expect(namesOf('SparkCluster', { sparkConf: { 'spark.master': `spark://${host}:7077` } })).toEqual(names);
});

test("an application depends on its Ingresses' certificates", () => {
  const exposed = {
    serviceMetadata: { name: 'ui' },
    serviceSpec: { ports: [{ port: 80 }] },
    ingressMetadata: { name: 'ui' },
    ingressSpec: { tls: [{ secretName: 'ui-tls' }, { hosts: ['ui.example.com'] }] },
  };
  expect(namesOf('Secret', { driverServiceIngressList: [exposed] })).toEqual(['ui-tls']);
});

test.each([
  ['checkpoints', ['checkpoints']],
  ['OnDemand', []],
])('a driver with the sized claim %s depends on %j', (claimName, claims) => {
  const options = 'spark.kubernetes.driver.volumes.persistentVolumeClaim.data.options';
  const sparkConf = {
    [`${options}.claimName`]: claimName,
    [`${options}.storageClass`]: 'fast',
    [`${options}.sizeLimit`]: '1Gi',
  };
  expect(namesOf('PersistentVolumeClaim', { sparkConf })).toEqual(claims);
});

test('a cluster asks for a master and its first workers', () => {
  const template = sparkCluster('c', workers(2, 1, 5));
  expect(cluster.podSets?.(template).map(({ replicas }) => replicas)).toEqual([1, 2]);
  expect(cluster.dependencies?.(template)).toEqual([]);
});
