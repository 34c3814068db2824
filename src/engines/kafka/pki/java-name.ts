// A certificate's subject as Java's X500Principal prints it, which is not as OpenSSL does.
import { X509Certificate } from 'node:crypto';
import forge from 'node-forge';

const { asn1 } = forge;
type Node = forge.asn1.Asn1;

/** Any other attribute, an e-mail address among them, is written as its number and its bytes. */
const KEYWORDS: Record<string, string> = {
  '2.5.4.3': 'CN',
  '2.5.4.6': 'C',
  '2.5.4.7': 'L',
  '2.5.4.8': 'ST',
  '2.5.4.9': 'STREET',
  '2.5.4.10': 'O',
  '2.5.4.11': 'OU',
  '0.9.2342.19200300.100.1.1': 'UID',
  '0.9.2342.19200300.100.1.25': 'DC',
};

export const partsOf = (node: Node | undefined): Node[] => (node?.value ?? []) as Node[];
export const bytesOf = (node: Node): Buffer => Buffer.from(asn1.toDer(node).getBytes(), 'binary');

function escape(text: string): string {
  return text
    .replace(/[,=+<>#;"\\]/g, '\\$&')
    .replace(/^[ \r]+|(?<![ \r])[ \r]+$/g, (blank) => blank.replace(/./gs, '\\$&'));
}

function attributeOf(attribute: Node): string {
  const [type, value] = partsOf(attribute) as [Node, Node];
  const id = asn1.derToOid(forge.util.createBuffer(type.value as string));
  const keyword = KEYWORDS[id];
  if (!keyword) return `${id}=#${bytesOf(value).toString('hex')}`;
  return `${keyword}=${escape(Buffer.from(value.value as string, 'binary').toString())}`;
}

/** The principal that Kafka gives the holder of this certificate, whoever issued it. */
export function javaPrincipalOf(cert: string): string {
  const [signed] = partsOf(asn1.fromDer(new X509Certificate(cert).raw.toString('binary')));
  // After the optional version: serial number, algorithm, issuer, validity, subject.
  const subject = partsOf(signed).filter(({ tagClass }) => tagClass === asn1.Class.UNIVERSAL)[4];
  const names = partsOf(subject).map((name) => partsOf(name).map(attributeOf).join('+'));
  return `User:${names.reverse().join(',')}`;
}
