import { expect, test } from 'vitest';
import { flinkDeployment } from '../../../../test/support/flink-deployment.ts';
import { flinkSessionJob } from '../../../../test/support/flink-session-job.ts';
import { apacheFlinkOperator } from './former-operator.ts';

const context: any = { read: {} };
const remarksOn = async (resource: any) =>
  (await apacheFlinkOperator.inspect!(resource, context)).map(({ message }) => message).join('\n');

test('spillway migrate says that a REST port will be closed to other namespaces', async () => {
  expect(await remarksOn(flinkDeployment('orders'))).toContain('spec.networkPolicy');
  expect(await remarksOn(flinkDeployment('orders', { ingress: { template: 'a.example.com' } }))).toBe('');
});

test.each([
  [
    'http://me:hunter22@nexus.tools.svc:8081/job.jar?sig=hunter22',
    /from nexus\.tools\.svc:8081 .*--jar-hosts/,
  ],
  ['s3://bucket/job.jar', /session cluster's credentials/],
  [undefined, /^$/],
])('spillway migrate says what a session job needs to fetch %s', async (jarURI, expected) => {
  const remarks = await remarksOn(flinkSessionJob('orders', { job: { jarURI } }));
  expect(remarks).toMatch(expected);
  expect(remarks).not.toContain('hunter22');
});
