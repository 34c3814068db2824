import fc from 'fast-check';
import { expect, test } from 'vitest';
import { flinkJob } from '../../../test/support/session-job.ts';
import { readSessionJob, sessionJobSource } from '../../engines/flink/session-job/adapter.ts';
import { programOf, revisionNameOf } from '../../engines/flink/session-job/program.ts';
import { argumentsOf, flinkJobAdapter } from './adapter.ts';

fc.configureGlobal({ seed: 1, numRuns: 200 });

test('a list of arguments is kept exactly', () => {
  const lists = fc.array(fc.oneof(fc.constantFrom('--in', '-x', ''), fc.string()));
  fc.assert(
    fc.property(lists, (args) => {
      expect(argumentsOf({ args } as any)).toEqual(args);
    }),
  );
});

test('a map becomes pairs in the order of its keys, and may hold numbers and booleans', () => {
  const args = { b: true, a: 9007199254740993n, 10: 0.5, 9: '', B: 'two words' };
  expect(argumentsOf({ args } as any)).toEqual([
    '--10',
    '0.5',
    '--9',
    '',
    '--B',
    'two words',
    '--a',
    '9007199254740993',
    '--b',
    'true',
  ]);
});

function nameOf({ digest = 'sha256:1', ...spec }: any) {
  const resource: any = flinkJob('job', {
    jarUri: 'https://example.com/a.jar?sig=1',
    args: { a: 1 },
    ...spec,
  });
  const job = readSessionJob(flinkJobAdapter, resource);
  return revisionNameOf(job, programOf(job, digest));
}

test.each([
  [{ digest: 'sha256:2' }, true],
  [{ args: { a: 2 } }, true],
  [{ entryClass: 'Other' }, true],
  [{ parallelism: 2 }, true],
  [{ jarRef: 'example.com/a:1' }, true],
  [{ args: ['--a', '1'] }, false],
  [{ jarUri: 'https://example.com/a.jar?sig=2', jarURIBasicAuthPassword: 'new' }, false],
  [{ name: 'Shown', savepointInterval: '1h', suspend: true }, false],
])('%j is an upgrade: %s', (change, expected) => {
  expect(nameOf(change) !== nameOf({})).toBe(expected);
});

test.each([[[{ toString: 'x' }]], [{ a: { toString: 'x' } }]])(
  "arguments %j do not fail their session cluster's pass",
  (args) => {
    const job = { ...flinkJob('job', { args }), status: { job: { state: 'Running' } } };
    expect(sessionJobSource(flinkJobAdapter).summarize(job)).toMatchObject({
      name: 'job',
      job: { state: 'Running' },
    });
  },
);
