import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { authority } from '../../../../test/support/kafka-authorities.ts';
import { javaKeystores } from '../../../../test/support/kafka-keystores.ts';
import { secretData, type Secret } from '../../../kube/objects.ts';
import { issue, issueCa } from './certificates.ts';
import { readKeystores, writeKeystores } from './keystores.ts';
import { DAY_MS, pairIn, splitBundle } from './pem.ts';

const secretOf = (data: Record<string, string | Buffer>) =>
  ({ metadata: { name: 'stores' }, data: secretData(data) }) as Secret;

const rsa = await issueCa({ subject: { CN: 'rsa' }, lifetimeMs: DAY_MS });
const ec = await authority('ec');
const order = { subject: { CN: 'app' }, lifetimeMs: DAY_MS };
const chained = await authority('chained', { parent: ec });

test.each([
  ['an RSA CA signed', await issue(rsa, order)],
  ['an EC CA signed', await issue(ec, order)],
  ['has an EC key and a chain', { ...chained, cert: chained.cert + ec.cert }],
])("Java's keytool opens the keystores of a certificate that %s", async (_, pair) => {
  const scratch = await mkdtemp(join(tmpdir(), 'spillway-stores-'));
  onTestFinished(() => rm(scratch, { recursive: true }));
  const bundle = rsa.cert + ec.cert;
  for (const stores of [
    writeKeystores(pair, bundle, 'password'),
    await javaKeystores(pair, bundle, 'password', scratch),
  ]) {
    const { cert, key, ca } = readKeystores(secretOf(stores));
    expect([cert, splitBundle(ca).sort()]).toEqual([pair.cert, [rsa.cert, ec.cert].sort()]);
    expect(pairIn(secretOf({ 'tls.crt': cert, 'tls.key': key }))).toBeDefined();
  }
});
