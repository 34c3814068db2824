import { expect, test } from 'vitest';
import { redact, redactMessages } from './redact.ts';
import { hasPassword } from './secret-patterns.ts';

test.each([
  [{ flinkProperties: { 's3.secret-key': ' hunter2\n' } }, 'bad key hunter2, hunter2', 'bad key ***, ***'],
  [{ envVars: [{ name: 'API_TOKEN', value: 'hunter2' }] }, 'hunter2', '***'],
  [{ job: { args: ['--password', 'hunter2', '--topic', 'orders'] } }, 'hunter2 orders', '*** orders'],
  [{ job: { args: ['--api-key=hunter2=='] } }, 'got hunter2==', 'got ***'],
  [{ flinkProperties: { 'security.tokens.enabled': 'true' } }, 'that is true', 'that is true'],
  [{}, 'https://me:pw@host/a?X-Amz-Signature=abc&b=1', 'https://***@host/a?X-Amz-Signature=***&b=1'],
  [{}, 'required password="two words";', 'required password="***";'],
])('with %j, %j is shown as %j', (spec, text, expected) => {
  expect(redact([spec], text)).toBe(expected);
});

test.each([
  ['s3://key:secret@bucket/a', true],
  ['abfs://container@account.dfs.core.windows.net/a', false],
  ['hdfs://namenode:8020/user@realm', false],
])('%s has a password: %s', (location, expected) => {
  expect(hasPassword(location)).toBe(expected);
});

// A URL's host starts after the last @, and the pattern stops at the first.
test('a password that holds an @ is hidden whole', () => {
  expect(redact([], 'cannot reach https://me:p@ssword@host/a')).toBe('cannot reach https://***@host/a');
});

// About half of all AWS secret keys hold one.
test('a secret key that holds a slash is noticed in a location', () => {
  expect(hasPassword('s3a://KEYID:abc/def@bucket/savepoints')).toBe(true);
});

const env = (name: string, value = 'CANARY-1') => ({ env: [{ name, value }] });
const TOKEN = `eyJ${'abcdefghij0123456789'.repeat(40)}Z`;

// The container prints the value bare, so only the spec can tell that it is a secret.
test.each([
  ['an init container', { jobManager: { initContainers: [env('DB_PASSWORD')] } }],
  ['a sidecar', { taskManager: { sidecars: [env('DB_PASS')] } }],
  ['a pod template', { driverSpec: { podTemplateSpec: { spec: { containers: [env('MYSQL_PWD')] } } } }],
  ['a run-together name', env('PGPASSWORD')],
  ['a camel-case field', { jarURIBasicAuthPassword: 'CANARY-1' }],
  ['a map of arguments', { args: { 'db.pass': 'CANARY-1' } }],
  ['a flag and its value as one argument', { args: ['--password CANARY-1'] }],
  ['a JSON argument', { args: ['--config', '{"db": {"user": "app", "password": "CANARY-1"}}'] }],
  ['JSON inside JSON', { args: [String.raw`{"db":"{\"clientSecret\":\"CANARY-1\"}"}`] }],
  ["Oracle's login", { args: ['jdbc:oracle:thin:scott/CANARY-1@//db:1521/orders'] }],
  ['an Oracle login with a host in capitals', { args: ['scott/CANARY-1@DB.EXAMPLE.COM'] }],
  ['SSHPASS', env('SSHPASS')],
  ['a bare Oracle login', { args: ['scott/CANARY-1@db'] }],
  ["a login in an image's name", { image: { name: 'robot:CANARY-1@registry.example.com/job:1' } }],
  ['a login in a URL', { url: 'postgres://app:CANARY%2D1@db/orders' }],
  ["MySQL's flag", { command: ['mysql', '-uapp', '-pCANARY-1'] }],
  ["curl's flag", { command: ['sh', '-c', 'curl -u app:CANARY-1 https://example.com'] }],
  ['a header', { args: ['-H', 'Authorization: Bearer CANARY-1'] }],
  [
    'a JVM option',
    { flinkProperties: { 'env.java.opts': '-Xmx1g -Djavax.net.ssl.keyStorePassword=CANARY-1' } },
  ],
  ['a properties file', { readOnlyConfig: 'a=b\r\nssl.key.password = CANARY-1\r\n' }],
  ['YAML in a variable', env('FLINK_PROPERTIES', 'a: b\ns3.secret-key: "CANARY-1"\n')],
  ['a JAAS setting', { config: 'sasl.jaas.config=Module required \\\n  user_app="CANARY-1";' }],
  ['an override', { plaintext: [{ path: '/spec/envVars/0/value', value: 'CANARY-1' }] }],
])('a secret in %s is hidden', (_, spec) => {
  expect(redact([{ metadata: {}, spec }], 'login failed with CANARY-1, or -pCANARY-1')).toBe(
    'login failed with ***, or -p***',
  );
});

test.each([
  [env('DB_PASS', 'ab12'), 'ab12 in slab123', '*** in slab123'],
  [env('DB_PASS', 'a b&c"d'), String.raw`q=a+b%26c%22d {"x":"a b&c\"d"}`, 'q=*** {"x":"***"}'],
  [env('API_TOKEN', TOKEN), `refused ${TOKEN.slice(0, 492)}; restarting`, 'refused ***; restarting'],
  [env('API_TOKEN', TOKEN), `${TOKEN.slice(-100)} is invalid`, '*** is invalid'],
  [env('API_TOKEN', 'T0123456'), 'https://hooks.example.com/T0123456', 'https://hooks.example.com/***'],
  [env('DB_PASS', 'hunter2'), 'cat: /tmp/hunter2: not found', 'cat: /tmp/***: not found'],
  [{}, 'pull robot:hunter2@registry.example.com/job:1', 'pull ***@registry.example.com/job:1'],
  [{}, 'https://ghp_abcdef123456@example.com/x.jar', 'https://***@example.com/x.jar'],
  [{}, 'jdbc:mysql://root:123456/x@db/x', 'jdbc:mysql://***@db/x'],
  [{ args: ['--password Tr0ub&dor3'] }, 'got Tr0ub&dor3', 'got ***'],
  [env('STRIPE_KEY', 'sk_test_0123456789abcdefghij'), 'bad sk_test_0123456789abcdefghij', 'bad ***'],
  [
    env('DB_PASSWORD', 'flink'),
    'denied: flink. Tried "flink" and -pflink',
    'denied: ***. Tried "***" and -p***',
  ],
  [{}, 'args: [--password=***]', 'args: [--password=***]'],
  [{}, 's3a://KEYID:abc/def@bucket/savepoints', 's3a://***@bucket/savepoints'],
  [{}, 'abfs://c@a.dfs.core.windows.net/x?sv=1&sig=abc', 'abfs://c@a.dfs.core.windows.net/x?sv=1&sig=***'],
])(
  'a secret that is short, escaped, cut or in an address is hidden, once and for all (%#)',
  (spec, text, expected) => {
    expect(redact([spec], text)).toBe(expected);
    expect(redact([spec], expected)).toBe(expected);
  },
);

test.each([
  [{ args: ['--secret-name', 'orders'] }, 'orders is at s3://bucket/orders/savepoint-1'],
  [env('DB_PASSWORD', 'orders'), 's3://orders/orders/savepoint-1, gs://b/orders and file:/data/orders/chk-2'],
  [
    { ...env('DB_PASSWORD', 'orders'), fromSavepoint: '/data/orders/savepoint-1' },
    'see /data/orders/savepoint-1',
  ],
  [{}, 's3://bucket/token=eu/savepoint-1'],
  [env('DB_PASSWORD', 'flink'), 'Deployment orders-flink: image flink:1.20, org.apache.flink.X'],
  [{ args: ['--secret', 'orders'] }, 'see /data/orders/savepoint-1'],
  [{ podAnnotations: { 'secret.reloader.example.com/reload': 'orders' } }, 'orders is running'],
  [{ args: ['--max-tokens', '1000'], ...env('PARTITION_KEY', 'customer_id') }, '1000 by customer_id'],
  [{}, 'Bearer authentication failed'],
  [env('GOOGLE_APPLICATION_CREDENTIALS', '/etc/gcp/key.json'), 'cannot read /etc/gcp/key.json'],
  [{ jarPullSecret: 'registry', volumes: [{ secret: { secretName: 'tls-keys' } }] }, 'registry, tls-keys'],
  [{ readOnlyConfig: 'ssl.client.auth=required' }, 'a certificate is required'],
  [{}, 'flink:1.20@sha256:abc, team/job@sha256:abc and host:5000/job@sha256:abc'],
  [{}, 'principal flink/a.example.com@EXAMPLE.COM; the token: expired; Secret "orders" not found'],
])('with %j, %j stays as it is', (spec, text) => {
  expect(redact([spec], text)).toBe(text);
});

test("a FlinkJob's text loses its session's secrets too", () => {
  const [job, session] = [env('JOB_TOKEN', 'CANARY-1'), env('DB_PASS', 'CANARY-2')];
  expect(redact([job, session], 'CANARY-1 CANARY-2')).toBe('*** ***');
});

test("a status's messages are redacted, and the fields that are read back are not", () => {
  const status = {
    job: { id: 'CANARY-1', failureReasons: ['CANARY-1'], savepoint: { message: 'CANARY-1' } },
  };
  expect(redactMessages([env('DB_PASS')], status)).toEqual({
    job: { id: 'CANARY-1', failureReasons: ['***'], savepoint: { message: '***' } },
  });
});

test('a spec that is nested deeper than the stack allows is still searched', () => {
  let args: unknown[] = ['--password', 'CANARY-1'];
  for (let depth = 0; depth < 20_000; depth++) args = ['--flag', args];
  expect(redact([{ args }], 'CANARY-1')).toBe('***');
});
