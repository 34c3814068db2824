import { expect, test } from 'vitest';
import { parseFlinkList, parseFlinkMap, parseFlinkMaps } from './flink-values.ts';

test.each([
  ['', []],
  [' a ; b c;', ['a', 'b c']],
  [`'a;''b';"c"`, ["a;'b", 'c']],
  ['[a, "b;c"]', ['a', 'b;c']],
  ["'a' b", undefined],
  ["'a", undefined],
])('the list %j', (text, list) => {
  expect(parseFlinkList(text)).toEqual(list);
});

test.each([
  ['', {}],
  ['a:1, b : 2', { a: '1', b: '2' }],
  [`role:'arn:aws:iam::1:role/a',"b:'c,d'"`, { role: 'arn:aws:iam::1:role/a', b: 'c,d' }],
  ['{a: 1, b: "x:y"}', { a: '1', b: 'x:y' }],
  ['a:b:c', undefined],
  ['a=1', undefined],
])('the map %j', (text, map) => {
  expect(parseFlinkMap(text)).toEqual(map);
});

test.each([
  ['key:a,effect:NoSchedule;key:b', [{ key: 'a', effect: 'NoSchedule' }, { key: 'b' }]],
  ['[{key: a}, {key: b}]', [{ key: 'a' }, { key: 'b' }]],
  ['key:a;b', undefined],
])('the list of maps %j', (text, maps) => {
  expect(parseFlinkMaps(text)).toEqual(maps);
});
