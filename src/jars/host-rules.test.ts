// Pure checks only: nothing here opens a socket.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { addressRefusal, endpointOf, hostRefusal, parseHostRules } from './host-rules.ts';

const judgeUrl = (rules: string, url: string) => hostRefusal(parseHostRules(rules), endpointOf(new URL(url)));
const judgeAnswer = (rules: string, address: string) =>
  addressRefusal(parseHostRules(rules), { host: 'jars.example', port: 443 }, address);

test('a setting is split, trimmed and put in lower case', () => {
  expect(parseHostRules('')).toEqual([]);
  expect(parseHostRules(' A.example:80, *.b ,,[fd00::/8]:443')).toEqual([
    'a.example:80',
    '*.b',
    '[fd00::/8]:443',
  ]);
});

test.each([
  '*',
  'a*.b',
  'https://a',
  'a/b',
  'a:0',
  'a:65536',
  '10.0.0.0/33',
  '::/129',
  '10.0.0',
  'a b',
  '[a]',
])('a setting may not hold %j', (entry) =>
  expect(() => parseHostRules(`good.example,${entry}`)).toThrow(`(${JSON.stringify(entry)} is none`),
);

test.each([
  ['', 'https://any.example', undefined],
  ['a.example', 'http://A.example.:81', undefined],
  ['a.example', 'https://b.a.example', 'unlisted'],
  ['*.a.example', 'https://c.b.a.example', undefined],
  ['*.a.example', 'https://a.example', 'unlisted'],
  ['*.a.example', 'https://nota.example', 'unlisted'],
  ['a.example:443', 'https://a.example', undefined],
  ['a.example:443', 'http://a.example', 'unlisted'],
  ['10.0.0.0/8:81', 'http://10.1.2.3:81', undefined],
  ['10.0.0.0/8:81', 'http://10.1.2.3', 'unlisted'],
  ['10.0.0.0/8', 'http://[::ffff:10.1.2.3]', undefined],
  ['[fd01::1]:81', 'http://[fd01:0::1]:81', undefined],
  ['fd01::/16', 'http://[fd02::1]', 'unlisted'],
])('with the rules %j, %s is %s', (rules, url, refusal) => expect(judgeUrl(rules, url)).toBe(refusal));

test.each([
  ['10.0.0.0/8', '10.0.0.1', undefined],
  ['10.0.0.0/8', '192.0.2.1', 'unlisted'],
  ['', '169.253.255.255', undefined],
  ['', '169.255.0.0', undefined],
  ['', 'fe80::1%eth0', 'restricted'],
  ['', 'febf::1', 'restricted'],
  ['', 'fd00:ec2::254', 'restricted'],
  ['', '168.63.129.16', 'restricted'],
  ['jars.example', '169.254.1.1', 'restricted'],
  ['0.0.0.0/0,::/0', '169.254.1.1', 'restricted'],
  ['100.64.0.0/10', '100.100.100.200', 'restricted'],
  ['169.254.1.1', '169.254.1.1', undefined],
  ['169.254.1.1', '169.254.1.2', 'restricted'],
  ['169.254.1.1:80', '169.254.1.1', 'restricted'],
  ['169.254.0.0/16', '::ffff:169.254.1.1', undefined],
  ['fe80::/10', 'fe80::1', undefined],
])('with the rules %j, a name that resolves to %s is %s', (rules, address, refusal) =>
  expect(judgeAnswer(rules, address)).toBe(refusal),
);

test('a link-local address is refused however a URL spells it', () => {
  fc.assert(
    fc.property(fc.nat(255), fc.nat(255), (c, d) => {
      const dotted = `169.254.${c}.${d}`;
      const number = 0xa9fe0000 + c * 256 + d;
      const ipv4 = [dotted, `${dotted}.`, number, `0x${number.toString(16)}`, `0251.0376.${c * 256 + d}`];
      const ipv6 = ['::ffff:', '::', '::ffff:0:', '64:ff9b::'].map((start) => `[${start}${dotted}]`);
      for (const host of [...ipv4, ...ipv6, `[2002:a9fe:${(c * 256 + d).toString(16)}::1]`]) {
        expect(judgeUrl('', `http://${host}/`)).toBe('restricted');
      }
    }),
    { seed: 1 },
  );
});
