import { describe, expect, test } from 'vitest';
import { authority } from '../../../../test/support/kafka-authorities.ts';
import { CertificateBench, OPERATOR, SERVER } from '../../../../test/support/kafka-certificates.ts';
import { digest } from '../../../api/json.ts';
import { splitBundle, type KeyPair } from '../pki/pem.ts';

const root = await authority('root');
const middle = await authority('middle', { parent: root });
const issuing = await authority('issuing', { parent: middle });
const other = await authority('other');
const bundleOf = (...pairs: KeyPair[]) => pairs.map(({ cert }) => cert).join('');

async function settled(ca: KeyPair, ...above: KeyPair[]) {
  const bench = new CertificateBench();
  bench.giveCa(ca, ...above);
  await bench.settle();
  await bench.user();
  return bench;
}

describe('an intermediate CA', () => {
  test("serves clients that trust only the root, or a user's ca.crt, and brokers trust it alone", async () => {
    const bench = await settled(issuing, root, other, middle);
    expect(await bench.handshake({ ca: root.cert })).toBe('ok');
    expect(await bench.handshake(bench.filesOf('app-tls'))).toBe('ok');
    expect(await bench.handshake({ ...bench.filesOf(OPERATOR), allowPartialTrustChain: true })).toBe('ok');
    expect(splitBundle(bench.text(SERVER, 'tls.crt')).slice(1)).toEqual([issuing.cert, middle.cert]);
    expect(bench.text('app-tls', 'ca.crt')).toBe(bundleOf(issuing, middle, root));
    expect(bench.text(SERVER, 'ca.crt')).toBe(issuing.cert);
  });

  test('whose chain brokers lack gives it to them in one roll, and they keep their key', async () => {
    const bench = await settled(middle);
    const key = bench.text(SERVER, 'tls.key');
    bench.giveCa(middle, root);
    expect([await bench.settle(), bench.text(SERVER, 'tls.key')]).toEqual([1, key]);
    expect(await bench.handshake({ ca: root.cert })).toBe('ok');
  });

  test('leaves its root with users for as long as brokers trust it', async () => {
    const bench = await settled(middle, root);
    bench.giveCa(other);
    while (await bench.roll()) {
      await bench.user();
      expect(await bench.handshake(bench.filesOf('app-tls'))).toBe('ok');
    }
    expect(bench.text('app-tls', 'ca.crt')).toBe(other.cert);
  });
});

test.each([
  ['root', root],
  ['intermediate', middle],
])('a lone %s adds nothing to the Secrets, or to what a roll depends on', async (_, ca) => {
  const bench = await settled(ca);
  const { credentials, secrets } = await bench.pass();
  const cert = bench.text(SERVER, 'tls.crt');
  expect(secrets.map(({ data = {} }) => Object.keys(data).join())).toEqual(
    Array(2).fill('tls.crt,tls.key,ca.crt'),
  );
  expect([splitBundle(cert).length, bench.text('app-tls', 'ca.crt')]).toEqual([1, ca.cert]);
  expect(credentials.generation).toBe(digest([cert, [ca.cert]], 12));
});
