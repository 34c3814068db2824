// Warnings of certificates that only the user can renew, and advice for when the brokers' have expired.
import { timestamp } from '../../../schema/conditions.ts';
import { warningAt, type FieldPath, type Finding } from '../../../schema/finding.ts';
import type { KafkaClusterModel } from '../model/cluster.ts';
import type { Keystore } from '../model/listeners.ts';
import { ANNOTATIONS } from '../model/names.ts';
import { issuersOf, type CertificateChain } from '../pki/chain.ts';
import { expiryOf, isDue, splitBundle } from '../pki/pem.ts';

/** OpenSSL's words for an expired certificate, and for one whose CA has left the operator's trust. */
const UNVERIFIED =
  /certificate (has expired|signature failure)|unable to (get|verify) [\w ]+certificate|self-signed certificate/;

/** The warning gives a date and not the time left, so that status does not change at every pass. */
function warningsOn({ cert, issuers }: CertificateChain, path: FieldPath, what: string): Finding[] {
  const [first = cert] = [cert, ...issuers].sort((a, b) => expiryOf(a) - expiryOf(b));
  return isDue(first, Date.now())
    ? [warningAt(path, `${what} is valid only until ${timestamp(expiryOf(first))}; put a new one there`)]
    : [];
}

export function authorityWarnings({ authority, fields }: KafkaClusterModel, ca: CertificateChain): Finding[] {
  return authority?.isManaged
    ? []
    : warningsOn(ca, fields.authoritySecret, `the CA in Secret ${authority?.secret}`);
}

export function keystoreWarnings(
  { secret, field }: Keystore,
  stores: { cert: string; ca: string },
): Finding[] {
  const [cert = '', ...others] = splitBundle(stores.cert + stores.ca);
  const issuers = issuersOf(cert, others);
  return warningsOn({ cert, issuers }, field, `the keystore in Secret ${secret}`);
}

/** For a roll that waits on brokers that the operator cannot verify. A broker restarted alone could not join the rest. */
export function expiredCertificateAdvice(adminError: string | undefined): string {
  return UNVERIFIED.test(adminError ?? '')
    ? `. If the brokers' certificate or its CA has expired, restart all the cluster's pods together: annotate them ${ANNOTATIONS.forceRestart}=true`
    : '';
}
