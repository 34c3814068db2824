import fc from 'fast-check';
import { expect, test } from 'vitest';
import { loginFor } from './docker-config.ts';
import { parseReference } from './reference.ts';

const base64 = (text: string) => Buffer.from(text).toString('base64');
const find = (config: unknown, reference = 'a.example/team/job') =>
  loginFor(JSON.stringify(config), parseReference(reference)!);
const entry = (password: string) => ({ username: 'u', password });

test.each([
  ['a.example', 'a.example/team/job', true],
  ['https://A.example:443/v2/', 'a.example/team/job', true],
  ['http://a.example:5000', 'a.example:5000/job', true],
  ['a.example/team', 'a.example/team/job', true],
  ['*.example', 'a.example/job', true],
  ['https://index.docker.io/v1/', 'team/job', true],
  ['docker.io', 'job', true],
  ['a.example', 'a.example:5000/job', false],
  ['a.example.*', 'a.example:5000/job', false],
  ['a.example', 'a.example.other/job', false],
  ['a.example/team', 'a.example/teammate/job', false],
  ['*.example', 'b.a.example/job', false],
  ['https://index.docker.io/v1/', 'a.example/job', false],
])('the key %s applies to %s: %s', (key, reference, applies) =>
  expect(find({ auths: { [key]: entry('p') } }, reference) !== undefined).toBe(applies),
);

test('the most specific entry that holds a login wins', () => {
  const auths = { '*.example': entry('1'), 'a.example': entry('2'), 'a.example/team/job': {} };
  expect(find({ auths })?.basic).toBe(`Basic ${base64('u:2')}`);
  expect(find({ auths: { ...auths, 'a.example/team': entry('3') } })?.basic).toBe(`Basic ${base64('u:3')}`);
});

test('any password survives both spellings, in both formats', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'grapheme' }), (password) => {
      const auth = base64(`u:${password}`);
      expect(find({ auths: { 'a.example': entry(password) } })?.basic).toBe(`Basic ${auth}`);
      expect(find({ 'a.example': { auth } })?.basic).toBe(`Basic ${auth}`);
    }),
    { seed: 1 },
  );
});

test('a config that is not JSON is reported without being quoted', () => {
  const read = () => loginFor('hunter2', parseReference('job')!);
  expect(read).toThrow(/^(?!.*hunter2)The pull secret does not hold a Docker config/);
});
