import { expect, test } from 'vitest';
import { authority } from '../../../../test/support/kafka-authorities.ts';
import { CertificateFixture } from '../../../../test/support/kafka-certificates.ts';
import { issue } from '../pki/certificates.ts';
import { DAY_MS, expiryOf } from '../pki/pem.ts';

test('a certificate that was issued for decades is replaced once, by one for a year', async () => {
  const [bench, ca] = [new CertificateFixture(), await authority('ca')];
  const spec = { expirationSeconds: 2e9 };
  bench.giveCa(ca);
  await bench.settle();
  await bench.user(spec);
  const { cert, key } = await issue(ca, { subject: { CN: 'app' }, lifetimeMs: 2e12 });
  bench.put('app-tls', { 'tls.crt': cert, 'tls.key': key });
  await bench.user(spec);
  const capped = bench.text('app-tls', 'tls.crt');
  expect(Math.round((expiryOf(capped) - Date.now()) / DAY_MS)).toBe(365);
  await bench.user(spec);
  expect([bench.text('app-tls', 'tls.crt'), await bench.roll()]).toEqual([capped, false]);
});
