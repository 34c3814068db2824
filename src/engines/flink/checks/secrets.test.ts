import { expect, test } from 'vitest';
import { secretKey } from '../../../../test/support/flink-secrets.ts';
import { storedCluster } from '../../../../test/support/manifests.ts';
import { flinkJob } from '../../../../test/support/session-job.ts';
import { flinkClusterDefinition } from '../../../apis/flinkoperator/definition.ts';
import { checkFlinkJob } from '../../../apis/spillway/checks.ts';
import { formatPath, type Finding } from '../../../schema/finding.ts';

const listed = (findings: Finding[]) =>
  findings.map(({ severity, path }) => `${severity} ${formatPath(path)}`);
const from = (...names: string[]) => ({
  flinkPropertiesFrom: names.map((name) => secretKey(name, 'a', 'b')),
});

test('credentials, and what goes with them, may come from a Secret', () => {
  const spec = from('s3.secret-key', 's3.endpoint', 'high-availability.zookeeper.quorum', 'my.own');
  expect(flinkClusterDefinition.check(storedCluster(spec))).toEqual([]);
});

test.each([
  'execution.checkpointing.dir',
  'state.checkpoints.dir',
  'state.savepoints.dir',
  'high-availability.type',
  'rest.port',
  'rest.bind-port',
  'taskmanager.numberOfTaskSlots',
  'jobmanager.memory.heap.size',
  'jobmanager.archive.fs.dir',
  's3.entropy.key',
  'kubernetes.namespace',
  'env.java.opts.all',
  'containerized.taskmanager.env.TOKEN',
  'a: b',
])('%s may not', (key) => {
  expect(listed(flinkClusterDefinition.check(storedCluster(from(key))))).toEqual([
    'invalid spec.flinkPropertiesFrom[0].name',
  ]);
});

test('a property has one source', () => {
  expect(
    listed(
      flinkClusterDefinition.check(storedCluster({ ...from('a', 'b', 'b'), flinkProperties: { a: '1' } })),
    ),
  ).toEqual(['invalid spec.flinkPropertiesFrom[0].name', 'invalid spec.flinkPropertiesFrom[2].name']);
});

const envVars = [{ name: 'PW', valueFrom: { secretKeyRef: { name: 'db', key: 'password' } } }];
const native = { nativeJobClusterJob: { jarFile: 'a.jar' } };

test.each([
  [{}, ['--topic', 'a', '--db-password', 'canary'], ['warning spec.job.args[3]']],
  [{}, ['--url=postgres://me:canary@db/a'], ['warning spec.job.args[0]']],
  [{ envVars }, ['--password', '$(PW)'], []],
  [{ envVars, ...native }, ['--password', '$(PW)'], ['warning spec.job.args[1]']],
])("with %j, a FlinkCluster's arguments %j give %j", (spec, args, expected) => {
  const findings = flinkClusterDefinition.check(
    storedCluster({ ...spec, job: { mode: 'Application', args } }),
  );
  expect(listed(findings)).toEqual(expected);
  expect(JSON.stringify(findings)).not.toContain('canary');
});

test.each([
  [['--topic', 'a', '--password', 'canary'], 'warning spec.args[3]'],
  [{ topic: 'a', password: 'canary', brokers: 'b' }, 'warning spec.args.password'],
])("a FlinkJob's arguments %j give a %s", (args, expected) => {
  const findings = checkFlinkJob(flinkJob('job', { jarRef: 'example.com/a:1', args }) as any);
  expect(listed(findings)).toEqual([expected]);
  expect(findings[0].message).toContain('envVars');
  expect(findings[0].message).not.toContain('canary');
});

test('a password in a hook or a probe gets a warning, and a variable does not', () => {
  const exec = (...command: string[]) => ({ exec: { command } });
  const sidecar = {
    name: 'side',
    image: 'a',
    lifecycle: { preStop: exec('x', '--password', 'canary') },
    startupProbe: exec('sh', '-c', 'x --password "$DB_PASSWORD"'),
  };
  const httpHeaders = [{ name: 'Authorization', value: 'Bearer canary' }];
  const jobManager = { sidecars: [sidecar], readinessProbe: { httpGet: { port: 80, httpHeaders } } };
  const findings = flinkClusterDefinition.check(storedCluster({ jobManager }));
  expect(listed(findings)).toEqual([
    'warning spec.jobManager.readinessProbe',
    'warning spec.jobManager.sidecars[0].lifecycle',
  ]);
  expect(JSON.stringify(findings)).not.toContain('canary');
});
