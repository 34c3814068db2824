import { expect, test } from 'vitest';
import { EVERY_FIELD, storedCluster } from '../../../test/support/manifests.ts';
import { formatPath } from '../../schema/finding.ts';
import { flinkClusterDefinition } from './definition.ts';

const check = (cluster: any) =>
  flinkClusterDefinition.check(cluster).map(({ severity, path }) => `${severity} ${formatPath(path)}`);
const job = (fields: object) => ({ job: { jarFile: 'a.jar', ...fields } });
const ha = { 'high-availability.type': 'kubernetes' };

test.each([
  {},
  EVERY_FIELD,
  job({ restartPolicy: 'FromSavepointOnFailure' }),
  { job: { pyModule: 'main' } },
  { job: { mode: 'Application' } },
  { jobManager: { replicas: 2 }, flinkProperties: ha },
  { flinkProperties: { note: 'a #b\nc' } },
  { flinkVersion: '2.3.1' },
  { nativeSessionClusterJob: {} },
  { nativeJobClusterJob: { jarFile: 'a.jar' } },
])('sound spec %# has no finding', (spec) => {
  expect(check(storedCluster(spec))).toEqual([]);
});

test.each([
  ['invalid spec.flinkVersion', { flinkVersion: 'latest' }],
  ['warning spec.flinkVersion', { flinkVersion: '1.14' }],
  ['warning spec.flinkVersion', { flinkVersion: '2.4' }],
  ['warning spec.flinkVersion', { flinkVersion: '3.0' }],
  ['warning spec.image.name', { image: { name: 'flink:2.10.0' } }],
  ['warning spec.image.name', { image: { name: 'example/job' } }],
  ['invalid spec.jobManager.replicas', { jobManager: { replicas: 2 } }],
  ['invalid spec.jobManager.ports.ui', { jobManager: { ports: { rpc: 6123, ui: 6123 } } }],
  [
    'invalid spec.taskManager.extraPorts[0]',
    { taskManager: { extraPorts: [{ name: 'rpc', containerPort: 9000 }] } },
  ],
  ['invalid spec.jobManager.ingress.hostFormat', { jobManager: { ingress: { hostFormat: '{{name}}.com' } } }],
  [
    'invalid spec.jobManager.volumeMounts[0].name',
    { jobManager: { volumeMounts: [{ name: 'x', mountPath: '/x' }] } },
  ],
  [
    'invalid spec.jobManager.sidecars[0].name',
    { jobManager: { sidecars: [{ name: 'jobmanager', image: 'x' }] } },
  ],
  ['ignored spec.jobManager.podLabels.app', { jobManager: { podLabels: { app: 'mine' } } }],
  ['ignored spec.taskManager.memoryOffHeapRatio', { taskManager: { memoryOffHeapRatio: 10 } }],
  ['warning spec.taskManager.resources', { taskManager: { resources: { limits: { memory: '1Gi' } } } }],
  [
    'invalid spec.flinkProperties.note',
    { flinkVersion: '1.18', flinkProperties: { note: 'a\nrest.port: 1' } },
  ],
  ['ignored spec.flinkProperties["rest.port"]', { flinkProperties: { 'rest.port': '1' } }],
  ['invalid spec.logConfig["config.yaml"]', { logConfig: { 'config.yaml': '' } }],
  ['refused spec.batchSchedulerName', { batchSchedulerName: 'other' }],
  [
    'invalid spec.gcpConfig.serviceAccount.mountPath',
    { gcpConfig: { serviceAccount: { secretName: 's', keyFile: 'k', mountPath: '/a/k' } } },
  ],
  ['invalid spec.job', { job: {} }],
  ['invalid spec.job.jarFile', job({ jarFile: 'oci://Not A Reference' })],
  [
    'ignored spec.job.jarFile',
    { flinkVersion: '1.18', ...job({ mode: 'Application', jarFile: 'https://example.com/a.jar' }) },
  ],
  [
    'invalid spec.job.takeSavepointOnUpgrade',
    job({ takeSavepointOnUpdate: true, takeSavepointOnUpgrade: false }),
  ],
  ['ignored spec.job.autoSavepointSeconds', job({ autoSavepointSeconds: 60 })],
  ['warning spec.job.savepointsDir', job({ savepointsDir: '/tmp/savepoints' })],
  ['invalid spec.job.savepointsDir', job({ savepointsDir: 's3://me:secret@bucket' })],
  ['invalid spec.job.restart.savepoint', job({ restart: { id: 'a', from: 'Savepoint' } })],
  [
    'warning spec.flinkProperties',
    { ...job({}), flinkProperties: { 'state.checkpoints.dir': 'file:///tmp/checkpoints' } },
  ],
  ['ignored spec.job', { ...job({}), nativeSessionClusterJob: {} }],
  [
    'ignored spec.nativeSessionClusterJob.flinkClusterID',
    { nativeSessionClusterJob: { flinkClusterID: 'other' } },
  ],
  ['refused spec.nativeSessionClusterJob', { nativeSessionClusterJob: {}, batchSchedulerName: 'volcano' }],
])('%s', (finding, spec) => {
  expect(check(storedCluster(spec))).toEqual([finding]);
});

test.each(['1st', 'a.b', 'a'.repeat(41)])('the name %s would not suit its Services or pods', (name) => {
  expect(check({ ...storedCluster(), metadata: { name } })).toEqual(['invalid metadata.name']);
});

// The pod would have two containers of one name, which validate does not notice.
test("a sidecar may not take the guard's name", () => {
  const sidecars = [{ name: 'spillway-guard', image: 'x' }];
  const spec = {
    jobManager: { sidecars },
    job: { mode: 'Application' },
    flinkProperties: { 'state.checkpoints.dir': 's3://b/c' },
  };
  expect(check(storedCluster(spec))).toEqual(['invalid spec.jobManager.sidecars[0].name']);
});
