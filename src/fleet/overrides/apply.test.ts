import { expect, test } from 'vitest';
import { applyOverrides } from './apply.ts';
import { editImage } from './image.ts';

const DIGEST = `sha256:${'a'.repeat(64)}`;
const cluster: any = { metadata: { name: 'east' }, spec: {} };
const policy = (
  name: string,
  overriders: object,
  selector?: object,
  namespace: string | null = 'ns',
): any => ({
  kind: 'OverridePolicy',
  metadata: { name, namespace: namespace ?? undefined },
  spec: { overriders, resourceSelectors: selector && [{ apiVersion: 'v1', kind: 'ConfigMap', ...selector }] },
});
function overridden(...policies: any[]) {
  const data = { json: '{"big":9007199254740993,"a":1}', yaml: 'password: "hunter2', word: 'hunter2' };
  const object: any = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'a', namespace: 'ns', labels: {} },
    data,
    order: [],
  };
  applyOverrides(object, policies, cluster);
  return object;
}
const edit = (operator: string, path: string, value?: unknown) => ({
  plaintext: [{ operator, path, value }],
});

test.each([
  ['team/web:1', 'Registry', 'replace', 'eu.example:5000', 'eu.example:5000/team/web:1'],
  ['localhost/web', 'Registry', 'add', ':5000', 'localhost:5000/web'],
  ['a.example/team/web', 'Registry', 'remove', '', 'team/web'],
  ['a.example/web:1', 'Repository', 'replace', 'team/api', 'a.example/team/api:1'],
  ['web:1', 'Tag', 'add', '-arm', 'web:1-arm'],
  ['web:1', 'Tag', 'replace', DIGEST, `web@${DIGEST}`],
  [`web@${DIGEST}`, 'Tag', 'replace', '2', 'web:2'],
  [`web@${DIGEST}`, 'Tag', 'remove', '', 'web'],
])('%s with %s %s %s', (image, component, operator, value, expected) => {
  expect(editImage(image, { component, operator, value } as any)).toBe(expected);
});

test('cluster-wide policies go first, then the least specific, then by name; each sees what the first left', () => {
  const noting = (name: string, selector?: object, namespace?: string | null) =>
    policy(name, edit('add', '/order/-', name), selector, namespace);
  const labelling = policy(
    'label',
    { labelsOverrider: [{ operator: 'add', value: { late: 'yes' } }] },
    undefined,
    null,
  );
  const all = [
    noting('a', { name: 'a' }),
    noting('b', { labelSelector: { matchLabels: { late: 'yes' } } }),
    noting('d'),
    noting('c', {}),
    noting('z', { name: 'a' }, null),
    noting('other', {}, 'elsewhere'),
    labelling,
  ];
  expect(overridden(...all).order).toEqual(['z', 'c', 'd', 'b', 'a']);
});

test('JSON inside a string keeps its large numbers', () => {
  const fieldOverrider = [{ fieldPath: '/data/json', json: [{ operator: 'remove', subPath: '/a' }] }];
  expect(overridden(policy('p', { fieldOverrider })).data.json).toBe('{"big":9007199254740993}');
});

test.each([
  [edit('replace', '/metadata/namespace', 'other'), 'cannot change'],
  [edit('replace', '/kind', 'Secret'), 'cannot change'],
  [edit('remove', '/metadata'), 'cannot change'],
  [edit('add', '/no/parent', 'hunter2'), 'the parent of /no/parent does not exist'],
  [edit('add', '/data/word/x', 1), 'does not exist'],
  [edit('add', '/__proto__/x', 1), 'cannot be overridden'],
  [
    { fieldOverrider: [{ fieldPath: '/data/yaml', yaml: [{ operator: 'remove', subPath: '/a' }] }] },
    'not one YAML document',
  ],
  [
    {
      imageOverrider: [
        { predicate: { path: '/data/word' }, component: 'Tag', operator: 'replace', value: 'no good' },
      ],
    },
    'neither a tag nor a digest',
  ],
])('%j fails, naming the policy and no value', (overriders, message) => {
  const run = () => overridden(policy('p', overriders));
  expect(run).toThrow(new RegExp(`^OverridePolicy ns/p: (?!.*hunter2).*${message}`));
});
