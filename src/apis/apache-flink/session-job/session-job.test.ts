import { describe, expect, test } from 'vitest';
import { flinkDeployment } from '../../../../test/support/flink-deployment.ts';
import { flinkSessionJob } from '../../../../test/support/flink-session-job.ts';
import { readSessionJob } from '../../../engines/flink/session-job/adapter.ts';
import { JOB_REVISIONS, programOf, revisionNameOf } from '../../../engines/flink/session-job/program.ts';
import { submittedProperties } from '../../../engines/flink/session-job/properties.ts';
import { admit } from '../../../manifests/admit.ts';
import { formatPath, type Finding } from '../../../schema/finding.ts';
import { masked } from '../../../schema/secrets/masking.ts';
import { checkLive } from './checks.ts';
import { flinkSessionJobAdapter, flinkSessionJobKind, sessionHost } from './index.ts';
import { HEADER_KEY } from './to-model.ts';

const { definition, interpreter } = flinkSessionJobKind;
const NO_STORE = { flinkConfiguration: { 'execution.checkpointing': {} } };

const sessionOf = (spec: object = {}) => flinkDeployment('session', { job: null, ...spec });
function parsed(spec: object, cluster: object = {}, status?: object): any {
  const session = sessionOf(cluster);
  const model = sessionHost.toModel(session, session.spec);
  return {
    ...readSessionJob(flinkSessionJobAdapter, { ...flinkSessionJob('job', spec), status }, model),
    host: model,
  };
}
const summarize = (findings: Iterable<Finding>) =>
  [...findings].map(({ severity, path }) => `${severity} ${formatPath(path)}`);

describe('checks', () => {
  const findingsOf = (spec: object) => admit(definition, flinkSessionJob('job', spec)).findings;

  test.each([
    {},
    { job: { jarURI: 's3://bucket/job.jar', upgradeMode: 'last-state' } },
    { job: { jarURI: 'abfs://container@account.dfs.core.windows.net/job.jar' } },
    { job: { jarURI: undefined, entryClass: 'Main' } },
    { flinkConfiguration: { [HEADER_KEY]: `Authorization:Bearer abc,X-Team:'a:b'` } },
    { flinkConfiguration: { 'taskmanager.memory.managed.consumer-weights': 'PYTHON:30' } },
  ])('%j passes', (spec) => expect(findingsOf(spec)).toEqual([]));

  test.each([
    [{ deploymentName: undefined }, 'invalid spec.deploymentName'],
    [{ job: { jarURI: undefined } }, 'invalid spec.job.jarURI'],
    [{ job: { jarURI: 'file:///etc/passwd' } }, 'refused spec.job.jarURI'],
    [{ job: { jarURI: 'local:///opt/job.jar' } }, 'refused spec.job.jarURI'],
    [{ job: { jarURI: '/opt/a:b.jar' } }, 'refused spec.job.jarURI'],
    [{ job: { jarURI: 's3://key:hunter22@bucket/job.jar' } }, 'invalid spec.job.jarURI'],
    [
      { flinkConfiguration: { [HEADER_KEY]: 'hunter22' } },
      `invalid spec.flinkConfiguration["${HEADER_KEY}"]`,
    ],
    [{ flinkConfiguration: { s3: { endpoint: 'a' } } }, 'ignored spec.flinkConfiguration["s3.endpoint"]'],
    ...['taskmanager.memory.managed.fraction', 'metrics.reporter.prom.port', 'env.java.opts.all'].map(
      (key): [object, string] => [
        { flinkConfiguration: { [key]: '1' } },
        `ignored spec.flinkConfiguration["${key}"]`,
      ],
    ),
  ])('%j is %s', (spec, finding) => {
    expect(summarize(findingsOf(spec))).toEqual([finding]);
    expect(JSON.stringify(findingsOf(spec))).not.toContain('hunter22');
  });

  const own = { 'state.checkpoints.dir': 's3://own' };
  test.each([
    [{}, {}, []],
    [{ flinkConfiguration: own }, NO_STORE, []],
    [{}, NO_STORE, ['invalid spec.flinkConfiguration["execution.checkpointing.dir"]']],
    [
      { flinkConfiguration: own },
      { flinkVersion: 'v1_16' },
      ['ignored spec.flinkConfiguration["state.checkpoints.dir"]'],
    ],
    [{ deploymentName: 'other' }, {}, ['invalid spec.deploymentName']],
  ])('%j on the cluster %j has the findings %j', (spec, cluster, expected) => {
    const job = parsed({ job: { upgradeMode: 'last-state' }, ...spec }, cluster, {
      spillway: { session: { name: 'session' } },
    });
    expect(summarize(checkLive(job, job.host))).toEqual(expected);
  });
});

test.each([
  [{ job: { args: ['--a'] } }, true],
  [{ job: { parallelism: 3 } }, true],
  [{ job: { jarURI: 's3://bucket/job.jar' } }, true],
  [{ flinkConfiguration: { 'pipeline.name': 'a' } }, true],
  [
    { job: { upgradeMode: 'last-state', allowNonRestoredState: true, initialSavepointPath: 's3://a' } },
    false,
  ],
  [
    { flinkConfiguration: { [HEADER_KEY]: 'A:b', 'parallelism.default': 3, 'job.autoscaler.enabled': true } },
    false,
  ],
])('%j is an upgrade: %s', (change, expected) => {
  const nameOf = (spec: object) => revisionNameOf(parsed(spec), programOf(parsed(spec), 'sha256:1'));
  expect(nameOf(change) !== nameOf({})).toBe(expected);
});

test("the headers are the job's or else the cluster's, and are in no revision or plan", () => {
  const cluster = { flinkConfiguration: { [HEADER_KEY]: 'X-Token: hunter22, X-Team: data' } };
  expect(parsed({}, cluster).model.jar.headers).toEqual({ 'X-Token': 'hunter22', 'X-Team': 'data' });
  const job = parsed({ flinkConfiguration: { [HEADER_KEY]: { 'X-Own': 'hunter22' } } });
  expect(job.model.jar.headers).toEqual({ 'X-Own': 'hunter22' });
  expect(JSON.stringify([programOf(job, 'sha256:1'), masked(job.spec), masked(cluster)])).not.toContain(
    'hunter22',
  );
});

test('a secret among the properties makes the revision a Secret', () => {
  const program = programOf(parsed({ flinkConfiguration: { sink: { password: 'hunter22' } } }), 'sha256:1');
  expect(JOB_REVISIONS.needsSecret({ program })).toBe(true);
});

test("Apache's defaults give way to the cluster's keys", () => {
  const job = { upgradeMode: 'last-state' };
  expect(parsed({ job }, NO_STORE).model.impliedProperties).toMatchObject({
    'pipeline.name': 'job',
    'execution.checkpointing.interval': '5 min',
  });
  expect(parsed({ job }).model.impliedProperties).not.toHaveProperty(['execution.checkpointing.interval']);
});

test("a job's own properties cannot take its checkpoints from its guard", () => {
  const own = {
    'state.checkpoints.dir': 's3://own',
    'state.checkpoints.create-subdir': 'false',
    'execution.savepoint.path': 's3://old',
    'state.backend': 'rocksdb',
  };
  const job: any = { guard: { checkpoints: 's3://own/run' }, origin: { type: 'Requested' } };
  const sent = submittedProperties(own, job, { major: 1, minor: 20, source: 'stated' });
  expect(sent).toMatchObject({
    'execution.checkpointing.dir': 's3://own/run',
    'state.checkpoints.dir': 's3://own/run',
    'state.backend.type': 'rocksdb',
  });
  expect(Object.values(sent)).not.toContain('false');
  expect(Object.values(sent)).not.toContain('s3://old');
  expect(submittedProperties(own, {}, { major: 1, minor: 16, source: 'stated' })).toEqual({});
});

test('a job that alone has a checkpoint directory is not fenced, and is told why', () => {
  const flinkConfiguration = { 'execution.checkpointing': { dir: 's3://own/a', interval: '1 min' } };
  const job = flinkSessionJob('job', { job: { upgradeMode: 'last-state' }, flinkConfiguration });
  const protectionOn = (cluster: object) =>
    definition.protectionOf!(job, { others: [sessionOf(cluster)], hasFailover: false });
  expect(protectionOn({})?.crash.answer).toBe('yes');
  expect(protectionOn(NO_STORE)).toMatchObject({
    crash: { answer: 'partly' },
    advice: expect.stringContaining('of FlinkDeployment session too'),
  });
});

test('a hub sends its cluster along', () => {
  expect(interpreter.dependencies!(flinkSessionJob('job'))).toEqual([
    { apiVersion: 'flink.apache.org/v1beta1', kind: 'FlinkDeployment', name: 'session' },
  ]);
});
