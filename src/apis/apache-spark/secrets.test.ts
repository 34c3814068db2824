import { expect, test } from 'vitest';
import { application, fromVault, merged, sparkCluster, textIn } from '../../../test/support/spark.ts';
import { describeFinding, formatPath } from '../../schema/finding.ts';
import { scanProperties } from '../../schema/java-properties.ts';
import { admit } from '../../manifests/admit.ts';
import { renderCluster } from '../../engines/spark/cluster/render.ts';
import { renderDriver } from '../../engines/spark/driver/render.ts';
import { ENGINE_KINDS, INTERPRETERS } from '../../operator/kinds.ts';
import { toApplicationModel } from './application/to-model.ts';
import { toClusterModel } from './cluster/to-model.ts';
import { isSecretConf } from '../../engines/spark/model/secret-conf.ts';

const K = 'spark.kubernetes';
const kindOf = ({ kind }: any) => ENGINE_KINDS.find(({ resource }) => resource.kind === kind)!;
const admitted = (manifest: any) => admit(kindOf(manifest), manifest);
const findingsOf = (manifest: any) =>
  admitted(manifest).findings.map(({ severity, path }) => `${severity} ${formatPath(path)}`);
const parsed = (text: string) =>
  Object.fromEntries(scanProperties(text).map(({ key, value }) => [key, value]));

/** An attempt as the kubelet and the driver see it. */
function attemptOf(spec: object, values?: Record<string, string>) {
  const { pod, driverResources } = renderDriver(toApplicationModel(application('pi', spec)), 0, values);
  const secret = driverResources.find(({ kind }) => kind === 'Secret');
  const files = Object.assign({}, ...driverResources.map((each: any) => (each === secret ? {} : each.data)));
  const template = JSON.parse(files['executor-pod.json'] ?? files['podspec-configmap-key']);
  const expand = (text: string, env: Record<string, string>) =>
    text.replace(/\$\$|\$\((\w+)\)/g, (match, name) => (name ? (env[name] ?? match) : '$'));
  function resolve({ env = [] }: any = {}) {
    const resolved: Record<string, string> = {};
    for (const { name, value = '', valueFrom } of env)
      resolved[name] = valueFrom?.secretKeyRef
        ? textIn(secret, valueFrom.secretKeyRef.key)
        : expand(value, resolved);
    return resolved;
  }
  return {
    visible: JSON.stringify([pod, driverResources.filter((each) => each !== secret)]),
    secret,
    properties: parsed(secret ? textIn(secret, 'spark.properties') : files['spark.properties']),
    driverEnv: resolve(pod.spec.containers.at(-1)),
    args: pod.spec.containers.at(-1)!.args!.map((arg) => expand(arg, resolve(pod.spec.containers.at(-1)))),
    executorEnv: resolve(template.spec.containers[0]),
    expand,
  };
}

const SECRET_KEYS = [
  'spark.authenticate.secret',
  'spark.hadoop.fs.s3a.secret.key',
  'spark.hadoop.fs.s3a.access.key',
  'spark.hadoop.fs.azure.account.key.me.dfs.core.windows.net',
  'spark.hadoop.javax.jdo.option.ConnectionPassword',
  'spark.ssl.keyStorePassword',
  'spark.sql.catalog.lake.credential',
  `${K}.authenticate.oauthToken`,
  `${K}.driverEnv.DB_PASS`,
  'spark.executorEnv.AWS_SECRET_ACCESS_KEY',
];

test.each([
  ...SECRET_KEYS.map((key) => [key, 'CANARY']),
  ['spark.my.url', 'jdbc:postgresql://db/x?password=CANARY'],
  ['spark.driver.extraJavaOptions', '-Ddb.password=CANARY'],
  ['spark.executor.extraJavaOptions', '-Ddb.password=CANARY'],
  ['spark.jars', 'https://me:CANARY@example.com/a.jar'],
])('only a Secret holds %s, or anything that depends on it', (key, value) => {
  const visible = (text: string) => {
    const spec = { sparkConf: { [key]: value.replace('CANARY', text) } };
    const cluster = renderCluster(toClusterModel(sparkCluster('c', spec))).filter(
      ({ kind }) => kind !== 'Secret',
    );
    return attemptOf(spec).visible + JSON.stringify(cluster);
  };
  expect(visible('CANARY-1')).toBe(visible('CANARY-22'));
  const { data }: any = attemptOf({ sparkConf: { [key]: value } }).secret;
  expect(
    Object.keys(data)
      .map((file) => textIn({ data }, file))
      .join(),
  ).toContain('CANARY');
});

test.each([
  [`${K}.driver.secrets.db-password`, '/mnt/db'],
  [`${K}.executor.secretKeyRef.DB_PASSWORD`, 'db:password'],
  [`${K}.container.image.pullSecrets`, 'registry'],
  [`${K}.kerberos.tokenSecret.itemKey`, 'tokens'],
  [`${K}.driver.annotation.example.com/inject-secret`, 'db/creds'],
  [`${K}.authenticate.driver.mounted.oauthTokenFile`, '/mnt/token'],
  [`${K}.driverEnv.DB_PASSWORD`, '$(OTHER)'],
  ['spark.authenticate.secret.file', '/mnt/auth'],
  ['spark.authenticate.secretBitLength', '512'],
  ['spark.ssl.rpc.privateKey', '/mnt/key.pem'],
  ['spark.hadoop.fs.s3a.aws.credentials.provider', 'a.B'],
  ['spark.kerberos.renewal.credentials', 'ccache'],
])('%s=%s is no secret', (key, value) => {
  expect(isSecretConf(key, value)).toBe(false);
});

test('render prints no Secret, and a spec without secrets has none', () => {
  for (const make of [application, sparkCluster]) {
    const manifest = make('x', { sparkConf: { 'spark.authenticate.secret': 'CANARY' } });
    expect(JSON.stringify(kindOf(manifest).render(admitted(manifest).object!))).not.toMatch(
      /CANARY|"Secret"/,
    );
  }
  expect(attemptOf({}).secret).toBeUndefined();
  expect(renderCluster(toClusterModel(sparkCluster('c'))).map(({ kind }) => kind)).not.toContain('Secret');
});

test('variables, options and a login in a URI arrive as typed, with their references expanded', () => {
  const container = { name: 'executor', env: [{ name: 'HOST', value: 'db' }] };
  const { visible, properties, driverEnv, executorEnv, args, expand } = attemptOf({
    jars: 'https://me:CANARY@example.com/a.jar',
    executorSpec: { podTemplateSpec: { spec: { containers: [container] } } },
    sparkConf: {
      [`${K}.driverEnv.DB_PASSWORD`]: 'CANARY$$ $(NOBODY)',
      [`${K}.driverEnv.DB_URL`]: 'db://me:CANARY@$(SPARK_APPLICATION_ID)/{{APP_ID}}',
      [`${K}.driverEnv.COPY`]: '$(DB_PASSWORD)',
      'spark.executorEnv.TOKEN': 'CANARY$$',
      'spark.executorEnv.DB_URL': 'db://me:CANARY@$(HOST)/x',
      'spark.executor.extraJavaOptions': String.raw`-Da='b\ c'  -Dpassword="CANARY \"x\""y -Did={{EXECUTOR_ID}}@$(HOST)`,
    },
  });
  expect(visible).not.toContain('CANARY');
  expect(args).toContain('https://me:CANARY@example.com/a.jar');
  expect(driverEnv).toMatchObject({
    DB_PASSWORD: 'CANARY$$ $(NOBODY)',
    DB_URL: 'db://me:CANARY@pi-0/{{APP_ID}}',
    COPY: 'CANARY$$ $(NOBODY)',
  });
  expect([executorEnv.TOKEN, properties['spark.executorEnv.TOKEN']]).toEqual(['CANARY$$', undefined]);
  const copied = [
    properties['spark.executorEnv.DB_URL']!,
    ...properties['spark.executor.extraJavaOptions']!.split(' '),
  ];
  expect(copied.join()).not.toContain('CANARY');
  expect(copied.map((text) => expand(text, executorEnv))).toEqual([
    'db://me:CANARY@db/x',
    String.raw`-Da=b\ c`,
    '-Dpassword=CANARY "x"y',
    '-Did={{EXECUTOR_ID}}@db',
  ]);
});

test("on a standalone cluster, executors' variables stay properties, and the user's secret authenticates", () => {
  const sparkConf = { 'spark.master': 'spark://c-master-svc:7077', 'spark.executorEnv.TOKEN': 'CANARY' };
  const { properties } = attemptOf({ sparkConf });
  expect(properties).toMatchObject(sparkConf);
  expect(properties['spark.authenticate.secret.file']).toBeUndefined();
});

test("a value from a Secret arrives whole, and Spark's web UI hides it", () => {
  const values = { 'spark.a': 'x=y\\ #é\n', 'spark.hadoop.b': ' "x\\\n' };
  const { properties, secret } = attemptOf(fromVault({ 'spark.a': 'a', 'spark.hadoop.b': 'b' }), values);
  expect(properties).toMatchObject({
    'spark.a': values['spark.a'],
    'spark.driver.extraJavaOptions': '@/opt/spark/conf/secrets/java-options',
    'spark.redaction.regex': String.raw`(?i)secret|password|token|access[.]?key|spark\.a|spark\.hadoop\.b|^b$`,
  });
  expect(properties['spark.hadoop.b']).toBeUndefined();
  expect(textIn(secret, 'java-options')).toBe(`${String.raw`"-Dspark.hadoop.b= \"x\\\n"`}\n`);
});

test.each([
  [application, `${K}.container.image.pullPolicy`, 'refused'],
  [application, 'spark.master', 'refused'],
  [application, 'spark.executor.memoryOverhead', 'refused'],
  [application, 'spark.ui.port', 'refused'],
  [application, 'spark.executor.extraJavaOptions', 'refused'],
  [application, 'spark.rpc.password', 'refused'],
  [application, 'spark.executorEnv.1x', 'refused'],
  [application, 'spark.driver.memory', 'invalid'],
  [application, 'fs.s3a.secret.key', 'invalid'],
  [sparkCluster, 'spark.master.ui.port', 'refused'],
  [sparkCluster, `${K}.driverEnv.X`, 'refused'],
])('sparkConfFrom of %o cannot set %s', (make, key, severity) => {
  expect(findingsOf(make('x', fromVault({ [key]: 'k' })))).toEqual([
    `${severity} spec.sparkConfFrom[0].name`,
  ]);
});

test('sparkConfFrom takes every secret key, once', () => {
  const { sparkConfFrom } = fromVault(Object.fromEntries(SECRET_KEYS.map((key) => [key, 'k'])));
  expect(findingsOf(application('x', { sparkConfFrom }))).toEqual([]);
  expect(findingsOf(application('x', { sparkConfFrom: [sparkConfFrom[0], sparkConfFrom[0]] }))).toEqual([
    'invalid spec.sparkConfFrom[1].name',
  ]);
});

test('a password that must stay in a pod gets a warning with the remedy, and is not quoted', () => {
  const driverArgs = ['--db-password', 'CANARY', '--token=$(TOKEN)', '--password', '$(PASSWORD)'];
  const manifest = application('x', { driverArgs, sparkConf: { 'spark.auth.token': 'CANARY' } });
  expect(findingsOf(manifest)).toEqual([
    'warning spec.driverArgs[1]',
    'warning spec.sparkConf["spark.auth.token"]',
  ]);
  const text = admitted(manifest).findings.map(describeFinding).join();
  expect(text).toContain('sparkConfFrom');
  expect(text).not.toContain('CANARY');
});

test("a hub sends the user's Secret along, and does not look for the operator's own", () => {
  for (const make of [application, sparkCluster]) {
    const template = merged(make('x', fromVault({ 'spark.a': 'a' })), { metadata: { namespace: 'default' } });
    const interpreter = INTERPRETERS.find(({ kind }) => kind === template.kind)!;
    const secrets = interpreter.dependencies!(template).filter(({ kind }) => kind === 'Secret');
    expect(secrets.map(({ name }) => name)).toEqual(['vault']);
  }
});
