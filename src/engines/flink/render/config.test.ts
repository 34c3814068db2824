import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { storedCluster } from '../../../../test/support/manifests.ts';
import { rendered } from '../../../../test/support/rendering.ts';
import { flinkClusterDefinition } from '../../../apis/flinkoperator/definition.ts';
import { configFiles } from './config-files.ts';

fc.configureGlobal({ seed: 1, numRuns: 500 });

test.each([
  ['flink:1.18.1', ['flink-conf.yaml']],
  ['flink:1.20.0', ['config.yaml']],
  ['flink:2.1.0', ['config.yaml']],
  ['example/job:latest', ['flink-conf.yaml', 'config.yaml']],
  ['example/job:2.0', ['flink-conf.yaml', 'config.yaml']],
])('%s gets %j', (name, expected) => {
  expect(Object.keys(rendered({ image: { name } }).files).filter((file) => file.endsWith('.yaml'))).toEqual(
    expected,
  );
});

test('any text comes back from config.yaml as that text, and adds no key', () => {
  const tricky = fc.constantFrom(
    '*',
    'a: b',
    'a #b',
    'a\nrest.port: 1',
    '007',
    '1.10',
    '1e3',
    '0x1F',
    'null',
    '~',
    'True',
    '',
    '[a]',
    '9007199254740993',
  );
  fc.assert(
    fc.property(fc.oneof(tricky, fc.string(), fc.string({ unit: 'binary' })), (text) => {
      const read = parse(
        configFiles({ key: text }, { major: 2, minor: 0, source: 'stated' })['config.yaml']!,
      );
      expect({ ...read, key: String(read.key) }).toEqual({ key: text });
      expect(read.key).not.toBeNull();
    }),
  );
});

const memory = (amount: string, more: object = {}) => ({
  resources: { limits: { memory: amount } },
  ...more,
});

test.each([
  ['1.20', {}, { 'memory.process.size': '1639m' }],
  ['2.1', memory('4Gi', { memoryProcessRatio: 50 }), { 'memory.process.size': '2048m' }],
  ['1.20', { resources: { requests: { memory: '2G' } } }, { 'memory.process.size': '1526m' }],
  ['1.9', memory('4Gi'), { 'heap.size': '3072m' }],
  ['1.9', memory('1Gi'), { 'heap.size': '452m' }],
  ['1.9', memory('1Gi', { memoryOffHeapMin: '100Mi', memoryOffHeapRatio: 50 }), { 'heap.size': '512m' }],
  ['1.9', memory('600M'), {}],
])('Flink %s with %j is sized by %j alone', (flinkVersion, manager, sizes) => {
  const { properties } = rendered({ flinkVersion, jobManager: manager, taskManager: manager });
  for (const component of ['jobmanager', 'taskmanager']) {
    const found = ['memory.process.size', 'heap.size'].map((key) => [key, properties[`${component}.${key}`]]);
    expect(Object.fromEntries(found)).toEqual(sizes);
  }
});

test("1.10 sizes only the TaskManager by its process, and a user's own size gets no rival", () => {
  expect(rendered({ flinkVersion: '1.10' }).properties).toMatchObject({
    'jobmanager.heap.size': '1476m',
    'taskmanager.memory.process.size': '1639m',
  });
  const { properties } = rendered({ flinkProperties: { 'taskmanager.memory.flink.size': '1g' } });
  expect(properties['taskmanager.memory.process.size']).toBeUndefined();
});

test.each([
  ['100m', 1],
  ['3', 1],
  ['3100m', 2],
  ['8', 4],
])('%s CPUs give %i slots, and a job fills them all', (cpu, slots) => {
  const { properties, main } = rendered({
    taskManager: { replicas: 2, resources: { limits: { cpu } } },
    job: { jarFile: 'a.jar' },
  });
  expect(properties['taskmanager.numberOfTaskSlots']).toBe(String(slots));
  expect(main('Job').args.join(' ')).toContain(`--parallelism ${slots * 2} `);
});

test("the JobManager's address and ports are ours, and the TaskManager's are the user's", () => {
  const flinkProperties = { 'jobmanager.rpc.address': 'x', 'rest.port': '1', 'taskmanager.rpc.port': '2' };
  expect(rendered({ flinkProperties, jobManager: { ports: { ui: 9090 } } }).properties).toMatchObject({
    'jobmanager.rpc.address': 'wc-jobmanager',
    'rest.port': '9090',
    'taskmanager.rpc.port': '2',
    'taskmanager.data.port': '6121',
  });
});

test.each([
  ['1.18', 'execution.savepoint-restore-mode', 'env.java.opts.all'],
  ['2.1', 'execution.state-recovery.claim-mode', 'env.java.default-opts.all'],
])(
  'a guarded job on %s retains checkpoints, claims none, and keeps the module options',
  (flinkVersion, claim, options) => {
    const retention = 'execution.checkpointing.externalized-checkpoint-retention';
    const flinkProperties = {
      'state.checkpoints.dir': 's3://b/c',
      [claim]: 'CLAIM',
      [retention]: 'DELETE_ON_CANCELLATION',
      [options]: '-Dmine',
    };
    expect(
      rendered({ flinkVersion, flinkProperties, job: { mode: 'Application' } }).properties,
    ).toMatchObject({
      [claim]: 'NO_CLAIM',
      [retention]: 'RETAIN_ON_CANCELLATION',
      [options]: expect.stringMatching(/--add-opens=java.base\/java.util=ALL-UNNAMED .*-Dmine$/),
    });
  },
);

test.each([
  ['1.10', /^log4j\.rootLogger/],
  ['1.11', /^rootLogger\.level/],
])('Flink %s gets the syntax of its Log4j', (flinkVersion, syntax) => {
  expect(rendered({ flinkVersion }).files['log4j-console.properties']).toMatch(syntax);
});

test.each([
  ['1.20', ['jobmanager.memory.heap.size'], ['taskmanager']],
  ['1.20', ['jobmanager.heap.size', 'taskmanager.heap.mb'], []],
  ['2.1', ['jobmanager.heap.size'], ['jobmanager', 'taskmanager']],
  ['2.1', ['taskmanager.memory.task.heap.size', 'taskmanager.memory.managed.size'], ['jobmanager']],
  ['2.1', ['taskmanager.memory.task.heap.size'], ['jobmanager', 'taskmanager']],
])('Flink %s with %j gets a process size for %j', (flinkVersion, keys, sized) => {
  const flinkProperties = Object.fromEntries(keys.map((key) => [key, '256m']));
  const { properties } = rendered({ flinkVersion, flinkProperties });
  const found = Object.keys(properties).filter((key) => key.endsWith('.process.size'));
  expect(found).toEqual(sized.map((component) => `${component}.memory.process.size`));
});

const findingsOf = (spec: object) =>
  flinkClusterDefinition.check(storedCluster(spec)).map(({ severity, path }) => `${severity} ${path.at(-1)}`);

test.each([
  [{}, ['warning parallelism']],
  [{ taskManager: { replicas: 8 } }, []],
  [{ taskManager: { horizontalPodAutoscaler: { maxReplicas: 8 } } }, []],
  [{ taskManager: { horizontalPodAutoscaler: { maxReplicas: 7 } } }, ['warning parallelism']],
  [{ flinkProperties: { 'taskmanager.numberOfTaskSlots': '3' } }, []],
  [{ flinkProperties: { 'jobmanager.scheduler': 'Adaptive' } }, []],
  [{ flinkProperties: { 'execution.runtime-mode': 'BATCH' } }, []],
  [{ nativeJobClusterJob: { jarFile: '/a.jar' } }, []],
])('a parallelism of 8 with %j is reported as %j', (spec, findings) => {
  expect(findingsOf({ job: { mode: 'Application', parallelism: 8 }, ...spec })).toEqual(findings);
});

test.each([
  ['2', 2, []],
  ['4', 3, ['ignored parallelism.default']],
])('parallelism.default %s on three slots gives %i', (own, used, findings) => {
  const spec = { job: { jarFile: 'a.jar' }, flinkProperties: { 'parallelism.default': own } };
  expect(rendered(spec).main('Job').args.join(' ')).toContain(`--parallelism ${used} `);
  expect(findingsOf(spec)).toEqual(findings);
});

test.each([
  ['1.19', 'state.checkpoints.create-subdir', 'state.backend.changelog.enabled'],
  ['2.1', 'execution.checkpointing.create-subdir', 'state.changelog.enabled'],
])("a guarded job on %s has its job's folder, and no changelog", (flinkVersion, folder, changelog) => {
  const own = { 'state.checkpoints.create-subdir': 'false', 'state.backend.changelog.enabled': 'true' };
  const flinkProperties = { 'state.backend.fs.checkpointdir': 's3://b/c', ...own };
  const spec = { flinkVersion, flinkProperties, job: { mode: 'Application' } };
  const found = Object.entries(rendered(spec).properties).filter(([key]) => /subdir|changelog/.test(key));
  expect(Object.fromEntries(found)).toEqual({ [folder]: 'true', [changelog]: 'false' });
  expect(findingsOf(spec)).toEqual(Object.keys(own).map((key) => `ignored ${key}`));
});

test.each([
  [undefined, 's3://b/old'],
  [{ id: '1', from: 'Empty' }, undefined],
])("with the restart request %j, Flink's own restore path is %s", (restart, path) => {
  const flinkProperties = { 'state.checkpoints.dir': 's3://b/c', 'execution.savepoint.path': 's3://b/old' };
  const { properties } = rendered({ flinkProperties, job: { mode: 'Application', restart } });
  expect(properties['execution.savepoint.path']).toBe(path);
});

const AVAILABLE = { 'high-availability.type': 'kubernetes', 'high-availability.storageDir': 's3://b/ha' };

test.each([
  ['1.15', 'org.apache.flink.kubernetes.highavailability.KubernetesHaServicesFactory', 's3://b/c'],
  ['1.16', 'kubernetes', 's3://b/c'],
  ['1.19', undefined, 's3://b/c'],
  ['1.20', undefined, undefined],
])('Flink %s gets what Spillway reads under the names that it knows', (flinkVersion, kind, directory) => {
  const flinkProperties = { ...AVAILABLE, 'execution.checkpointing.dir': 's3://b/c' };
  const { properties } = rendered({ flinkVersion, flinkProperties });
  expect([properties['high-availability'], properties['state.checkpoints.dir']]).toEqual([kind, directory]);
});

test('a key that Flink does not know yet is reported', () => {
  const flinkProperties = { 'state.backend.type': 'rocksdb' };
  expect(findingsOf({ flinkVersion: '1.16', flinkProperties })).toEqual(['ignored state.backend.type']);
});

test('clusters, and the launches of a job, keep their high-availability files apart', () => {
  const propertiesWith = (spec: object) => rendered({ flinkProperties: AVAILABLE, ...spec }).properties;
  expect(propertiesWith({})['high-availability.cluster-id']).toBe('/jobs.wc');
  expect(propertiesWith({ job: { mode: 'Application' } })['high-availability.cluster-id']).toMatch(
    /^\/jobs\.wc-\w{32}$/,
  );
  expect(
    propertiesWith({ nativeJobClusterJob: { jarFile: '/a.jar' } })['high-availability.storageDir'],
  ).toMatch(/^s3:\/\/b\/ha\/\w{32}$/);
});

test('a checkpoint directory with a malformed scheme is refused', () => {
  const flinkProperties = { 'state.checkpoints.dir': '"s3://b/c"' };
  expect(findingsOf({ flinkProperties })).toEqual(['invalid state.checkpoints.dir']);
});
