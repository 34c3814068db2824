import { expect, test } from 'vitest';
import { toCrd } from './crd.ts';
import type { ResourceDefinition } from './resource-definition.ts';
import { list, object, refused, required, text } from './builders.ts';

const kindIn = (group: string): ResourceDefinition => ({
  resource: { apiVersion: `${group}/v1`, kind: 'Pump', plural: 'pumps' },
  shortNames: ['pu'],
  columns: [],
  schema: object('A pump.', {
    spec: required(object('', { modes: list('', refused(text('A mode.'), 'use a valve', ['Slow'])) })),
  }),
  check: () => [],
  render: () => [],
});

test('a mark becomes part of the description, and none of our keywords is left', () => {
  const crd = toCrd(kindIn('example.com'));
  const root = crd.spec.versions[0]?.schema.openAPIV3Schema;
  expect(root?.properties?.spec?.properties?.modes?.items?.description).toBe(
    'A mode. Refused by Spillway unless "Slow": use a valve.',
  );
  expect(root?.required).toEqual(['spec']);
  expect(JSON.stringify(crd)).not.toMatch(/"(support|isRequired)"/);
});

test.each([
  ['pumps.k8s.io', ['api-approved.kubernetes.io']],
  ['notk8s.io', []],
])('the annotations for %s are %j', (group, names) => {
  expect(Object.keys(toCrd(kindIn(group)).metadata.annotations ?? {})).toEqual(names);
});

test('older versions are served with the same schema, and only one is stored', () => {
  const [stored, older] = toCrd({ ...kindIn('example.com'), olderVersions: ['v1beta1'] }).spec.versions;
  expect(stored).toMatchObject({ name: 'v1', served: true, storage: true });
  expect(older).toEqual({ ...stored, name: 'v1beta1', storage: false });
});
