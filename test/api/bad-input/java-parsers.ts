import { generateKeyPairSync } from 'node:crypto';
import fc from 'fast-check';
import forge from 'node-forge';
import { expect, test } from 'vitest';
import { formatProperties, scanProperties } from '../../../src/schema/java-properties.ts';
import { parseFlinkDuration } from '../../../src/engines/flink/model/properties.ts';
import { configFiles, fitsFlatFile } from '../../../src/engines/flink/render/config-files.ts';
import { findLogin } from '../../../src/engines/kafka/model/sasl.ts';
import { javaPrincipalOf } from '../../../src/engines/kafka/pki/java-name.ts';
import { mibOf } from '../../../src/engines/spark/model/conf.ts';
import { asMap, askJava, type JavaParser } from '../../support/java-oracle.ts';
import { samples, textsOf } from '../../support/samples.ts';

async function answersTo(parser: JavaParser, texts: string[], flink?: string) {
  const answers = await askJava(
    texts.map((text) => [parser, text]),
    flink,
  );
  return texts.map((text, i) => ({ text, answer: answers[i], i }));
}

const anyText = fc.oneof(
  fc.string({ unit: 'binary' }),
  textsOf([...Array.from(' \t\n\r\\"\'#!:=-*&[]{},~.017eux'), 'null', 'true', '${HOME}', '😀', 'é']),
);

/** The older file cannot quote, and Java trims control characters as well as spaces. */
const isTrimmed = (text: string) => text.charCodeAt(0) > 32 && text.charCodeAt(text.length - 1) > 32;

export function javaParsers() {
  test('properties', async () => {
    const texts = samples(
      textsOf([...Array.from('ab=: \t\f\n\n\r\\\\#!unté'), '\r\n', '0041', '😀'], 16),
      5000,
    );
    // Java makes an entry with no key of a last line that is a lone backslash.
    const usual = texts.filter((text) => !/(^|[\r\n])[ \t\f]*\\[\r\n]?$/.test(text));
    for (const { text, answer } of await answersTo('properties', usual)) {
      const read = scanProperties(text);
      const ours = read.some(({ hasBrokenEscape }) => hasBrokenEscape)
        ? undefined
        : Object.fromEntries(read.map(({ key, value }) => [key, value]));
      expect(ours, JSON.stringify(text)).toEqual(asMap(answer));
    }
  });

  test('properties that we write', async () => {
    const maps = samples(fc.dictionary(anyText, anyText), 500);
    for (const { answer, i } of await answersTo('properties', maps.map(formatProperties)))
      expect(asMap(answer)).toEqual(maps[i]);
  });

  test.for([
    ['config.yaml', '1.20.0', 20],
    ['config.yaml', '2.1.0', 20],
    ['flink-conf.yaml', '1.20.0', 18],
  ] as const)('%s that we write, in Flink %s', async ([file, flink, minor]) => {
    // The parser reads 1,024 characters at a time, and a pair of surrogates may lie across that edge.
    const long = [0, 1].map((shift) => 'a'.repeat(shift) + '😀'.repeat(2000));
    const values = [...samples(anyText, 1000), ...long].filter(
      (value) => file === 'config.yaml' || (fitsFlatFile(value) && isTrimmed(value)),
    );
    const texts = values.map((a) => configFiles({ a, z: '1' }, { major: 1, minor, source: 'stated' })[file]!);
    for (const { answer, i } of await answersTo(file, texts, flink))
      expect(asMap(answer), JSON.stringify(values[i]).slice(0, 80)).toEqual({ a: values[i], z: '1' });
  });

  test("Flink's durations", async () => {
    const units =
      'ns nano µs micros ms milli milliseconds s sec secs seconds m min mins minute h hours d days w'.split(
        ' ',
      );
    const plain = fc.tuple(
      textsOf(Array.from('0019 .-'), 4),
      fc.mixedCase(fc.constantFrom('', ...units.filter((unit) => unit !== 'µs'))),
    );
    const iso = fc.stringMatching(/^P(\dD)?(T(\dH)?(\d\d?M)?(\d(\.\d)?S)?)?$/);
    const texts = [
      ...samples(
        fc.oneof(
          plain.map((parts) => parts.join('')),
          iso,
        ),
        2000,
      ),
      '5µs',
    ];
    for (const { text, answer } of await answersTo('flink-duration', texts, '2.1.0'))
      expect(parseFlinkDuration(text), text).toEqual(answer && expect.closeTo(Number(answer[0]), 5));
  });

  test("Spark's sizes", async () => {
    const texts = samples(
      fc.tuple(
        textsOf([...Array.from('0011999.-'), '1024', '999999'], 4),
        textsOf(Array.from('bkmgtpKMGiB '), 2),
      ),
      3000,
    )
      .map((parts) => parts.join('').trim())
      .filter((text) => !/\d{16}/.test(text));
    // This Spark is older than 4.2, which reads Gi as g.
    const asBefore = texts.map((text) => text.replace(/(?<=\d[kmgtp])i/i, ''));
    for (const [i, { answer }] of (await answersTo('spark-size', asBefore)).entries())
      expect(mibOf(texts[i]), texts[i]).toBe(answer && Number(answer[0]));
  });

  test("the login in Kafka's JAAS settings", async () => {
    const content = textsOf(
      [...Array.from('ab1 =;/*é'), '\\\\', '\\"', "\\'", '\\n', '\\101', '\\q', ' username=x', '//'],
      5,
    );
    const value = fc.oneof(
      content.map((text) => `"${text}"`),
      content.map((text) => `'${text}'`),
      fc.stringMatching(/^[a-z][\w$.-]{0,5}$/),
    );
    const gap = fc.constantFrom(' ', '\n  ', '\t', ' /* password="old" */ ', ' // username=old\n');
    const option = (name: string) =>
      fc.tuple(gap, fc.constant(name), fc.constantFrom('=', ' = '), value).map((parts) => parts.join(''));
    const options = fc
      .shuffledSubarray(['username', 'password', 'user_password', 'user_a'], { minLength: 3 })
      .chain((names) => fc.tuple(...names.map(option)));
    const texts = samples(options, 1000).map((each) => `org.example.Module required${each.join('')};`);
    for (const { text, answer } of await answersTo('jaas', texts)) {
      const { username, password } = asMap(answer)!;
      expect(findLogin({ 'listener.name.a.plain.sasl.jaas.config': text }, 'a'), text).toEqual(
        username && password ? { mechanism: 'PLAIN', username, password } : undefined,
      );
    }
  });

  test("a certificate's principal", async () => {
    const { pki, asn1, md } = forge;
    const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 1024 });
    const key = pki.privateKeyFromPem(privateKey.export({ type: 'pkcs1', format: 'pem' }).toString());
    const attribute = fc.record({
      type: fc.constantFrom(
        ...[3, 5, 6, 7, 8, 9, 10, 11, 12].map((n) => `2.5.4.${n}`),
        pki.oids.emailAddress,
      ),
      value: textsOf(Array.from('aB1 ,=+<>#;"\\@.é日'), 6).filter(Boolean),
      valueTagClass: fc.constant(asn1.Type.UTF8 as number),
    });
    const certificates = samples(fc.array(attribute, { minLength: 1, maxLength: 4 }), 200).map((subject) => {
      const certificate = pki.createCertificate();
      certificate.publicKey = pki.setRsaPublicKey(key.n, key.e);
      certificate.setSubject(subject);
      certificate.setIssuer([{ shortName: 'CN', value: 'ca' }]);
      certificate.sign(key, md.sha256.create());
      return pki.certificateToPem(certificate);
    });
    for (const { text, answer } of await answersTo('principal', certificates))
      expect(javaPrincipalOf(text)).toBe(`User:${answer![0]}`);
  });
}
