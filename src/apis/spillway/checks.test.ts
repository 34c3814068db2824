import { expect, test } from 'vitest';
import { flinkJob } from '../../../test/support/session-job.ts';
import { formatPath } from '../../schema/finding.ts';
import { checkFlinkJob } from './checks.ts';

test.each([
  [{ args: { a: 1, b: true }, savepointInterval: '1h30m' }, []],
  [{ jarRef: undefined, jarUri: 'https://example.com/a.jar' }, []],
  [{ jarRef: undefined }, ['invalid spec.jarRef']],
  [{ jarRef: 'Not A Reference' }, ['invalid spec.jarRef']],
  [{ jarRef: undefined, jarUri: 'file:///a.jar' }, ['invalid spec.jarUri']],
  [{ jarUri: 'https://example.com/a.jar' }, ['ignored spec.jarUri']],
  [{ flinkCluster: 'other/session' }, ['invalid spec.flinkCluster']],
  [{ savepointInterval: '90' }, ['invalid spec.savepointInterval']],
  [{ args: '--a b' }, ['invalid spec.args']],
  [{ args: ['a', null, ['b']] }, ['invalid spec.args[1]', 'invalid spec.args[2]']],
  [{ restart: { id: 'a', from: 'Empty', savepoint: 's3://a' } }, ['invalid spec.restart.savepoint']],
])('%j gives %j', (spec, expected) => {
  const findings = checkFlinkJob(flinkJob('job', { jarRef: 'example.com/a:1', ...spec }) as any);
  expect(findings.map(({ severity, path }) => `${severity} ${formatPath(path)}`)).toEqual(expected);
});
