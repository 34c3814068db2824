import { expect, test } from 'vitest';
import { parseJson, toJson } from '../../schema/json.ts';
import { manifestsOf } from '../model/work.ts';
import { decryptWork, encryptWork, isEncrypted, withoutOverrideValues } from './stored-work.ts';
import { WorkKey } from './work-key.ts';

async function keyOf(byte: number) {
  const secret = { data: { key: Buffer.alloc(32, byte).toString('base64') } };
  const key = new WorkKey({ get: () => Promise.resolve(secret) } as any);
  await key.load();
  return key;
}
const key = await keyOf(1);

const workOf = (kind: string, content: object, annotations: object = {}): any => ({
  metadata: { name: 'a-1', namespace: 'karmada-es-east' },
  spec: {
    workload: {
      manifests: [
        {
          apiVersion: 'v1',
          kind,
          metadata: { name: 'a', namespace: 'ns', labels: {}, annotations },
          ...content,
        },
      ],
    },
  },
});
const stored = (work: any): any => parseJson(toJson(encryptWork(work, key)));
const pod = (container: object) => workOf('Pod', { spec: { containers: [{ name: 'main', ...container }] } });
const LOGIN = workOf('Secret', { data: { password: 'CANARY00' } });

test.each([
  ['data, in any form', workOf('Secret', { data: { a: 'CANARY00', b: '', c: 'CANARY é\n', d: '***' } })],
  [
    'what an override adds',
    workOf('Secret', { stringData: { a: 'CANARY', b: 4711n << 60n }, dta: ['CANARY'] }),
  ],
  ["a Secret's annotations", workOf('Secret', {}, { 'example.com/hash': 'CANARY' })],
  ['a key that objects inherit', workOf('Secret', parseJson('{"data":{"__proto__":"CANARY"}}') as object)],
  ['a property', workOf('FlinkCluster', { spec: { flinkProperties: { 's3.secret-key': 'CANARY' } } })],
  ['a variable', pod({ env: [{ name: 'DB_PASS', value: 'CANARY' }] })],
  ['an argument', pod({ args: ['--password', 'CANARY'] })],
  ['a command', pod({ command: ['mysql', '-pCANARY'] })],
  ['a file', workOf('ConfigMap', { data: { 'app.yaml': 'user: a\npassword: CANARY\n' } })],
  ['a login in an annotation', workOf('ConfigMap', {}, { source: 'https://user:CANARY@example.com' })],
])('%s is hidden, and comes back whole', (_, work) => {
  expect(toJson(stored(work))).not.toMatch(/CANARY|5431/);
  expect(toJson(decryptWork(stored(work), key))).toBe(toJson(work));
});

test('a manifest with no secret is stored as it is', () => {
  const work = pod({ args: ['--secret-name', 'orders'], envFrom: [{ secretRef: { name: 'login' } }] });
  expect(stored(work)).toEqual(work);
});

test("the stored form changes only with the values, and does not tell a password's length", () => {
  const labelOf = (password: string) =>
    manifestsOf(stored(workOf('Secret', { data: { password } })))[0]!.metadata.labels![
      'spillway.dev/encrypted-values'
    ]!;
  expect(labelOf('a')).toBe(labelOf('a'));
  expect(labelOf('a')).not.toBe(labelOf('b'));
  expect(labelOf('a')).toHaveLength(labelOf('a'.repeat(101)).length);
});

test.each<[string, (work: any, manifest: any) => unknown]>([
  ['another member', (work) => (work.metadata.namespace = 'karmada-es-west')],
  ['another Work', (work) => (work.metadata.name = 'b-1')],
  ['another namespace', (_, manifest) => (manifest.metadata.namespace = 'mine')],
  ['another kind', (_, manifest) => (manifest.kind = 'ConfigMap')],
  ['a manifest without its placeholder', (_, manifest) => delete manifest.data],
  [
    'a label that is cut short',
    (_, manifest) => (manifest.metadata.labels['spillway.dev/encrypted-values'] = 'a'),
  ],
])('the values do not decrypt for %s', (_, change) => {
  const work = stored(LOGIN);
  change(work, manifestsOf(work)[0]);
  expect(manifestsOf(decryptWork(work, key)).map(isEncrypted)).toEqual([true]);
  expect(toJson(work)).not.toContain('CANARY');
});

test('another key decrypts nothing, and gives other digests', async () => {
  const other = await keyOf(2);
  expect(toJson(decryptWork(stored(LOGIN), other))).not.toContain('CANARY');
  expect(other.keyedDigest('abc')).not.toBe(key.keyedDigest('abc'));
});

test('the stored format stays readable', () => {
  const work = workOf('Secret', { data: { password: '***' } });
  manifestsOf(work)[0]!.metadata.labels = {
    'spillway.dev/encrypted-values':
      'XVnD7aO2Gn/IHnRdpoCm0PgQy41HnW90N7g7oO3XbbuHe6Ip88/qTXuR1KZWYxvkH1jK0HbfZKRTqCQf8pc8YEw3xjVLQnXQGAkSHcQ9OBg1IPVjFX2gdJtS6Bi7NXG6Ibrnzsyz5HlkCxZIWugUr2eN54u7j8isx+ykrobu3AZs/CrMXoIdSNv6CXaWW5B7mn2vuIAGM45rHFXsX+/K2D6iRXRNhz9M38YoEvklgxcI7sYkDEUtQ92N7tubYe7P0GaJpFnLUKU5LE+eA08xztg/ENlDq2PuLh+3bi7h/meADQwRh5zsCgOUu1M9yeS5LZ1glKc4oawdVkCLicAdCjHMzGoVObsBa0pII1sotA5AhpfWO1a4OIuYI7o=',
  };
  expect(decryptWork(work, key)).toEqual(LOGIN);
  expect(key.keyedDigest('abc')).toBe('hmac-adb89d5bd3cd45d82a8a');
});

test('the record of the overrides keeps all but their values', () => {
  const recordOf = (value: unknown) => ({
    'policy.karmada.io/applied-cluster-overrides': toJson([
      { policyName: 'p', overriders: { plaintext: [{ operator: 'add', path: '/data', value }] } },
    ]),
  });
  const work: any = { metadata: { annotations: recordOf({ password: 'CANARY' }) } };
  expect(withoutOverrideValues(work).metadata.annotations).toEqual(recordOf('***'));
});
