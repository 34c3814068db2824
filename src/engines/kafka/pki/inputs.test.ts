// What users put in Secrets.
import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { secretData, type Secret } from '../../../kube/objects.ts';
import { issue, issueCa } from './certificates.ts';
import { readKeystores, writeKeystores } from './keystores.ts';
import { canSign, DAY_MS, pairIn, splitBundle } from './pem.ts';
import fc from 'fast-check';

fc.configureGlobal({ seed: 1, numRuns: 100 });

const ca = await issueCa({ subject: { CN: 'ca' }, lifetimeMs: DAY_MS });
const leaf = await issue(ca, { subject: { CN: 'broker', E: 'a@b' }, lifetimeMs: DAY_MS });
const secretOf = (data: Record<string, string | Buffer>) =>
  ({ metadata: { name: 'stores' }, data: secretData(data) }) as Secret;

test('a bundle gives its certificates, whatever its line ends and whatever lies between them', () => {
  const between = fc.constantFrom('', '\n', '# a note - on one line\n', 'subject=CN = 日本\n', ca.key);
  const parts = fc.array(fc.tuple(between, fc.constantFrom(ca.cert, leaf.cert)), { maxLength: 4 });
  const property = fc.property(parts, fc.constantFrom('\n', '\r\n', ' \n'), (each, end) => {
    expect(splitBundle(each.flat().join('').replaceAll('\n', end))).toEqual(each.map(([, cert]) => cert));
  });
  fc.assert(property);
});

test('a pair that is cut short or mismatched is no pair', () => {
  const read = (cert: string, key: string) => pairIn(secretOf({ 'tls.crt': cert, 'tls.key': key }));
  expect(read(leaf.cert, leaf.key)).toEqual(leaf);
  expect(read(leaf.cert, ca.key)).toBeUndefined();
  const cut = (text: string, at: number) => text.slice(0, at % (text.length - 10));
  fc.assert(
    fc.property(fc.nat(), (at) => !read(cut(leaf.cert, at), leaf.key) && !read(leaf.cert, cut(leaf.key, at))),
  );
});

test("a CA's key must be one that can be signed with", () => {
  const keys = [
    generateKeyPairSync('ec', { namedCurve: 'P-384' }),
    generateKeyPairSync('ec', { namedCurve: 'secp256k1' }),
    generateKeyPairSync('ed25519'),
  ].map(({ privateKey }) => privateKey.export({ type: 'pkcs8', format: 'pem' }).toString());
  expect([ca.key, ...keys].map(canSign)).toEqual([true, true, false, false]);
});

const stores = writeKeystores(leaf, ca.cert, 'password');
const keystore = stores['keystore.jks'] as Buffer;

test('a password may end in a line break, and an e-mail address is spelt as Java spells it', () => {
  const { principal } = readKeystores(secretOf({ ...stores, password: 'password\n' }));
  expect(principal).toBe('User:1.2.840.113549.1.9.1=#0c03614062,CN=broker');
});

test('a keystore that is cut short is refused, and so is one that would take long to open', () => {
  const read = (bytes: Buffer) => () => readKeystores(secretOf({ ...stores, 'keystore.jks': bytes }));
  fc.assert(
    fc.property(fc.nat(keystore.length - 1), (end) => {
      expect(read(keystore.subarray(0, end))).toThrow('needs keystore.jks');
    }),
  );

  // The file ends with its salt of 8 bytes and its count of 2; two bytes move from the one to the other.
  const ending = Buffer.from(`0406${'00'.repeat(6)}02047fffffff`, 'hex');
  expect(read(Buffer.concat([keystore.subarray(0, -ending.length), ending]))).toThrow(
    'at most 2,000,000 iterations',
  );
});
