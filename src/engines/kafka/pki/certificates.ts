// Issues certificates. The library is large, so this file is loaded only when one is due.
import 'reflect-metadata';
import * as x509 from '@peculiar/x509';
import { createPrivateKey, KeyObject, randomBytes, webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import { CURVES, type KeyPair } from './pem.ts';

const RSA = {
  name: 'RSASSA-PKCS1-v1_5',
  hash: 'SHA-256',
  modulusLength: 2048,
  publicExponent: Uint8Array.of(1, 0, 1),
};
/** A certificate starts this much early, so that a clock which is a little behind accepts it. */
const BACKDATING_MS = 5 * 60_000;
const { subtle } = webcrypto;

interface CertificateRequest {
  /** From the most general part to the most specific. */
  subject: Record<string, string>;
  lifetimeMs: number;
  hosts?: string[];
  uri?: string;
  /** The certificate names hosts, but no client accepts it from a server. */
  isClientOnly?: boolean;
}

function termsOf(lifetimeMs: number): { serialNumber: string; notBefore: Date; notAfter: Date } {
  const now = Date.now();
  return {
    serialNumber: `01${randomBytes(15).toString('hex')}`,
    notBefore: new Date(now - BACKDATING_MS),
    notAfter: new Date(now + lifetimeMs),
  };
}

const nameOf = (subject: CertificateRequest['subject']): x509.Name =>
  new x509.Name(Object.entries(subject).map(([type, value]) => ({ [type]: [{ utf8String: value }] })));

const toPem = (key: webcrypto.CryptoKey): string =>
  KeyObject.from(key).export({ type: 'pkcs8', format: 'pem' }).toString();

async function signerOf(
  pem: string,
): Promise<{ signingKey: webcrypto.CryptoKey; signingAlgorithm: { name: string; hash: string } }> {
  const key = createPrivateKey(pem);
  const namedCurve = CURVES[key.asymmetricKeyDetails?.namedCurve ?? ''];
  const signingAlgorithm = namedCurve ? { name: 'ECDSA', hash: 'SHA-256', namedCurve } : RSA;
  const der = key.export({ type: 'pkcs8', format: 'der' });
  return {
    signingKey: await subtle.importKey('pkcs8', der, signingAlgorithm, false, ['sign']),
    signingAlgorithm,
  };
}

/** A renewed CA keeps the earlier one's name and key, so that whoever trusts either trusts the same certificates. */
export async function issueCa(
  { subject, lifetimeMs }: CertificateRequest,
  earlier?: KeyPair,
): Promise<KeyPair> {
  const old = earlier && new x509.X509Certificate(earlier.cert);
  const fresh = old ? undefined : await subtle.generateKey(RSA, true, ['sign', 'verify']);
  const key = fresh ? toPem(fresh.privateKey) : (earlier?.key ?? '');
  const publicKey = old?.publicKey ?? (fresh?.publicKey as webcrypto.CryptoKey);
  const name = old?.subjectName ?? nameOf(subject);
  const certificate = await x509.X509CertificateGenerator.create({
    ...termsOf(lifetimeMs),
    ...(await signerOf(key)),
    subject: name,
    issuer: name,
    publicKey,
    extensions: [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign, true),
      old?.getExtension(x509.SubjectKeyIdentifierExtension) ??
        (await x509.SubjectKeyIdentifierExtension.create(publicKey)),
    ],
  });
  return { cert: `${certificate.toString('pem')}\n`, key };
}

/** Only a certificate with host names may serve. */
export async function issue(
  ca: KeyPair,
  { subject, lifetimeMs, hosts = [], uri, isClientOnly }: CertificateRequest,
): Promise<KeyPair> {
  const issuer = new x509.X509Certificate(ca.cert);
  const issuerKeyId = issuer.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId;
  const { publicKey, privateKey } = await subtle.generateKey(RSA, true, ['sign', 'verify']);
  const names: x509.JsonGeneralNames = hosts.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value }));
  if (uri) names.push({ type: 'url', value: uri });
  const { clientAuth, serverAuth } = x509.ExtendedKeyUsage;
  const certificate = await x509.X509CertificateGenerator.create({
    ...termsOf(lifetimeMs),
    ...(await signerOf(ca.key)),
    subject: nameOf(subject),
    issuer: issuer.subjectName,
    publicKey,
    extensions: [
      new x509.BasicConstraintsExtension(false, undefined, true),
      new x509.KeyUsagesExtension(
        x509.KeyUsageFlags.digitalSignature | x509.KeyUsageFlags.keyEncipherment,
        true,
      ),
      new x509.ExtendedKeyUsageExtension(
        hosts.length > 0 && !isClientOnly ? [clientAuth, serverAuth] : [clientAuth],
      ),
      ...(names.length > 0 ? [new x509.SubjectAlternativeNameExtension(names)] : []),
      ...(issuerKeyId ? [new x509.AuthorityKeyIdentifierExtension(issuerKeyId)] : []),
    ],
  });
  return { cert: `${certificate.toString('pem')}\n`, key: toPem(privateKey) };
}
