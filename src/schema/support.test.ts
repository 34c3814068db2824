import { expect, test } from 'vitest';
import { defaulted, flag, ignored, list, object, refused, text, textList } from './builders.ts';
import { findUnsupported } from './support.ts';

const schema = object('', {
  mode: refused(text(''), 'use Detached', ['Detached']),
  quiet: ignored(defaulted(flag(''), false), 'logs are always written'),
  paths: ignored(textList(''), 'not read'),
  stores: list('', object('', { tls: refused(object('', {}), 'use a proxy') })),
  tuning: ignored(object('', { a: ignored(text(''), 'a'), unsafe: refused(flag(''), 'unsafe') }), 'no tuner'),
});

test('reports marked fields with their full path', () => {
  expect(findUnsupported(schema, { mode: 'x', quiet: true, stores: [{}, { tls: {} }] }, ['spec'])).toEqual([
    { severity: 'refused', path: ['spec', 'mode'], message: 'use Detached' },
    { severity: 'ignored', path: ['spec', 'quiet'], message: 'logs are always written' },
    { severity: 'refused', path: ['spec', 'stores', 1, 'tls'], message: 'use a proxy' },
  ]);
});

test('is silent on values that ask for nothing', () => {
  expect(findUnsupported(schema, { mode: 'Detached', quiet: false, paths: [], tuning: null })).toEqual([]);
});

test('an ignored field covers its ignored parts, but not its refused ones', () => {
  const findings = findUnsupported(schema, { tuning: { a: 'x', unsafe: true } });
  expect(findings.map(({ message }) => message)).toEqual(['no tuner', 'unsafe']);
});
