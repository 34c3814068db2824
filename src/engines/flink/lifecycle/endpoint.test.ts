import { expect, test } from 'vitest';
import { ago, NOW } from '../../../../test/support/lifecycle-fixtures.ts';
import { ready, reconciling, stalled } from '../../../schema/conditions.ts';
import { markFaultyIfOverdue, withEndpointFault } from './endpoint.ts';
import { observeJob } from '../client/observe.ts';
import { FlinkRest } from '../client/rest.ts';

const proxied = (message: string) => ({ statusCode: 503, text: JSON.stringify({ kind: 'Status', message }) });
const failure = (message: string, fields: object = {}) => Object.assign(new Error(message), fields);

function viewAfter(reply: Error | { statusCode: number; text: string }) {
  const route = () => (reply instanceof Error ? Promise.reject(reply) : Promise.resolve(reply));
  const service = { namespace: 'jobs', name: 'wc', port: 8081 };
  const rest = new FlinkRest(route, service, { major: 1, minor: 20, source: 'stated' }, String);
  return observeJob(rest, { job: {} }, { launch: 1, anyJob: false, stopping: false });
}

const WAITING = reconciling('WaitingForJob', 'Waiting for the job to be submitted');

test.each([
  [{ statusCode: 200, text: '<html>' }, 'the answer was HTTP 200, and not from Flink'],
  [{ statusCode: 404, text: 'nginx' }, 'the answer was HTTP 404, and not from Flink'],
  [{ statusCode: 200, text: '{"jobs":7}' }, 'its answer about jobs is not what Flink sends'],
  [proxied('error trying to reach service: malformed HTTP response "SSH"'), 'its answer is not HTTP'],
  [
    failure('Response does not match the HTTP/1.1 protocol', { name: 'HTTPParserError' }),
    'its answer is not HTTP',
  ],
  [failure('no complete answer within 10 s'), 'no complete answer within 10 s'],
  [failure('the answer is longer than 8 bytes'), 'the answer is longer than 8 bytes'],
])('garbage or silence is named at once (%#)', async (reply, cause) => {
  expect(withEndpointFault(WAITING, await viewAfter(reply))).toEqual(
    reconciling('JobManagerUnreachable', `The JobManager does not answer: ${cause}. ${WAITING.message}`),
  );
});

test.each([
  failure('connect ECONNREFUSED 10.0.0.1:8081', { code: 'ECONNREFUSED' }),
  proxied('error trying to reach service: dial tcp 10.0.0.1:8081: connect: connection refused'),
  { statusCode: 503, text: 'upstream connect error' },
  {
    statusCode: 503,
    text: '{"errors":["Service temporarily unavailable due to an ongoing leader election."]}',
  },
])('a JobManager that is still opening its port has two minutes (%#)', async (reply) => {
  const report = await viewAfter(reply);
  const after = (seconds: number) =>
    withEndpointFault(WAITING, markFaultyIfOverdue(report, ago(seconds), NOW));
  expect([after(119), after(120).reason]).toEqual([WAITING, 'JobManagerUnreachable']);
  expect(after(120).message).not.toContain('10.0.0.1');
});

test.each([
  [ready('ClusterReady', 'Ready'), 'JobManagerUnreachable', true],
  [reconciling('WaitingForPods', 'Waiting'), 'JobManagerUnreachable', true],
  [reconciling('PodTrouble', 'Waiting'), 'PodTrouble', true],
  [stalled('InvalidSpec', 'Bad'), 'InvalidSpec', false],
])('beside %j', (readiness, reason, isNamed) => {
  const told = withEndpointFault(readiness, { type: 'unreachable', cause: 'garbage', isFaulty: true });
  expect([told.reason, told.message.includes('garbage')]).toEqual([reason, isNamed]);
});
