import { expect, test } from 'vitest';
import { findTemplate } from './observe.ts';

const template = {
  apiVersion: 'example.com/v1',
  kind: 'Pump',
  metadata: { name: 'a', namespace: 'ns', uid: 'u' },
};
const listed = { ...template, cache: { store: { inGroup: () => [template] } }, failure: () => undefined };
const other = (more: object = {}) => ({
  apiVersion: 'other.example/v1',
  kind: 'Pump',
  failure: () => undefined,
  ...more,
});
const bindingTo = (apiVersion: string, uid = 'u'): any => ({
  metadata: {},
  spec: { resource: { apiVersion, name: 'a', uid } },
});

function find(all: { apiVersion: string }[], binding?: any) {
  const state: any = {
    templates: { all, want: ({ apiVersion }: any) => all.find((watch) => watch.apiVersion === apiVersion) },
    propagation: { values: () => [] },
    dependants: { parentsOf: () => [] },
  };
  return findTemplate(state, 'ns/a-pump', binding);
}

test('a binding waits for its own kind, and for no other of that name', () => {
  expect(find([listed, other()], bindingTo('example.com/v1'))).toMatchObject({ template });
  expect(find([listed, other({ failure: () => 'forbidden' })], bindingTo('other.example/v1'))).toBe(
    'unknown',
  );
});

test('a new template waits for a kind that is being listed, but not for one that cannot be', () => {
  expect(find([listed, other()])).toBe('unknown');
  expect(find([listed, other({ failure: () => 'forbidden' })])).toMatchObject({ template });
});

test('a binding follows its own template from an API version that is no longer served', () => {
  const watches = [listed, other({ apiVersion: 'example.com/v1beta1', isUnserved: true })];
  expect(find(watches, bindingTo('example.com/v1beta1'))).toMatchObject({ template });
  expect(find(watches, bindingTo('example.com/v1beta1', 'another'))).toBeUndefined();
});
