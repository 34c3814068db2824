import { expect, test } from 'vitest';
import { secretData, type Secret } from '../../../kube/objects.ts';
import { issue, issueCa } from './certificates.ts';
import { readKeystores, writeKeystores } from './keystores.ts';
import { DAY_MS, isSignedBy, principalOf } from './pem.ts';
import { planRotation } from './rotation.ts';

const lifetimeMs = 90 * DAY_MS;
const [old, next] = await Promise.all([1, 2].map(() => issueCa({ subject: { CN: 'ca' }, lifetimeMs })));
const [oldLeaf, nextLeaf] = await Promise.all(
  [old, next].map((ca) =>
    issue(ca!, { subject: { O: 'o', CN: 'broker' }, lifetimeMs, hosts: ['a.example'] }),
  ),
);
const both = [old!.cert, next!.cert];
const step = (cert: string, trusted: string[], isLoaded: boolean, hosts = ['a.example'], now = Date.now()) =>
  planRotation(next!.cert, hosts, { cert, trusted, isLoaded, hasOperatorMoved: true }, now);

test('a new CA is trusted, then used, and then the old one is dropped, each once every pod has the step before', () => {
  expect(step(oldLeaf!.cert, [old!.cert], true)).toEqual({ trusted: both, reissue: false, restart: true });
  expect(step(oldLeaf!.cert, both, false)).toEqual({ trusted: both, reissue: false, restart: false });
  expect(step(oldLeaf!.cert, both, true)).toEqual({ trusted: both, reissue: true, restart: true });
  expect(step(nextLeaf!.cert, both, false)).toEqual({ trusted: both, reissue: false, restart: false });
  expect(step(nextLeaf!.cert, both, true)).toEqual({ trusted: [next!.cert], reissue: false, restart: true });
});

test('renewal restarts brokers, and a new host name does not', () => {
  const renew = (hosts: string[], days: number) =>
    step(nextLeaf!.cert, [next!.cert], true, hosts, Date.now() + days * DAY_MS);
  expect(renew(['a.example'], 59)).toMatchObject({ reissue: false, restart: false });
  expect(renew(['a.example'], 61)).toMatchObject({ reissue: true, restart: true });
  expect(renew(['10.0.0.1'], 0)).toMatchObject({ reissue: true, restart: false });
});

test('a renewed CA still vouches for what it signed', async () => {
  const renewed = await issueCa({ subject: { CN: 'ignored' }, lifetimeMs }, old);
  expect([isSignedBy(oldLeaf!.cert, renewed.cert), isSignedBy(nextLeaf!.cert, renewed.cert)]).toEqual([
    true,
    false,
  ]);
});

test("a KafkaUser's keystores can serve as the operator's own, and a wrong password is not quoted", () => {
  const data = secretData(writeKeystores(oldLeaf!, both.join('')));
  const read = (changes = {}) =>
    readKeystores({ metadata: { name: 'stores' }, data: { ...data, ...changes } } as Secret);
  expect(principalOf(read().cert)).toBe('User:CN=broker,O=o');
  expect(read().ca.match(/BEGIN/g)).toHaveLength(2);
  expect(() => read(secretData({ password: 'mistaken' }))).toThrow(/^Secret stores needs [^:]*$/);
});
