import { expect, test } from 'vitest';
import { buildMergePatch } from './dry-apply.ts';
import { buildPlanItem } from './item.ts';

const objectWith = (spec: object): any => ({ apiVersion: 'a/v1', kind: 'A', metadata: { name: 'a' }, spec });
const itemBetween = (was: object, is: object, notes: string[] = []) =>
  buildPlanItem({ before: objectWith(was), after: objectWith(is), preview: { steps: [], notes } });

test.each<[string, (secret: string) => object]>([
  ['a property', (secret) => ({ flinkProperties: { 's3.secret-key': secret } })],
  ['a field', (secret) => ({ jarURIBasicAuthPassword: secret })],
  ['a variable', (secret) => ({ sidecars: [{ name: 'a', env: [{ name: 'API_TOKEN', value: secret }] }] })],
  ['an argument after its flag', (secret) => ({ args: ['--db.password', secret] })],
  ['an argument with its flag', (secret) => ({ args: [`--pass=${secret}`] })],
  ['a shell command', (secret) => ({ command: ['sh', '-c', `run --password ${secret}`] })],
  ['a JVM option', (secret) => ({ opts: `-Xmx1g -Djavax.net.ssl.keyStorePassword=${secret}` })],
  ['a URL', (secret) => ({ jarUri: `https://me:${secret}@host/a.jar` })],
  ["a URL's query", (secret) => ({ jarUri: `https://host/a.jar?s=${secret}` })],
  ['a line of properties', (secret) => ({ readOnlyConfig: `a=b\nssl.key.password : ${secret}\n` })],
  [
    'a continued line',
    (secret) => ({ config: `sasl.jaas.config=Module required \\\n  user_a="${secret}";\n` }),
  ],
  [
    'a private key',
    (secret) => ({ pem: `-----BEGIN PRIVATE KEY-----\n${secret}\n-----END PRIVATE KEY-----\n` }),
  ],
  ['an override by name', (secret) => ({ plaintext: [{ path: '/spec/conf/s3.access-key', value: secret }] })],
  ['an override by index', (secret) => ({ plaintext: [{ path: '/spec/envVars/0/value', value: secret }] })],
  ['a Secret in a Work', (secret) => ({ manifests: [{ kind: 'Secret', data: { a: secret } }] })],
])('a secret in %s is listed as changed, and never shown', (_, specWith) => {
  for (const was of [specWith('qz1'), {}]) {
    const item = itemBetween(was, specWith('qz2'));
    expect(item.diff).toHaveLength(1);
    expect(JSON.stringify(item)).not.toMatch(/qz\d/);
  }
});

test('a secret that a message quotes is hidden too', () => {
  expect(itemBetween({}, { passphrase: 'hunter2' }, ['It says hunter2']).notes).toEqual(['It says ***']);
});

test('where a secret is kept is no secret', () => {
  const spec = { volumes: [{ name: 'a', secret: { secretName: 'keys' } }], jarPullSecret: 'login' };
  expect(itemBetween({}, spec).diff.map(({ after }) => after)).toEqual(['login', spec.volumes]);
});

test('a diff follows items by name, texts by line, and order where nothing else changes', () => {
  const [a, b, c] = ['a', 'b', 'c'].map((name) => ({ name }));
  const was = { list: [a, c], order: [a, b], text: 'x=1\ny=2\n', gone: 1 };
  expect(itemBetween(was, { list: [a, b, c], order: [b, a], text: 'x=1\ny=3\n' }).diff).toEqual([
    { path: 'spec.gone', before: 1 },
    { path: 'spec.list[1]', after: b },
    { path: 'spec.order', before: [a, b], after: [b, a] },
    { path: 'spec.text', before: 'y=2\n', after: 'y=3\n' },
  ]);
});

test('a client-side apply removes only what the last one set', () => {
  const last = { spec: { a: 1, b: { c: 1, d: 1 }, list: [1, 2] } };
  expect(buildMergePatch(last, { spec: { b: { c: 2 }, list: [1] } })).toEqual({
    spec: { a: null, b: { c: 2, d: null }, list: [1] },
  });
});
