import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { parsedCluster } from '../../../../test/support/flink-cluster.ts';
import { AWKWARD_PASSWORD, secretKey } from '../../../../test/support/flink-secrets.ts';
import { EVERY_FIELD, storedCluster } from '../../../../test/support/manifests.ts';
import { flinkClusterDefinition } from '../../../apis/flinkoperator/definition.ts';
import { DEFAULT_SETTINGS } from '../../../runtime/settings/settings.ts';
import { withSecretsMoved } from '../../../schema/secrets/secret-variables.ts';
import { firstRenderInput } from '../cluster/first-launch.ts';
import { renderLaunch, renderSecretData } from './secrets.ts';
import { renderPinned } from './workloads.ts';

fc.configureGlobal({ seed: 1, numRuns: 300 });

const MODES = {
  session: {},
  Detached: { job: { jarFile: 'a.jar' } },
  Blocking: { job: { mode: 'Blocking', jarFile: 's3://bucket/a.jar' } },
  Application: { job: { mode: 'Application' } },
  'native session': { nativeSessionClusterJob: {} },
  'native application': { nativeJobClusterJob: { jarFile: 'a.jar' }, job: {} },
};

function withSecrets(mode: any, word: string) {
  const container = { image: 'a', env: [{ name: 'DB_PASS', value: `${word}-own` }] };
  const manager = {
    sidecars: [{ ...container, name: 'side', args: ['--token', `${word}-flag`] }],
    initContainers: [
      { ...container, name: 'init', command: ['sh', '-c', `migrate --password ${word}-line`] },
    ],
  };
  const jarFile =
    mode.job?.jarFile === 'a.jar' ? `https://me:${word}-login@example.com/a.jar` : mode.job?.jarFile;
  return {
    ...mode,
    job: mode.job && { ...mode.job, jarFile, args: ['--db-password', `${word}-argument`] },
    jobManager: manager,
    taskManager: manager,
    envVars: [
      { name: 'API_TOKEN', value: `${word}-variable` },
      { name: 'FLINK_PROPERTIES', value: `a: b\ns3.secret-key: ${word}-nested` },
    ],
    flinkProperties: {
      'execution.checkpointing.dir': 's3://bucket/checkpoints',
      's3.access-key': `${word}-access`,
      's3.secret-key': `${word}-secret`,
      'env.java.opts.all': `-Djavax.net.ssl.trustStorePassword=${word}-option`,
      'containerized.master.env.A_SECRET': `${word}-master`,
      'containerized.taskmanager.env.A_SECRET': `${word}-worker`,
    },
    logConfig: {
      'log4j-console.properties': `rootLogger.level = INFO\nappender.http.token = ${word}-file\n`,
    },
  };
}

const inputFor = (spec: object) => firstRenderInput(parsedCluster(spec), DEFAULT_SETTINGS);

function launchOf(spec: object, referenced = {}) {
  const { objects, secrets } = renderLaunch(inputFor(spec)) as any;
  const data = renderSecretData(objects.configMap, secrets, referenced);
  /** What the kubelet puts in a pod's configuration volume. */
  function filesOf({ volumes }: any): Record<string, string> {
    const { sources } = volumes.find(({ name }) => name.startsWith('flink-config')).projected;
    const files = sources.flatMap(({ configMap, secret }) =>
      (configMap ?? secret).items.map(({ key, path }) => [
        path,
        (secret ? data : objects.configMap.data)[key],
      ]),
    );
    expect(new Set(files.map(([path]) => path)).size).toBe(files.length);
    return Object.fromEntries(files);
  }
  return { objects, data, filesOf };
}

const versionsAndModes = ['flink:1.18.1', 'flink:1.20.0', 'example/job:1.20'].flatMap((image) =>
  Object.keys(MODES).map((mode) => [mode, image]),
);

test.each(versionsAndModes)('%s on %s renders alike whatever its secrets are', (mode, name) => {
  const [one, other] = ['canary', 'other'].map((word) =>
    JSON.stringify(
      flinkClusterDefinition.render(storedCluster({ ...withSecrets(MODES[mode], word), image: { name } })),
    ),
  );
  expect(one).not.toContain('canary');
  // So no name, label or id is a hash of them either.
  expect(one).toBe(other);
});

test.each([
  ...Object.values(MODES),
  EVERY_FIELD,
  { envVars: [{ name: 'PASSWORD', valueFrom: { secretKeyRef: { name: 'db', key: 'password' } } }] },
  { nativeSessionClusterJob: {}, flinkProperties: { 'kubernetes.secrets': 'db:/db' } },
])('spec %# has no secrets, and needs no Secret', (spec) => {
  const input = inputFor(spec);
  expect(renderLaunch(input)).toEqual({ objects: renderPinned(input) });
});

test.each([
  ['1.18', 'flink-conf.yaml', 's3.secret-key: canary-secret\n'],
  ['1.20', 'config.yaml', 's3.secret-key: canary-secret\n'],
])("on %s Flink's pods and the submitter all mount the whole %s", (flinkVersion, file, line) => {
  const spec = { ...withSecrets(MODES.Detached, 'canary'), flinkVersion };
  const { objects, filesOf } = launchOf(spec);
  const whole = renderPinned(inputFor(spec)).configMap.data;
  for (const role of ['jobManager', 'taskManager', 'submitter']) {
    const files = filesOf(objects[role].spec.template.spec);
    expect(Object.keys(files).sort()).toEqual(Object.keys(whole).sort());
    expect(files[file]).toContain(line);
    expect(files[file].split('\n').sort()).toEqual(whole[file].split('\n').sort());
    expect(files['log4j-console.properties']).toContain('canary-file');
  }
});

test('a value from a Secret arrives whole', () => {
  const spec = { flinkPropertiesFrom: [secretKey('a.phrase', 'store', 'phrase')] };
  for (const value of [AWKWARD_PASSWORD, '007', 'null', ' two\nlines ', '']) {
    const { objects, filesOf } = launchOf(spec, { 'a.phrase': value });
    expect(parse(filesOf(objects.jobManager.spec.template.spec)['config.yaml'])['a.phrase']).toBe(value);
  }
});

test("a native launcher gets no secret property, and Flink's pods add them as they start", () => {
  const { objects, data, filesOf } = launchOf(withSecrets(MODES['native session'], 'canary'));
  expect(objects.submitter.spec.template.spec.volumes).toEqual([
    { name: 'flink-config-volume', configMap: { name: 'wc-configmap' } },
  ]);
  for (const [component, value] of [
    ['jobmanager', 'canary-master'],
    ['taskmanager', 'canary-worker'],
  ]) {
    const { spec } = JSON.parse(objects.configMap.data[`${component}-pod-template.yaml`]);
    // A JobManager that knew of a containerized.taskmanager.env property would write it into pods.
    expect(Object.keys(parse(filesOf(spec)['additions/config.yaml']))).toEqual([
      'env.java.opts.all',
      's3.access-key',
      's3.secret-key',
    ]);
    expect(spec.initContainers.map(({ name }) => name)).toEqual(['spillway-config', 'init']);
    const variable = spec.containers[0].env.find(({ name }) => name === 'A_SECRET');
    expect(data[variable.valueFrom.secretKeyRef.key]).toBe(value);
  }
});

test('only the lines in which Flink would log a secret are filtered', () => {
  const patternOf = (flinkProperties: object) => {
    const file = launchOf({ flinkProperties }).objects.configMap.data['log4j-console.properties'];
    const pattern = /regex = \(\?s\)(.*)/.exec(file)?.[1];
    return pattern && new RegExp(`^(?:${pattern})$`, 's');
  };
  expect(patternOf({ 's3.secret-key': 'canary' })).toBeUndefined();
  const pattern = patternOf({ 's3.access-key': 'canary' });
  expect('Loading configuration property: s3.access-key, canary').toMatch(pattern);
  expect('Loading configuration property: s3.endpoint, s3.access-key').not.toMatch(pattern);
});

test('an argument that the kubelet fills from a Secret stays out of the log, and needs no Secret of ours', () => {
  const envVars = [{ name: 'PW', valueFrom: { secretKeyRef: { name: 'db', key: 'password' } } }];
  const job = { mode: 'Application', args: ['--password', '$(PW)'] };
  const { objects, secrets } = renderLaunch(inputFor({ envVars, job }));
  expect(objects.configMap.data['log4j-console.properties']).toContain('|[ ]{4}.*');
  expect(secrets).toBeUndefined();
});

test('a container gets the same variables and arguments once the kubelet has expanded them', () => {
  function asStarted({ env, args }: any, secret = {}) {
    const known: Record<string, string> = {};
    const expand = (text: string) =>
      text.replace(/\$\$|\$\(([^)]*)\)/g, (match, name) => (match === '$$' ? '$' : (known[name] ?? match)));
    for (const { name, value, valueFrom } of env)
      known[name] = valueFrom ? secret[valueFrom.secretKeyRef.key] : expand(value);
    return [known.PASSWORD, known.LATER, args.map(expand)];
  }
  const units = ['$', '(', ')', '$(USER)', '$(LATER)', '$(PASSWORD)', 'a', ' ', '"', '\n'];
  const texts = fc.string({ unit: fc.constantFrom(...units) }).map((text) => `canary${text}`);
  fc.assert(
    fc.property(texts, texts, (value, argument) => {
      const env = [
        { name: 'USER', value: 'me' },
        { name: 'PASSWORD', value },
        { name: 'LATER', value: '<$(PASSWORD)>' },
      ];
      const container = { name: 'main', env, args: ['--password', argument] };
      const values = {};
      const moved = withSecretsMoved(container, { secretName: 'launch', prefix: 'pod', values });
      expect(JSON.stringify(moved)).not.toContain('canary');
      expect(asStarted(moved, values)).toEqual(asStarted(container));
    }),
  );
});
