import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { withDefaults, withoutDefaults } from './defaults.ts';
import { embedded } from './embedded.ts';
import { digest } from './json.ts';
import { defaulted, flag, integer, list, object, text, textList, textMap } from './builders.ts';

const fields = {
  replicas: defaulted(integer(''), 3),
  ports: defaulted(object('', { rpc: defaulted(integer(''), 6123), ui: integer('') }), {}),
  ingress: object('', { useTls: defaulted(flag(''), false) }),
  resources: defaulted(embedded('ResourceRequirements', ''), { limits: { cpu: '2' } }),
  extraPorts: list('', object('', { protocol: defaulted(text(''), 'TCP') })),
  volumes: list('', embedded('Volume', '')),
  labels: textMap(''),
  args: textList(''),
  shell: defaulted(textList(''), ['sh']),
};
const schema = object('', fields);
const DEFAULTS = { replicas: 3, ports: { rpc: 6123 }, resources: { limits: { cpu: '2' } }, shell: ['sh'] };

const some = (members: Record<string, fc.Arbitrary<unknown>>) =>
  fc.record(Object.fromEntries(Object.entries(members).map(([key, value]) => [key, fc.option(value)])), {
    requiredKeys: [],
    noNullPrototype: true,
  });
const specs = some({
  replicas: fc.constantFrom(0, 3),
  ports: some({ rpc: fc.constantFrom(1, 6123), ui: fc.nat() }),
  ingress: some({ useTls: fc.boolean() }),
  resources: some({ limits: some({ cpu: fc.constantFrom('2', 0.5) }) }),
  extraPorts: fc.array(some({ protocol: fc.constantFrom('TCP', 'UDP') })),
  labels: fc.dictionary(fc.string(), fc.option(fc.string())),
  shell: fc.subarray(['sh', '-c']),
});

describe('withDefaults', () => {
  test('fills inside defaults, present objects and list items, but creates no optional object', () => {
    expect(withDefaults(schema, {})).toEqual(DEFAULTS);
    expect(withDefaults(schema, { replicas: 0, ingress: {}, resources: {}, extraPorts: [{}] })).toEqual({
      ...DEFAULTS,
      replicas: 0,
      ingress: { useTls: false },
      resources: {},
      extraPorts: [{ protocol: 'TCP' }],
    });
  });

  test('takes null for absent, at any depth', () => {
    const spec = { replicas: null, labels: { a: null }, volumes: [{ name: 'v', emptyDir: null }] };
    expect(withDefaults(schema, spec)).toStrictEqual({ ...DEFAULTS, labels: {}, volumes: [{ name: 'v' }] });
  });

  test('never changes its input, and copies nothing once filled', () => {
    fc.assert(
      fc.property(specs, (spec) => {
        const before = JSON.stringify(spec);
        const filled = withDefaults(schema, spec);
        expect(JSON.stringify(spec)).toBe(before);
        expect(withDefaults(schema, filled)).toBe(filled);
      }),
    );
  });
});

describe('withoutDefaults', () => {
  test('drops defaults, empty lists and empty string maps', () => {
    expect(withoutDefaults(schema, { ...DEFAULTS, labels: {}, args: [] })).toEqual({});
  });

  test.each([{ ingress: {} }, { resources: {} }, { shell: [] }, { volumes: [{ name: 'v', emptyDir: {} }] }])(
    'keeps %j, which differs from absent',
    (spec) => expect(withoutDefaults(schema, spec)).toEqual(spec),
  );

  test('gives the same hash after a release adds defaults', () => {
    const added = defaulted(object('', { seconds: defaulted(integer(''), 30) }), {});
    const later = object('', { ...fields, added });
    fc.assert(
      fc.property(specs, (spec) => {
        const normal = withoutDefaults(later, withDefaults(later, spec));
        expect(digest(normal, 16)).toBe(digest(withoutDefaults(schema, spec), 16));
      }),
    );
  });

  test('loses nothing but empty collections', () => {
    fc.assert(
      fc.property(specs, (spec) => {
        const restored = withDefaults(schema, withoutDefaults(schema, spec) as object);
        const empty = { labels: {}, extraPorts: [] };
        expect({ ...empty, ...restored }).toEqual({ ...empty, ...withDefaults(schema, spec) });
      }),
    );
  });
});
