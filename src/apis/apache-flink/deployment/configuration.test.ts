import { afterEach, describe, expect, test } from 'vitest';
import { flinkDeployment } from '../../../../test/support/flink-deployment.ts';
import { withDefaultsOf } from '../../../engines/flink/cluster/launch-defaults.ts';
import { readCluster } from '../../../engines/flink/cluster/adapter.ts';
import { needsRestart } from '../../../engines/flink/cluster/revision.ts';
import { flatEntries } from '../../../engines/flink/render/config-files.ts';
import { secretPathsIn } from '../../../fleet/encryption/secret-paths.ts';
import { admit } from '../../../manifests/admit.ts';
import { toCrd } from '../../../schema/crd.ts';
import { formatPath } from '../../../schema/finding.ts';
import { parseSiteDefaults } from '../read-site-defaults.ts';
import { NO_DEFAULTS, setSiteDefaults } from '../site-defaults.ts';
import { flinkDeploymentAdapter, flinkDeploymentKind } from './index.ts';
import { toModel } from './to-model.ts';

const { definition, interpreter } = flinkDeploymentKind;
const NO_DIRECTORY = { flinkConfiguration: { 'execution.checkpointing': {} } };

const manifestOf = (spec: object = {}) => flinkDeployment('orders', spec);
const modelOf = (spec?: object) => toModel(manifestOf(spec), manifestOf(spec).spec);
const findingsOf = (spec?: object) => admit(definition, manifestOf(spec)).findings;
const summaryOf = (spec: object) =>
  findingsOf(spec).map(({ severity, path }) => `${severity} ${formatPath(path)}`);
const filesOf = (spec?: object): Record<string, string> =>
  (definition.render(manifestOf(spec)) as any[]).find(
    ({ metadata }) => metadata.name === 'flink-config-orders',
  ).data;
const configOf = (spec?: object) => Object.fromEntries(flatEntries(filesOf(spec)['flink-conf.yaml']!));
const withEnv = (...env: object[]) => ({ spec: { containers: [{ name: 'flink-main-container', env }] } });
const sized = (more: object) => ({ resource: { cpu: 1, memory: '2048m' }, ...more });
const useDefaults = (...lines: string[]) =>
  setSiteDefaults(parseSiteDefaults({ 'flink-conf.yaml': lines.join('\n') }));

afterEach(() => setSiteDefaults(NO_DEFAULTS));

describe.each(['native', 'standalone'])('in %s mode', (mode) => {
  test("Flink gets Apache's defaults, which the user can change but for the parallelism", () => {
    expect(configOf({ mode })).toMatchObject({
      'web.cancel.enable': 'false',
      'pipeline.name': 'orders',
      'parallelism.default': '2',
      'taskmanager.numberOfTaskSlots': '1',
    });
    const flinkConfiguration = {
      'pipeline.name': 'mine',
      'parallelism.default': 7,
      'rest.bind-address': 'localhost',
      'job.autoscaler.enabled': true,
    };
    const config = configOf({ mode, flinkConfiguration });
    expect(config).toMatchObject({ 'pipeline.name': 'mine', 'parallelism.default': '2' });
    expect(Object.keys(config).filter((key) => /bind-address|autoscaler/.test(key))).toEqual([]);
  });

  test('no variable is filled into a property, and none sets one', () => {
    const spec = {
      mode,
      flinkConfiguration: { 'my.key': '${REGION} $${REGION}' },
      podTemplate: withEnv(
        { name: 'REGION', value: 'north' },
        { name: 'FLINK_PROPERTIES', value: 'other.key: 1' },
      ),
    };
    expect(configOf(spec)['my.key']).toBe('${REGION} $${REGION}');
    expect(configOf(spec)).not.toHaveProperty(['other.key']);
    expect(JSON.stringify(definition.render(manifestOf(spec)))).not.toContain('BASH_ENV');
    expect(summaryOf(spec)).toEqual([
      'warning spec.flinkConfiguration["my.key"]',
      'ignored spec.podTemplate.spec.containers[0].env[1]',
    ]);
  });

  test.each(['v1_13', 'v1_15', 'v1_18', 'v1_20', 'v2_0', 'v2_4'])(
    'Flink %s gets the file that it has under Apache',
    (flinkVersion) => {
      expect(admit(definition, manifestOf({ mode, flinkVersion })).object).toBeDefined();
      const files = Object.keys(filesOf({ mode, flinkVersion })).filter((name) => /conf.*\.yaml/.test(name));
      expect(files).toEqual([flinkVersion < 'v2' ? 'flink-conf.yaml' : 'config.yaml']);
    },
  );
});

test('a value that an old Flink cannot read whole still runs', () => {
  const flinkConfiguration = { 'state.checkpoints.dir': 's3://a/b', 'a.b': 'one\ntwo', 'c.d': '5 # five' };
  const spec = {
    flinkVersion: 'v1_17',
    flinkConfiguration: { ...flinkConfiguration, 'execution.checkpointing': {} },
  };
  expect(configOf(spec)).toMatchObject({ 'a.b': 'one two', 'c.d': '5' });
  expect(summaryOf(spec)).toEqual(['warning spec.flinkConfiguration["c.d"]']);
});

test.each([
  [{ flinkVersion: '1.20' }, 'invalid spec.flinkVersion'],
  [{ serviceAccount: undefined }, 'invalid spec.serviceAccount'],
  [{ taskManager: sized({ replicas: 0 }) }, 'invalid spec.taskManager.replicas'],
  [{ job: { parallelism: -1 } }, 'invalid spec.job.parallelism'],
  [{ logConfiguration: { 'log4j.properties': '' } }, 'invalid spec.logConfiguration["log4j.properties"]'],
  [
    { flinkConfiguration: { kubernetes: { 'cluster-id': 'a' } } },
    'invalid spec.flinkConfiguration["kubernetes.cluster-id"]',
  ],
  [
    {
      job: null,
      flinkConfiguration: { 'security.ssl.rest': { enabled: true, 'authentication-enabled': true } },
    },
    'refused spec.flinkConfiguration["security.ssl.rest.authentication-enabled"]',
  ],
  [{ podTemplate: withEnv({ value: 'a' }) }, 'invalid spec.podTemplate.spec.containers[0].env[0].name'],
])('%j is %s', (spec, finding) => expect([...new Set(summaryOf(spec))]).toEqual([finding]));

test.each([
  { imagePullPolicy: '', job: { initialSavepointPath: '' } },
  { job: { parallelism: -1 }, taskManager: sized({ replicas: 1 }) },
  { podTemplate: { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a', generateName: 'a' }, status: {} } },
  {
    podTemplate: withEnv({ name: 'A', value: 'a' }),
    taskManager: sized({ podTemplate: withEnv({ value: 'b' }) }),
  },
])("%j passes, as under Apache's operator", (spec) => expect(findingsOf(spec)).toEqual([]));

test.each([
  [{}, { ingress: { template: 'a.example.com' } }, false],
  [
    {},
    { flinkConfiguration: { 'kubernetes.operator.job.restart.failed': true, 'parallelism.default': 3 } },
    false,
  ],
  [{ mode: undefined }, { mode: 'native', jobManager: sized({ replicas: 1 }), logConfiguration: {} }, false],
  [{ job: null }, { job: null, taskManager: sized({ replicas: 3 }) }, false],
  [{}, { taskManager: sized({ replicas: 3 }) }, true],
  [{}, { logConfiguration: { 'logback-console.xml': '<configuration/>' } }, true],
  [
    { flinkConfiguration: { 'scheduler-mode': 'REACTIVE' } },
    { flinkConfiguration: { 'scheduler-mode': 'REACTIVE' }, taskManager: sized({ replicas: 3 }) },
    false,
  ],
])('an edit from %j to %j restarts the pods: %s', (before, after, expected) =>
  expect(needsRestart(modelOf(before), modelOf(after))).toBe(expected),
);

test('a canary with no spec is accepted, and nothing is run for it', () => {
  const { spec, ...canary } = manifestOf();
  canary.metadata.labels = { 'flink.apache.org/canary': 'true' };
  const { object, findings } = admit(definition, canary);
  expect(findings).toMatchObject([{ severity: 'ignored' }]);
  expect(definition.isInert!(object as any)).toBe(true);
});

test('the CRD fits a client-side apply, and has nothing that the API server would drop', () => {
  const crd = toCrd(definition);
  expect(JSON.stringify(crd).length).toBeLessThan(200_000);
  expect(crd.spec.versions[0]!.additionalPrinterColumns.filter(({ priority }) => priority === 0)).toEqual([]);
});

test('a hub encrypts a secret whose name is spread over nested maps', () => {
  const manifest = manifestOf({
    flinkConfiguration: { s3: { secret: { key: 'hunter2' }, endpoint: 'store' } },
  });
  expect(secretPathsIn(manifest).map(formatPath)).toEqual(['spec.flinkConfiguration.s3.secret.key']);
});

describe("a site's defaults", () => {
  const SCOPE = 'kubernetes.operator.default-configuration';

  test('lose to narrower ones, and all lose to the spec', () => {
    const keys = ['a', 'b', 'c', 'd', 'e', 'f'];
    const layers = [
      '',
      'namespace.default',
      'flink-version.v1_18+',
      'flink-version.v1_20+',
      'flink-version.v1_20',
    ];
    useDefaults(
      ...layers
        .flatMap((layer, i) => keys.slice(i).map((key) => `${layer && `${SCOPE}.${layer}.`}${key}: ${i}`))
        .toReversed(),
      ...['namespace.other', 'flink-version.v2_0+', 'flink-version.v1_19'].map(
        (layer) => `${SCOPE}.${layer}.a: wrong`,
      ),
    );
    expect(configOf({ flinkConfiguration: { f: 'own' } })).toMatchObject({
      a: '0',
      b: '1',
      c: '2',
      d: '3',
      e: '4',
      f: 'own',
    });
  });

  test('give a job its directory, its log file and settings for the operator', () => {
    expect(summaryOf(NO_DIRECTORY)).toEqual([
      'invalid spec.flinkConfiguration["execution.checkpointing.dir"]',
    ]);
    setSiteDefaults(
      parseSiteDefaults({
        'config.yaml':
          'parallelism.default: 1\nstate:\n  checkpoints.dir: s3://site/state\nkubernetes.operator:\n  job.restart.failed: true\n',
        'log4j-console.properties': 'rootLogger.level = WARN\n',
      }),
    );
    expect(findingsOf(NO_DIRECTORY)).toEqual([]);
    expect(filesOf(NO_DIRECTORY)['log4j-console.properties']).toBe('rootLogger.level = WARN\n');
    expect(JSON.stringify(definition.render(manifestOf(NO_DIRECTORY)))).toContain(
      's3://site/state/spillway/',
    );
    expect(modelOf().job!.policy.restartsOnFailure).toBe(true);
  });

  test('keep their secrets out of everything but a Secret', () => {
    useDefaults('s3.secret-key: hunter2-hunter2');
    const children = JSON.stringify(definition.render(manifestOf()));
    expect(children).not.toContain('hunter2');
    expect(children).toContain('"projected"');
  });

  test('are named in a finding about one of them', () => {
    useDefaults('kubernetes.namespace: a');
    expect(findingsOf()[0]!.message).toContain("the operator's Flink defaults");
  });

  test('restart and resize nothing when they change, but for the settings of the operator', () => {
    useDefaults('a: old');
    const stored: any = JSON.parse(JSON.stringify(modelOf().source.toStored()));
    useDefaults('a: new', 'taskmanager.numberOfTaskSlots: 2', 'kubernetes.operator.job.restart.failed: true');
    const cluster = readCluster(flinkDeploymentAdapter, manifestOf());
    const running = toModel(cluster, stored);
    expect([running.properties.a, cluster.model.properties.a]).toEqual(['old', 'new']);
    expect(needsRestart(running, cluster.model)).toBe(false);
    expect(
      [withDefaultsOf(running, cluster), cluster.model].map((model) => model.taskManager.replicas),
    ).toEqual([2, 1]);
    expect(running.job!.policy.restartsOnFailure).toBe(true);
  });

  test('may hold the directory that a hub does not see, but cannot mend one that it does', () => {
    const { handover } = interpreter;
    expect(handover!.checkFencing(manifestOf(NO_DIRECTORY))).toEqual([]);
    const local = {
      flinkConfiguration: { 'execution.checkpointing': { dir: 'file:///tmp', interval: '1s' } },
    };
    expect(handover!.checkFencing(manifestOf(local))).toMatchObject([{ severity: 'refused' }]);
  });
});
