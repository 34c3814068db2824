import fc from 'fast-check';
import { expect, it } from 'vitest';
import type { KubeObject } from '../schema/object.ts';
import { isNewer, Store } from './store.ts';

fc.configureGlobal({ seed: 1, numRuns: 300 });

const pod = (name: string, version: number, group?: string): KubeObject => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { namespace: 'ns', name, resourceVersion: String(version), labels: group ? { group } : {} },
});

function openStore() {
  const woken = new Set<string>();
  const store = new Store<KubeObject>(
    ({ metadata }) => metadata.labels?.group,
    (group) => woken.add(group),
  );
  return { store, woken };
}

it('orders resource versions as numbers, of any size', () => {
  const version = fc.bigInt({ min: 0n, max: 2n ** 64n });
  fc.assert(fc.property(version, version, (a, b) => isNewer(`${a}`, `${b}`) === a > b));
  expect(isNewer('9007199254740993', '9007199254740992')).toBe(true);
  expect([isNewer('1', undefined), isNewer(undefined, '1')]).toEqual([true, false]);
});

it('wakes nobody for our own write, or for its echo', () => {
  const { store, woken } = openStore();
  store.put(pod('a', 1, 'x'), { quietly: true });
  store.put(pod('a', 2, 'x'), { quietly: true });
  store.put(pod('a', 2, 'x'));
  expect([store.inGroup('x'), [...woken]]).toEqual([[pod('a', 2, 'x')], []]);
});

it('wakes both groups when an object moves', () => {
  const { store, woken } = openStore();
  store.put(pod('a', 1, 'x'), { quietly: true });
  store.put(pod('a', 2, 'y'));
  expect([store.inGroup('x'), store.inGroup('y')]).toEqual([[], [pod('a', 2, 'y')]]);
  expect([...woken]).toEqual(['x', 'y']);
});

it('keeps an object that was made after the removal that it hears of', () => {
  const { store, woken } = openStore();
  store.put(pod('a', 10, 'x'), { quietly: true });
  store.remove('ns/a', '9');
  expect([store.size, woken.size]).toEqual([1, 0]);
  store.remove('ns/a', '10');
  expect([store.size, store.inGroup('x'), [...woken]]).toEqual([0, [], ['x']]);
});

it('holds the newest version of each object, in its group, whatever the order of arrival', () => {
  const versions = fc.uniqueArray(
    fc.tuple(fc.constantFrom('a', 'b', 'c'), fc.nat(200), fc.constantFrom('x', 'y', undefined)),
    { selector: ([, version]) => version, maxLength: 30 },
  );
  const property = fc.property(versions, (arrivals) => {
    const { store } = openStore();
    for (const arrival of arrivals) store.put(pod(...arrival));
    const inOrder = arrivals.toSorted((a, b) => a[1] - b[1]);
    const newest = [...new Map(inOrder.map((each) => [each[0], pod(...each)])).values()];
    expect(new Set(store.values())).toEqual(new Set(newest));
    for (const group of ['x', 'y']) {
      const members = newest.filter(({ metadata }) => metadata.labels?.group === group);
      expect(new Set(store.inGroup(group))).toEqual(new Set(members));
    }
  });
  fc.assert(property);
});

it("wakes nobody for an echo that comes before the answer, but does for another's change", async () => {
  const { store, woken } = openStore();
  const alone = store.awaiting('ns/a', Promise.resolve(pod('a', 2, 'x')));
  store.put(pod('a', 2, 'x'));
  await alone;
  expect([store.inGroup('x'), [...woken]]).toEqual([[pod('a', 2, 'x')], []]);

  const overtaken = store.awaiting('ns/a', Promise.resolve(pod('a', 3, 'x')));
  store.put(pod('a', 3, 'x'));
  store.put(pod('a', 4, 'x'));
  await overtaken;
  expect([...woken]).toEqual(['x']);
});

it('tells of a change that came during a write whose answer was lost', async () => {
  const { store, woken } = openStore();
  const lost = store.awaiting('ns/a', Promise.reject(new Error('lost')));
  store.put(pod('a', 2, 'x'));
  await expect(lost).rejects.toThrow('lost');
  expect([...woken]).toEqual(['x']);
});
