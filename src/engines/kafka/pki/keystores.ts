// Java's keystores. The libraries are large, so this file is loaded only where there is one.
import { createPrivateKey, randomBytes, X509Certificate } from 'node:crypto';
import { toPem } from 'jks-js';
import { textIn, type Secret } from '../../../kube/objects.ts';
import { formatCount } from '../../../manifests/limits.ts';
import { digest } from '../../../schema/json.ts';
import { bytesOf, javaPrincipalOf, partsOf } from './java-name.ts';
import { splitBundle, type KeyPair } from './pem.ts';
import { keystoreOf, truststoreOf } from './pkcs12.ts';
import forge from 'node-forge';

const { asn1, pki, pkcs12 } = forge;
const JKS_MAGIC = 0xfeedfeed;
const MOST_REMEMBERED = 64;
/** Java's default is 10,000 for each of three parts. */
const MAX_ITERATIONS = 2_000_000;

type Contents = KeyPair & { ca: string; principal: string };

class CostlyKeystore extends Error {}

/** Opening a keystore is slow enough to hold up other passes. A failure is cached too, as what the Secret needs. */
const remembered = new Map<string, Contents | string>();

/** How often a key is to be hashed: a number that follows a salt. Parts of the file lie inside octet strings. */
function iterationsIn(node: forge.asn1.Asn1): number {
  if (node.type === asn1.Type.OCTETSTRING && typeof node.value === 'string') {
    try {
      return iterationsIn(asn1.fromDer(node.value));
    } catch {
      return 0;
    }
  }
  if (!node.constructed) return 0;
  return partsOf(node).reduce((sum, part, i, parts) => {
    const isCount = part.type === asn1.Type.INTEGER && parts[i - 1]?.type === asn1.Type.OCTETSTRING;
    return (
      sum + (isCount ? Number.parseInt(forge.util.bytesToHex(part.value as string), 16) : iterationsIn(part))
    );
  }, 0);
}

/** Since Java 9, keytool writes PKCS #12 whatever the file is called. */
function entriesIn(store: Buffer, password: string): { certs: string[]; key?: string } {
  if (store.readUInt32BE() === JKS_MAGIC) {
    const entries = Object.values(toPem(store, password));
    return {
      certs: entries.flatMap(({ cert, ca }) => splitBundle(cert ?? ca ?? '')),
      key: entries.find(({ key }) => key)?.key,
    };
  }
  const file = asn1.fromDer(store.toString('binary'));
  if (iterationsIn(file) > MAX_ITERATIONS) throw new CostlyKeystore();
  const { safeContents } = pkcs12.pkcs12FromAsn1(file, password);
  const bags = safeContents.flatMap(({ safeBags }) => safeBags);
  const certs = bags
    .filter(({ type }) => type === pki.oids.certBag)
    .map((bag) => (bag.cert ? pki.certificateToAsn1(bag.cert) : bag.asn1));
  const bag = bags.find(({ type }) => type === pki.oids.pkcs8ShroudedKeyBag);
  const key = bag?.key ? pki.wrapRsaPrivateKey(pki.privateKeyToAsn1(bag.key)) : bag?.asn1;
  return {
    certs: certs.map((cert) => new X509Certificate(bytesOf(cert)).toString()),
    key: key && pki.privateKeyInfoToPem(key),
  };
}

/** Kafka trims the password, so a broker is not troubled by the line break that `echo` leaves. */
const passwordIn = (secret: Secret): string => textIn(secret, 'password').trim();

function open(secret: Secret): Contents {
  const read = (file: string): ReturnType<typeof entriesIn> =>
    entriesIn(Buffer.from(secret.data?.[file] ?? '', 'base64'), passwordIn(secret));
  const { certs, key = '' } = read('keystore.jks');
  const leaf = certs.find((cert) => new X509Certificate(cert).checkPrivateKey(createPrivateKey(key)));
  if (!leaf) throw new Error('no certificate goes with the key');
  return {
    cert: [...new Set([leaf, ...certs])].join(''),
    key,
    ca: read('truststore.jks').certs.join(''),
    principal: javaPrincipalOf(leaf),
  };
}

function attempt(secret: Secret): Contents | string {
  try {
    return open(secret);
  } catch (error) {
    return error instanceof CostlyKeystore
      ? `keystores that take at most ${formatCount(MAX_ITERATIONS)} iterations to open`
      : 'keystore.jks with a key, truststore.jks, and the password that opens both';
  }
}

export function readKeystores(secret: Secret): Contents {
  const key = digest(secret.data ?? {}, 32);
  const contents = remembered.get(key) ?? attempt(secret);
  // The least recently used entry is evicted first.
  remembered.delete(key);
  remembered.set(key, contents);
  for (const old of [...remembered.keys()].slice(0, -MOST_REMEMBERED)) remembered.delete(old);
  if (typeof contents === 'string') throw new Error(`Secret ${secret.metadata.name} needs ${contents}`);
  return contents;
}

/** Writes both stores in PKCS #12, which Java also opens under the type JKS. */
export function writeKeystores(
  pair: KeyPair,
  bundle: string,
  password = randomBytes(18).toString('hex'),
): Record<string, string | Buffer> {
  return { 'keystore.jks': keystoreOf(pair, password), 'truststore.jks': truststoreOf(bundle), password };
}
