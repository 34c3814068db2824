import { expect, test } from 'vitest';
import { choosePolicy } from './claims.ts';

const template = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'a', namespace: 'ns', labels: { app: 'a' } },
};
const policy = (key: string, priority = 0, selector: object = {}, preemption = 'Never'): any => {
  const [namespace, name] = key.split('/');
  return {
    metadata: { name, namespace: namespace || undefined },
    spec: { priority, preemption, resourceSelectors: [{ apiVersion: 'v1', kind: 'ConfigMap', ...selector }] },
  };
};
const pushy = (key: string, priority: number) => policy(key, priority, { name: 'a' }, 'Always');
const labelled = { labelSelector: { matchLabels: { app: 'a' } } };

test.each<[string, any[], string | undefined, string | undefined]>([
  ['a namespaced policy beats any cluster-wide one', [policy('/x', 9), policy('ns/y')], undefined, 'y'],
  ['then priority', [policy('ns/x', 0, { name: 'a' }), policy('ns/y', 1)], undefined, 'y'],
  ['then a name', [policy('ns/x', 0, labelled), policy('ns/y', 0, { name: 'a' })], undefined, 'y'],
  ['then labels', [policy('ns/x'), policy('ns/y', 0, labelled)], undefined, 'y'],
  ['then the alphabet', [policy('ns/y'), policy('ns/x')], undefined, 'x'],
  ['never from another namespace', [policy('other/x', 0, { namespace: 'ns' })], undefined, undefined],
  ['a claim sticks', [policy('ns/x', 9), policy('/y')], '/y', 'y'],
  ['until its policy stops matching', [policy('ns/x'), policy('ns/y', 0, { name: 'b' })], 'ns/y', 'x'],
  ['preemption needs a higher priority', [pushy('ns/x', 0), policy('ns/y')], 'ns/y', 'y'],
  ['or the nearer scope', [pushy('ns/x', 0), policy('/y', 9)], '/y', 'x'],
  ['and never comes from the farther one', [pushy('/x', 9), policy('ns/y')], 'ns/y', 'y'],
])('%s', (_, policies, claimant, winner) => {
  expect(choosePolicy(template, policies, claimant)?.metadata.name).toBe(winner);
});
