import { expect, test } from 'vitest';
import { isServing } from './summary.ts';

// A capital is a node that is up: B a broker, C a controller, X both.
test.each([
  ['XXx', true],
  ['Xxx', false],
  ['CCcBb', true],
  ['CCCbb', false],
  ['CccBBBBB', false],
  ['BBb', true],
  ['', false],
])('nodes %j are serving: %s', (letters, expected) => {
  const nodes = letters.split('').map((node) => ({
    isBroker: /[bx]/i.test(node),
    isController: /[cx]/i.test(node),
    isUp: /[A-Z]/.test(node),
  }));
  expect(isServing(nodes)).toBe(expected);
});
