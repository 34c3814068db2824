import fc from 'fast-check';
import { expect, test } from 'vitest';
import { embedded } from './embedded.ts';
import { describeFinding } from './finding.ts';
import { choice, defaulted, flag, integer, list, object, required, text, textMap } from './builders.ts';
import { checkStructure, findUnknownFields } from './structure.ts';

const schema = object('', {
  version: text(''),
  image: object('', { name: required(text('', { minLength: 1 })), tag: text('', { pattern: '^v' }) }),
  scope: choice('', ['Cluster', 'External']),
  envVars: list('', embedded('EnvVar', '')),
  properties: textMap(''),
  job: object('', {
    autoSavepointSeconds: integer('', { minimum: 1 }),
    detached: defaulted(flag(''), true),
    memory: embedded('Quantity', ''),
    security: embedded('PodSecurityContext', ''),
    probe: embedded('Probe', ''),
  }),
  conditions: list('', object('', { type: text(''), at: text('', { format: 'date-time' }) }), {
    'x-kubernetes-list-type': 'map',
    'x-kubernetes-list-map-keys': ['type'],
  }),
});
const check = (value: unknown) => checkStructure(schema, value, ['spec']).map(describeFinding);

test.each<[unknown, string]>([
  [
    { job: { autoSavePointSeconds: 1 } },
    'spec.job.autoSavePointSeconds: unknown field autoSavePointSeconds; did you mean autoSavepointSeconds?',
  ],
  [{ job: { auto_savepoint_seconds: 1 } }, 'did you mean autoSavepointSeconds?'],
  [{ verison: '1' }, 'did you mean version?'],
  [{ env: [] }, 'did you mean envVars?'],
  [{ autoSavepointSeconds: 1 }, 'did you mean spec.job.autoSavepointSeconds? Check the indentation'],
  [{ job: { scope: 'Cluster' } }, 'did you mean spec.scope?'],
  [{ image: { name: 'a', digest: 'b' } }, 'remove it, or use one of name, tag'],
  [{ constructor: 1 }, 'unknown field constructor'],
  [
    { envVars: [{ name: 'A', valeu: 'b' }] },
    'spec.envVars[0].valeu: unknown field valeu; did you mean value?',
  ],
  [
    { version: 1.2 },
    'must be a string, but is a number; put it in quotes (without them, 1.20 is read as 1.2)',
  ],
  [
    { properties: { 'a.b': 2 } },
    'spec.properties["a.b"]: must be a string, but is a number; put it in quotes',
  ],
  [{ properties: { a: true } }, 'but is a boolean; put it in quotes'],
  [{ envVars: { name: 'A' } }, 'must be a list, but is a map'],
  [{ envVars: [null] }, 'spec.envVars[0]: must be a map, but is empty'],
  [{ scope: 'cluster' }, 'must be one of Cluster, External; did you mean Cluster?'],
  [{ image: { name: null } }, 'spec.image.name: required field name is missing'],
  [{ image: { name: '' } }, 'must not be empty'],
  [{ image: { name: 'a', tag: '1' } }, 'must match ^v'],
  [{ job: { detached: 'true' } }, 'write true or false, without quotes'],
  [{ job: { autoSavepointSeconds: '5m' } }, 'without quotes or a unit'],
  [{ job: { autoSavepointSeconds: 1.5 } }, 'has a fraction'],
  [{ job: { autoSavepointSeconds: 0 } }, 'must be at least 1'],
  [{ job: { autoSavepointSeconds: 2 ** 31 } }, 'must be at most 2147483647'],
  [{ job: { security: { runAsUser: 2 ** 63 } } }, 'must be at most 9223372036854775807'],
  [{ job: { memory: '2GB' } }, 'must be a quantity'],
  [{ job: { memory: { value: 1 } } }, 'must be a quantity'],
  [{ job: { probe: { tcpSocket: { port: true } } } }, 'must be a whole number or a string'],
  [{ conditions: [{ type: 'A' }, { type: 'A' }] }, 'spec.conditions[1]: repeats the type of item 0'],
  [{ conditions: [{ at: 'today' }] }, 'must be a time'],
])('%j: %s', (value, message) => {
  expect(check(value)).toEqual([expect.stringContaining(message)]);
});

test('accepts nulls, bare fractions as quantities, and the whole int64 range', () => {
  const job = { memory: 0.5, security: { runAsUser: 2n ** 63n - 1n }, probe: { tcpSocket: { port: 'rpc' } } };
  expect(check({ version: null, properties: { a: null }, job })).toEqual([]);
});

test('findUnknownFields overlooks everything else', () => {
  const findings = findUnknownFields(schema, { version: 1, image: { nam: 'a' } });
  expect(findings.map(({ path }) => path)).toEqual([['image', 'nam']]);
});

test('never throws, and never quotes a value', () => {
  const key = fc.constantFrom(
    ...'version image tag scope envVars value job memory __proto__ other'.split(' '),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      fc.constantFrom('hunter2', 987654.5, 98765432109876543n, true, null),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(key, tie('value'), { maxKeys: 4 }),
    ),
  }));
  fc.assert(
    fc.property(value, (spec) => !/hunter2|987654/.test(check(spec).join())),
    { numRuns: 1000 },
  );
});
