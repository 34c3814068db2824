// Questions about certificates and keys in PEM, answered with Node's own crypto.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { textIn, type Secret } from '../../../kube/objects.ts';

export const DAY_MS = 86_400_000;
export const CURVES: Record<string, string> = { prime256v1: 'P-256', secp384r1: 'P-384', secp521r1: 'P-521' };

export interface KeyPair {
  cert: string;
  key: string;
}

/** Each certificate of a bundle, in one spelling. */
export function splitBundle(pem: string): string[] {
  const blocks = pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  return blocks.map((block) => new X509Certificate(block).toString());
}

/** Undefined unless the Secret holds a certificate and the key that goes with it. */
export function pairIn(
  secret: Secret | undefined,
  certKey = 'tls.crt',
  keyKey = 'tls.key',
): KeyPair | undefined {
  const pair = { cert: textIn(secret, certKey), key: textIn(secret, keyKey) };
  try {
    return new X509Certificate(pair.cert).checkPrivateKey(createPrivateKey(pair.key)) ? pair : undefined;
  } catch {
    return undefined;
  }
}

export function canSign(key: string): boolean {
  const { asymmetricKeyType, asymmetricKeyDetails } = createPrivateKey(key);
  return asymmetricKeyType === 'rsa' || (asymmetricKeyDetails?.namedCurve ?? '') in CURVES;
}

export function isSignedBy(cert: string, ca: string): boolean {
  const [leaf, issuer] = [new X509Certificate(cert), new X509Certificate(ca)];
  return leaf.issuer === issuer.subject && leaf.verify(issuer.publicKey);
}

export const expiryOf = (cert: string): number => Date.parse(new X509Certificate(cert).validTo);

export const hasExpired = (cert: string, now: number): boolean => expiryOf(cert) < now;

/** A certificate is due for renewal two thirds of the way through its life. */
export function isDue(cert: string, now: number): boolean {
  const start = Date.parse(new X509Certificate(cert).validFrom);
  return now >= start + ((expiryOf(cert) - start) * 2) / 3;
}

export function namesHost(cert: string, host: string): boolean {
  const parsed = new X509Certificate(cert);
  return isIP(host)
    ? parsed.checkIP(host) !== undefined
    : (parsed.subjectAltName ?? '').split(', ').includes(`DNS:${host}`);
}

/** Kafka's principal for a certificate that we issued. For others Java may spell it otherwise, but revisions hash this. */
export function principalOf(cert: string): string {
  return `User:${new X509Certificate(cert).subject.split('\n').reverse().join(',')}`;
}
