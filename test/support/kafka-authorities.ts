// CAs of the sorts that users bring, and Spillway never makes.
import 'reflect-metadata';
import * as x509 from '@peculiar/x509';
import { createPrivateKey, KeyObject, webcrypto } from 'node:crypto';
import { DAY_MS, type KeyPair } from '../../src/engines/kafka/pki/pem.ts';

const { subtle } = webcrypto;
const EC = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };

/** A CA with an EC key, which is a root unless it has a parent. `days` are its start and its end, counted from now. */
export async function authority(
  name: string,
  { parent, days = [-1, 900] }: { parent?: KeyPair; days?: [number, number] } = {},
): Promise<KeyPair> {
  const { publicKey, privateKey } = await subtle.generateKey(EC, true, ['sign', 'verify']);
  const key = KeyObject.from(privateKey).export({ type: 'pkcs8', format: 'pem' }).toString();
  const signer = createPrivateKey(parent?.key ?? key).export({ type: 'pkcs8', format: 'der' });
  const [notBefore, notAfter] = days.map((count) => new Date(Date.now() + count * DAY_MS));
  const certificate = await x509.X509CertificateGenerator.create({
    subject: `CN=${name}`,
    issuer: parent ? new x509.X509Certificate(parent.cert).subjectName : `CN=${name}`,
    notBefore,
    notAfter,
    publicKey,
    signingKey: await subtle.importKey('pkcs8', signer, EC, false, ['sign']),
    signingAlgorithm: EC,
    extensions: [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(publicKey),
    ],
  });
  return { cert: `${certificate.toString('pem')}\n`, key };
}
