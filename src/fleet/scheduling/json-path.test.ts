import fc from 'fast-check';
import { expect, test } from 'vitest';
import { evaluateTemplate } from './json-path.ts';

const status = { job: { id: 'abc', 'a.b': 7 }, list: [{ type: 'Ready', is: true }, { type: 'Other' }] };

test.each([
  ['{.job.id}', 'abc'],
  ['id-{ .job.id }-{$.job.a\\.b}', 'id-abc-7'],
  ["{.job['a.b']}", '7'],
  ['{.list[-1].type}', 'Other'],
  ['{.list[?(@.type=="Ready")].is}', 'true'],
])('%s gives %s', (template, text) => expect(evaluateTemplate(template, status)).toEqual({ text }));

test.each([
  ['{.job.ID}', 'finds nothing at .job.ID'],
  ['{.job.constructor}', 'finds nothing'],
  ['{.list[*].type}', 'is not a JSONPath that Spillway reads'],
  ['{.job.id', 'brace'],
])('%s is refused', (template, problem) =>
  expect(evaluateTemplate(template, status)).toEqual({ problem: expect.stringContaining(problem) }),
);

test('any text gives a value or a problem', () => {
  const pieces = fc.array(fc.constantFrom(...'{}.[]\\\'"?()@=-$ 0é\n'.split(''), 'job', 'list'));
  fc.assert(
    fc.property(pieces, (each) =>
      /^(text|problem)$/.test(Object.keys(evaluateTemplate(each.join(''), status)).join()),
    ),
    { numRuns: 2000 },
  );
});
