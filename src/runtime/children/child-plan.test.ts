import fc from 'fast-check';
import { expect, it } from 'vitest';
import type { KubeObject } from '../../schema/object.ts';
import { planChildren, type DesiredChildren } from './child-plan.ts';
import { asChildOf } from './ownership.ts';

fc.configureGlobal({ seed: 1, numRuns: 300 });

const ownerWith = (uid: string): KubeObject => ({
  apiVersion: 'test/v1',
  kind: 'Thing',
  metadata: { namespace: 'ns', name: 'owner', uid },
});
const [OWNER, EARLIER] = [ownerWith('present'), ownerWith('earlier')];

const child = (name: string, data: object = { k: 'v' }, kind = 'ConfigMap') => ({
  apiVersion: 'v1',
  kind,
  metadata: { name },
  data,
});
const ours = (name: string, data?: object) => asChildOf(OWNER, child(name, data));
const dying = (live: KubeObject) => ({ ...live, metadata: { ...live.metadata, deletionTimestamp: 'soon' } });
const always = () => true;
const wanted = [child('a')];

it.each<[string, KubeObject[], DesiredChildren, string[]]>([
  ['creates in the order given', [], { wanted: [child('b'), child('a')] }, ['create b', 'create a']],
  ['leaves what matches', [{ ...ours('a'), data: { k: 'v', more: 'x' } } as KubeObject], { wanted }, []],
  ['repairs drift', [{ ...ours('a'), data: { k: 'edited' } } as KubeObject], { wanted }, ['apply a']],
  ['removes a field that is no longer wanted', [ours('a', { k: 'v', old: 'x' })], { wanted }, ['apply a']],
  ['prunes before it creates', [ours('old')], { wanted }, ['delete old', 'create a']],
  ['tells kinds apart', [ours('a')], { wanted: [child('a'), child('a', {}, 'Secret')] }, ['create a']],
  ['waits for a deletion', [dying(ours('a', {})), dying(ours('old'))], { wanted }, []],
  ['replaces in two passes', [ours('a')], { wanted, mustReplace: always }, ['delete a']],
  ['spares what it is told to', [ours('a', {}), ours('old')], { wanted, leaveAlone: always }, []],
  [
    "spares nothing of an earlier owner's",
    [asChildOf(EARLIER, child('a'))],
    { wanted, leaveAlone: always },
    ['delete a'],
  ],
])('%s', (_, live, desired, expected) => {
  const steps = planChildren(OWNER, live, desired).map(
    (action) => `${action.type} ${(action.type === 'delete' ? action.live : action.wanted).metadata.name}`,
  );
  expect(steps).toEqual(expected);
});

it('reaches exactly the wanted children from any start in two passes, and then plans nothing', () => {
  const data = fc.dictionary(fc.constantFrom('k', 'l'), fc.constantFrom('', 'x', 'y'));
  const children = fc.dictionary(
    fc.constantFrom('a', 'b', 'c', 'd'),
    fc.tuple(data, fc.constantFrom(OWNER, EARLIER)),
  );
  const property = fc.property(children, children, (start, goal) => {
    const live = new Map<string, KubeObject>();
    for (const [name, [content, owner]] of Object.entries(start))
      live.set(name, asChildOf(owner, child(name, content)));
    const desired = { wanted: Object.entries(goal).map(([name, [content]]) => child(name, content)) };
    const plan = () => planChildren(OWNER, [...live.values()], desired);
    for (let pass = 0; pass < 2; pass++) {
      for (const action of plan()) {
        if (action.type === 'delete') live.delete(action.live.metadata.name);
        else {
          expect(live.has(action.wanted.metadata.name)).toBe(action.type === 'apply');
          live.set(action.wanted.metadata.name, action.wanted);
        }
      }
    }
    expect(new Set(live.values())).toEqual(new Set(desired.wanted.map((each) => asChildOf(OWNER, each))));
    expect(plan()).toEqual([]);
  });
  fc.assert(property);
});
