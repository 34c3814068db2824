import { expect, test } from 'vitest';
import { listInPages } from './paging.ts';
import { PODS } from './resources.ts';

test('a page is asked for with the same query, and only once the one before has been used', async () => {
  const pages = [
    { items: ['a', 'b'], metadata: { continue: 'after-b' } },
    { items: [], metadata: { continue: 'after-none' } },
    { items: ['c'], metadata: { continue: '' } },
  ];
  const steps: unknown[] = [];
  const list = async (...[, namespace, query]: unknown[]) => {
    steps.push([namespace, query]);
    return pages.shift();
  };
  const query = { labelSelector: 'app=shop', limit: 2 };
  for await (const item of listInPages({ list } as any, PODS, 'team', query)) steps.push(item);
  expect(steps).toEqual([
    ['team', query],
    'a',
    'b',
    ['team', { ...query, continue: 'after-b' }],
    ['team', { ...query, continue: 'after-none' }],
    'c',
  ]);
});
