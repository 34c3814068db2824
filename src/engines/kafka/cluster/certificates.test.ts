import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { authority } from '../../../../test/support/kafka-authorities.ts';
import { CertificateFixture, OPERATOR, SERVER } from '../../../../test/support/kafka-certificates.ts';
import { timestamp } from '../../../schema/conditions.ts';
import { describeFinding } from '../../../schema/finding.ts';
import { digest } from '../../../schema/json.ts';
import { issue } from '../pki/certificates.ts';
import { writeKeystores } from '../pki/keystores.ts';
import { DAY_MS, expiryOf, isSignedBy, splitBundle, type KeyPair } from '../pki/pem.ts';

const root = await authority('root');
const middle = await authority('middle', { parent: root });
const issuing = await authority('issuing', { parent: middle });
const other = await authority('other');
const bundleOf = (...pairs: KeyPair[]) => pairs.map(({ cert }) => cert).join('');

async function settled(ca: KeyPair, ...above: KeyPair[]) {
  const bench = new CertificateFixture();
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

describe('expiry', () => {
  const warningsOf = async (bench: CertificateFixture) => (await bench.pass()).findings.map(describeFinding);
  const endOf = ({ cert }: KeyPair) => timestamp(expiryOf(cert));

  async function settledLongAgo(ca: KeyPair, days: number) {
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() - days * DAY_MS });
    onTestFinished(() => void vi.useRealTimers());
    const bench = await settled(ca);
    vi.useRealTimers();
    return bench;
  }

  test('a CA that has expired is replaced in one roll, with no wait for any pod', async () => {
    const bench = await settledLongAgo(await authority('old', { days: [-99, -1] }), 50);
    await expect(bench.pass()).rejects.toThrow('has expired; put a new one there');
    bench.giveCa(other);
    await bench.pass();
    await bench.user();
    for (const name of [OPERATOR, 'app-tls']) {
      expect(await bench.handshake(bench.filesOf(name))).toBe('ok');
      expect(isSignedBy(bench.text(name, 'tls.crt'), other.cert)).toBe(true);
    }
    expect([await bench.settle(), bench.text(SERVER, 'ca.crt')]).toEqual([1, other.cert]);
  });

  test("brokers' certificate that has expired is replaced at once, and their sound CA dropped later", async () => {
    const old = await authority('old', { days: [-500, 500] });
    const bench = await settledLongAgo(old, 400);
    bench.giveCa(other);
    await bench.pass();
    expect(await bench.handshake(bench.filesOf(OPERATOR))).toBe('ok');
    expect(bench.text(SERVER, 'ca.crt')).toBe(bundleOf(old, other));
    expect([await bench.settle(), bench.text(SERVER, 'ca.crt')]).toEqual([2, other.cert]);
  });

  test("the user's CA is warned of once it, or its root, is due", async () => {
    const due = await authority('due', { days: [-70, 30] });
    const warning = `spec.listenersConfig.sslSecrets.tlsSecretName: the CA in Secret secure-ca is valid only until ${endOf(due)}; put a new one there`;
    expect(await warningsOf(await settled(other))).toEqual([]);
    expect(await warningsOf(await settled(due))).toEqual([warning]);
    expect(await warningsOf(await settled(await authority('young', { parent: due }), due))).toEqual([
      warning,
    ]);
  });

  test("the user's keystore is warned of once it, or its CA, is due", async () => {
    const bench = await settled(other);
    bench.cluster.spec.listenersConfig.externalListeners[0].serverSSLCertSecret = { name: 'stores' };
    const warningsWith = async (pair: KeyPair, ca: KeyPair) => {
      bench.put('stores', writeKeystores(pair, ca.cert));
      return warningsOf(bench);
    };
    const due = await authority('due', { parent: root, days: [-70, 30] });
    const order = { subject: { CN: 'broker' }, lifetimeMs: 90 * DAY_MS };
    const warning = `spec.listenersConfig.externalListeners[0].serverSSLCertSecret: the keystore in Secret stores is valid only until ${endOf(due)}; put a new one there`;
    expect(await warningsWith(await issue(root, order), root)).toEqual([]);
    expect(await warningsWith(due, root)).toEqual([warning]);
    expect(await warningsWith(await issue(due, order), due)).toEqual([warning]);
  });
});
