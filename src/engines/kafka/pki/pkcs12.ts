// Writes PKCS #12 (RFC 7292). The library's writer parses each certificate and key, and knows only RSA.
import { createHash, createHmac, createPrivateKey, randomBytes, X509Certificate } from 'node:crypto';
import forge from 'node-forge';
import { bytesOf } from './java-name.ts';
import { splitBundle, type KeyPair } from './pem.ts';

const { asn1, pki, pkcs12 } = forge;
const { Type } = asn1;
type Node = forge.asn1.Asn1;

const OIDS = {
  data: '1.2.840.113549.1.7.1',
  shroudedKeyBag: '1.2.840.113549.1.12.10.1.2',
  certBag: '1.2.840.113549.1.12.10.1.3',
  x509Certificate: '1.2.840.113549.1.9.22.1',
  friendlyName: '1.2.840.113549.1.9.20',
  localKeyId: '1.2.840.113549.1.9.21',
  sha1: '1.3.14.3.2.26',
  /** Java trusts a certificate only if it has this attribute. */
  trustedKeyUsage: '2.16.840.1.113894.746875.1.1',
  anyUsage: '2.5.29.37.0',
};
const VERSION = 3;
const ITERATIONS = 2048;
/** What the key derivation is told that the key is for. */
const MAC_PURPOSE = 3;
const SHA1_BYTES = 20;

const universal = (type: forge.asn1.Type, value: string | Node[]): Node =>
  asn1.create(asn1.Class.UNIVERSAL, type, Array.isArray(value), value);
const sequence = (...parts: Node[]): Node => universal(Type.SEQUENCE, parts);
const oid = (id: string): Node => universal(Type.OID, asn1.oidToDer(id).getBytes());
const integer = (value: number): Node => universal(Type.INTEGER, asn1.integerToDer(value).getBytes());
const octets = (bytes: Buffer): Node => universal(Type.OCTETSTRING, bytes.toString('binary'));
const attribute = (id: string, value: Node): Node => sequence(oid(id), universal(Type.SET, [value]));

/** A value under the name of its type, as bags and their containers all are. */
function typed(id: string, value: Node, attributes: Node[] = []): Node {
  const explicit = asn1.create(asn1.Class.CONTEXT_SPECIFIC, 0, true, [value]);
  return sequence(oid(id), explicit, ...(attributes.length > 0 ? [universal(Type.SET, attributes)] : []));
}

const certificateBag = (cert: string, attributes: Node[]): Node =>
  typed(OIDS.certBag, typed(OIDS.x509Certificate, octets(new X509Certificate(cert).raw)), attributes);

function macOf(contents: Buffer, password: string): Node {
  const salt = randomBytes(8);
  const saltBuffer = forge.util.createBuffer(salt.toString('binary'));
  const key = pkcs12.generateKey(password, saltBuffer, MAC_PURPOSE, ITERATIONS, SHA1_BYTES);
  const mac = createHmac('sha1', Buffer.from(key.getBytes(), 'binary')).update(contents).digest();
  const algorithm = sequence(oid(OIDS.sha1), universal(Type.NULL, ''));
  return sequence(sequence(algorithm, octets(mac)), octets(salt), integer(ITERATIONS));
}

function fileOf(safes: Node[][], password?: string): Buffer {
  const contents = bytesOf(
    sequence(...safes.map((bags) => typed(OIDS.data, octets(bytesOf(sequence(...bags)))))),
  );
  const mac = password === undefined ? [] : [macOf(contents, password)];
  return bytesOf(sequence(integer(VERSION), typed(OIDS.data, octets(contents)), ...mac));
}

export function keystoreOf({ cert, key }: KeyPair, password: string): Buffer {
  // These tie the key to its certificate.
  const marks = [
    attribute(OIDS.localKeyId, octets(createHash('sha1').update(new X509Certificate(cert).raw).digest())),
    attribute(OIDS.friendlyName, universal(Type.BMPSTRING, 'certificate')),
  ];
  const plain = createPrivateKey(key).export({ type: 'pkcs8', format: 'der' });
  const shrouded = pki.encryptPrivateKeyInfo(asn1.fromDer(plain.toString('binary')), password, {
    algorithm: '3des',
    count: ITERATIONS,
  });
  const certificates = splitBundle(cert).map((each, i) => certificateBag(each, i === 0 ? marks : []));
  return fileOf([certificates, [typed(OIDS.shroudedKeyBag, shrouded, marks)]], password);
}

/** A truststore holds no secret, so it has no MAC, and any password opens it. */
export function truststoreOf(bundle: string): Buffer {
  const trusted = attribute(OIDS.trustedKeyUsage, oid(OIDS.anyUsage));
  return fileOf([splitBundle(bundle).map((cert) => certificateBag(cert, [trusted]))]);
}
