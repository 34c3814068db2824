// What users are told of the certificates that only they can renew.
import { timestamp } from '../../../schema/conditions.ts';
import type { FieldPath, Finding } from '../../../schema/finding.ts';
import { warning } from '../../../schema/spec-findings.ts';
import type { ClusterSpec } from '../model/cluster.ts';
import { usesTls } from '../model/listeners.ts';
import { ANNOTATIONS } from '../model/names.ts';
import { issuersOf, type CertificateChain } from '../pki/chain.ts';
import { expiryOf, isDue, splitBundle } from '../pki/pem.ts';

/** OpenSSL's words for an expired certificate, and for one whose CA has left the operator's trust. */
const UNVERIFIED =
  /certificate (has expired|signature failure)|unable to (get|verify) [\w ]+certificate|self-signed certificate/;

/** It gives a date and not the time left, so that status keeps still. */
function warningsOn({ cert, issuers }: CertificateChain, path: FieldPath, what: string): Finding[] {
  const [first = cert] = [cert, ...issuers].sort((a, b) => expiryOf(a) - expiryOf(b));
  return isDue(first, Date.now())
    ? [warning(path, `${what} is valid only until ${timestamp(expiryOf(first))}; put a new one there`)]
    : [];
}

export function authorityWarnings(
  { listenersConfig: { sslSecrets } }: ClusterSpec,
  ca: CertificateChain,
): Finding[] {
  if (sslSecrets?.create) return [];
  const path = ['listenersConfig', 'sslSecrets', 'tlsSecretName'];
  return warningsOn(ca, path, `the CA in Secret ${sslSecrets?.tlsSecretName}`);
}

/** The first field that names this Secret. */
function fieldOf({ listenersConfig }: ClusterSpec, name: string): FieldPath {
  for (const group of ['internalListeners', 'externalListeners'] as const) {
    const index = (listenersConfig[group] ?? []).findIndex(
      (listener) => usesTls(listener) && listener.serverSSLCertSecret?.name === name,
    );
    if (index >= 0) return ['listenersConfig', group, index, 'serverSSLCertSecret'];
  }
  return ['clientSSLCertSecret'];
}

export function keystoreWarnings(
  spec: ClusterSpec,
  name: string,
  stores: { cert: string; ca: string },
): Finding[] {
  const [cert = '', ...others] = splitBundle(stores.cert + stores.ca);
  const issuers = issuersOf(cert, others);
  return warningsOn({ cert, issuers }, fieldOf(spec, name), `the keystore in Secret ${name}`);
}

/** For a roll that waits on brokers whom the operator cannot verify. One restarted alone could not join the rest. */
export function expiredCertificateAdvice(adminError: string | undefined): string {
  return UNVERIFIED.test(adminError ?? '')
    ? `. If the brokers' certificate or its CA has expired, restart all the cluster's pods together: annotate them ${ANNOTATIONS.forceRestart}=true`
    : '';
}
