import { describe, expect, test } from 'vitest';
import { flinkDeployment } from '../../../../test/support/flink-deployment.ts';
import { markRequestsUsed, pendingRequest } from '../../../engines/flink/lifecycle/origin.ts';
import { admit } from '../../../manifests/admit.ts';
import { masked } from '../../../schema/secrets/masking.ts';
import { redact } from '../../../schema/secrets/redact.ts';
import { formatPath } from '../../../schema/finding.ts';
import { sameJson } from '../../../schema/json.ts';
import { apacheFlinkApi } from '../index.ts';
import { flattenConfiguration } from '../configuration.ts';
import { toModel } from './to-model.ts';

const { definition } = apacheFlinkApi.kinds[0]!;

function modelOf(spec: object = {}) {
  const deployment = flinkDeployment('orders', spec);
  return toModel(deployment, deployment.spec);
}
const findingsOf = (spec: object) =>
  admit(definition, flinkDeployment('orders', spec)).findings.map(
    ({ severity, path }) => `${severity} ${formatPath(path)}`,
  );
const childrenOf = (spec: object = {}): any[] => definition.render(flinkDeployment('orders', spec));
const withMain = (container: object) => ({
  spec: { containers: [{ name: 'flink-main-container', ...container }] },
});
const sized = (more: object) => ({ resource: { memory: '2048m' }, ...more });

test('a secret is hidden when its property is written as nested maps', () => {
  const spec = { flinkConfiguration: { s3: { secret: { key: 'hunter2hunter2' }, endpoint: 'store' } } };
  expect(JSON.stringify(masked({ spec }))).not.toContain('hunter2');
  expect(JSON.stringify(masked({ spec }))).toContain('store');
  expect(redact([{ spec }], 'refused hunter2hunter2')).not.toContain('hunter2');
});

describe('checks', () => {
  test.each([
    {},
    { job: null },
    { job: { upgradeMode: 'last-state' } },
    { flinkConfiguration: { 'rest.port': 8082 } },
  ])('%j passes', (spec) => expect(findingsOf(spec)).toEqual([]));

  test.each([
    [{ flinkVersion: 'v1_14' }, 'warning spec.flinkVersion'],
    [{ job: { autoscalerResetNonce: 1 } }, 'ignored spec.job.autoscalerResetNonce'],
    [
      { flinkConfiguration: { job: { autoscaler: { enabled: true } } } },
      'ignored spec.flinkConfiguration["job.autoscaler.enabled"]',
    ],
    [
      { flinkConfiguration: { 'taskmanager.numberOfTaskSlots': '${SLOTS}' } },
      'invalid spec.flinkConfiguration["taskmanager.numberOfTaskSlots"]',
    ],
    [{ image: undefined }, 'warning spec.image'],
    [{ taskManager: {} }, 'invalid spec.taskManager.resource.memory'],
    [
      { flinkConfiguration: { 'execution.checkpointing': {} } },
      'invalid spec.flinkConfiguration["execution.checkpointing.dir"]',
    ],
    [{ taskManager: sized({ replicas: 3 }) }, 'ignored spec.job.parallelism'],
  ])('%j is %s', (spec, finding) => expect(findingsOf(spec)).toEqual([finding]));

  test("the engine's findings name the template that has the mistake, once", () => {
    const podTemplate = withMain({ volumeMounts: [{ name: 'missing', mountPath: '/data' }] });
    const mount = 'podTemplate.spec.containers[0].volumeMounts[0].name';
    expect(findingsOf({ podTemplate })).toEqual([`invalid spec.${mount}`]);
    expect(findingsOf({ taskManager: sized({ podTemplate }) })).toEqual([
      `invalid spec.taskManager.${mount}`,
    ]);
  });
});

describe('children', () => {
  test("have Apache's names and selectors", () => {
    const children = childrenOf();
    expect(children.map(({ kind, metadata }) => `${kind} ${metadata.name}`)).toEqual([
      'ConfigMap flink-config-orders',
      'ConfigMap orders-launch-permit',
      'Service orders-rest',
      'Service orders',
      'Deployment orders',
      'Deployment orders-taskmanager',
    ]);
    const { spec } = children.at(-2);
    expect(spec.selector.matchLabels).toEqual({
      app: 'orders',
      type: 'flink-standalone-kubernetes',
      component: 'jobmanager',
    });
    expect(spec.template.spec.containers.map(({ name }: any) => name)).toEqual([
      'flink-main-container',
      'spillway-guard',
    ]);
    expect(spec.template.spec.containers[0].args).toContain('local:///opt/job/a.jar');
    expect(JSON.stringify(children)).toContain(
      's3://state/checkpoints/spillway/default/flinkdeployment/orders',
    );
    expect(JSON.stringify(children)).not.toMatch(/flinkoperator|flinkcluster/i);
  });

  test("give Flink's process all the memory", () => {
    const [config] = childrenOf();
    expect(config.data['config.yaml'] ?? config.data['flink-conf.yaml']).toMatch(
      /taskmanager.memory.process.size"?: ['"]?2048m/,
    );
  });

  test('keep passwords out of everything but a Secret', () => {
    expect(
      JSON.stringify(childrenOf({ flinkConfiguration: { s3: { 'secret-key': 'hunter2-hunter2' } } })),
    ).not.toContain('hunter2');
  });
});

describe('the model', () => {
  test('flattens the configuration', () => {
    expect(
      flattenConfiguration({ a: { b: 1, 'c.d': true }, list: ['x', 'y'], none: [], odd: [{ toString: 1 }] }),
    ).toEqual({
      'a.b': '1',
      'a.c.d': 'true',
      list: 'x;y',
      odd: '{"toString":1}',
    });
  });

  test.each([
    [{ job: { parallelism: 5 } }, 3, 5],
    [{ taskManager: sized({ replicas: 4 }) }, 4, 8],
    [{ job: null }, 1, undefined],
  ])('with two slots, %j has %i TaskManagers and parallelism %s', (spec, replicas, parallelism) => {
    const { taskManager, job } = modelOf({
      ...spec,
      flinkConfiguration: { 'taskmanager.numberOfTaskSlots': 2 },
    });
    expect([taskManager.replicas, job?.parallelism]).toEqual([replicas, parallelism]);
  });

  test.each([
    [{ job: { args: ['a'] } }, true],
    [{ restartNonce: 1 }, false],
    [{ job: { upgradeMode: 'last-state', state: 'suspended', initialSavepointPath: 's3://a' } }, false],
    [
      {
        flinkConfiguration: {
          'execution.checkpointing': { dir: 's3://state/checkpoints' },
          'execution.checkpointing.interval': '1 min',
        },
      },
      false,
    ],
  ])('%j is an upgrade: %s', (spec, expected) => {
    expect(!sameJson(modelOf(spec).source.restartKey(), modelOf().source.restartKey())).toBe(expected);
  });

  test.each([
    [{}, { initialSavepointPath: 's3://b' }, undefined],
    [{ initialSavepointPath: 's3://a' }, { initialSavepointPath: 's3://b' }, undefined],
    [
      { initialSavepointPath: 's3://a', savepointRedeployNonce: 2 },
      { initialSavepointPath: 's3://a' },
      undefined,
    ],
    [
      { initialSavepointPath: 's3://a', savepointRedeployNonce: 2 },
      { initialSavepointPath: 's3://b', savepointRedeployNonce: 1 },
      's3://b',
    ],
  ])('a job launched with %j and edited to %j rewinds to %s', (first, edited, path) => {
    const [launched, now] = [first, edited].map((job) => modelOf({ job }).job!.policy);
    expect(pendingRequest(launched!, undefined)?.path).toBe((first as any).initialSavepointPath);
    expect(pendingRequest(now!, { usedRequests: markRequestsUsed([], launched) })?.path).toBe(path);
  });
});
