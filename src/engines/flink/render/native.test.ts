import { expect, test } from 'vitest';
import { rendered } from '../../../../test/support/rendering.ts';

const SESSION = { nativeSessionClusterJob: {} };
const APPLICATION = { nativeJobClusterJob: { jarFile: 'usrlib/a.jar' } };

test.each([
  ['flinkClusterID', 'other', 'kubernetes.cluster-id', 'wc'],
  ['kubeConfig', '/kube', 'kubernetes.config.file', '/kube'],
  [
    'containerStartCommandTemplate',
    '%java% %class%',
    'kubernetes.container-start-command-template',
    '%java% %class%',
  ],
  ['entryPath', '/entry.sh', 'kubernetes.entry.path', '/entry.sh'],
  ['congfigDir', '/conf', 'kubernetes.flink.conf.dir', '/conf'],
  ['logDir', '/log', 'kubernetes.flink.log.dir', '/log'],
  ['CPUJobManager', 3, 'kubernetes.jobmanager.cpu.amount', '3'],
  ['taskManagerCPU', 5, 'kubernetes.taskmanager.cpu.amount', '5'],
  ['flinkClusterSA', 'sa', 'kubernetes.jobmanager.service-account', 'sa'],
  ['flinkRestServiceType', 'NodePort', 'kubernetes.rest-service.exposed.type', 'NodePort'],
  ['flinkServiceCreateTimeout', '2 min', 'kubernetes.service.create-timeout', '2 min'],
])('nativeSessionClusterJob.%s reaches its key', (field, value, key, expected) => {
  expect(rendered({ nativeSessionClusterJob: { [field]: value } }).properties[key]).toBe(expected);
});

test('each field of nativeJobClusterJob reaches a key of its own', () => {
  const sizes = { heapSize: 700, memoryProcessSize: 1800, numberOfTaskSlots: 3 };
  const { properties, child } = rendered({
    nativeJobClusterJob: {
      jarFile: 'a.jar',
      ...sizes,
      jobManagerServiceAccount: 'sa',
      restServiceAnnotations: 'a:b,c:d',
    },
  });
  expect(properties).toMatchObject({
    'jobmanager.memory.heap.size': '700m',
    'taskmanager.memory.process.size': '1800m',
    'taskmanager.numberOfTaskSlots': '3',
    'kubernetes.jobmanager.service-account': 'sa',
    'kubernetes.rest-service.annotations': 'a:b,c:d',
  });
  expect(properties['jobmanager.memory.process.size']).toBeUndefined();
  expect(child('Job').spec.template.spec.serviceAccountName).toBe('sa');
});

test('before 1.17 the image and CPUs have their older keys', () => {
  expect(
    rendered({ image: { name: 'flink:1.16.3' }, nativeSessionClusterJob: { CPUJobManager: 3 } }).properties,
  ).toMatchObject({
    'kubernetes.container.image': 'flink:1.16.3',
    'kubernetes.jobmanager.cpu': '3',
  });
});

test.each([
  ['1.20', 'run-application'],
  ['2.1', 'run'],
])('Flink %s launches an application with %s', (flinkVersion, verb) => {
  const { args } = rendered({ flinkVersion, ...SESSION, ...APPLICATION }).main(
    'Job',
    'native-per-job-cluster-job',
  );
  expect([...args.slice(1, 4), args.at(-1)]).toEqual([
    verb,
    '--target',
    'kubernetes-application',
    'local:///opt/flink/usrlib/a.jar',
  ]);
});

test.each([SESSION, APPLICATION])("Flink's own pods get the spec's settings and an owner (%#)", (mode) => {
  const { properties, files, child } = rendered({
    ...mode,
    image: { name: 'flink:1.20.0', pullSecrets: [{ name: 'a' }, { name: 'b' }] },
    flinkProperties: { mine: 'kept' },
    envVars: [{ name: 'REGION', value: 'north' }],
    hadoopConfig: { configMapName: 'hadoop' },
    gcpConfig: { serviceAccount: { secretName: 'gcp', keyFile: 'key.json', mountPath: '/etc/gcp/' } },
  });
  expect(child('StatefulSet')).toBeUndefined();
  expect(properties).toMatchObject({
    mine: 'kept',
    'kubernetes.namespace': 'jobs',
    'kubernetes.container.image.ref': 'flink:1.20.0',
    'kubernetes.container.image.pull-secrets': 'a;b',
    'kubernetes.jobmanager.owner.reference': expect.stringContaining('kind:FlinkCluster,name:wc,uid:uid-1'),
  });
  for (const component of ['jobmanager', 'taskmanager']) {
    const file = properties[`kubernetes.pod-template-file.${component}`].replace('/opt/flink/conf/', '');
    const [{ name, env }] = JSON.parse(files[file]).spec.containers;
    expect(name).toBe('flink-main-container');
    expect(Object.fromEntries(env.map((each: any) => [each.name, each.value]))).toMatchObject({
      REGION: 'north',
      HADOOP_CONF_DIR: '/etc/hadoop/conf',
      GOOGLE_APPLICATION_CREDENTIALS: '/etc/gcp/key.json',
    });
  }
});
