import { expect, test } from 'vitest';
import { parsedCluster } from '../../../../test/support/flink-cluster.ts';
import { NOW, observed, request } from '../../../../test/support/lifecycle-fixtures.ts';
import { CONTROL_ANNOTATION } from '../../../apis/flinkoperator/naming.ts';
import { planControl } from './control.ts';

const SAVING = { job: { jarFile: 'a.jar', savepointsDir: 's3://saved' } };

function control(asked: string | undefined, seen: object = {}, stored?: object, spec: object = SAVING) {
  const cluster = parsedCluster(spec, { control: stored });
  cluster.metadata.annotations = { [CONTROL_ANNOTATION]: asked };
  return planControl(cluster, observed(seen).record, NOW);
}

test.each([
  ['restart', {}, SAVING, 'savepoint or job-cancel'],
  ['savepoint', {}, {}, 'session cluster'],
  ['job-cancel', { state: 'Pending' }, SAVING, 'not running'],
  ['savepoint', { state: 'Succeeded' }, SAVING, 'not running'],
  ['savepoint', {}, { job: { jarFile: 'a.jar' } }, 'savepointsDir'],
])('%s is refused for %j (%#)', (asked, job, spec, words) => {
  expect(control(asked, { job }, undefined, spec)).toMatchObject({
    state: 'Failed',
    message: expect.stringContaining(words),
  });
});

const earlier = { savepoint: request('scheduled', { triggerID: 'earlier', state: 'Succeeded' }) };
const answer = (state: string) => ({ savepoint: request('user requested', { state }) });

test.each([
  ['savepoint', earlier, 'InProgress'],
  ['savepoint', answer('InProgress'), 'InProgress'],
  ['savepoint', answer('Succeeded'), 'Succeeded'],
  ['savepoint', answer('TriggerFailed'), 'Failed'],
  ['savepoint', { job: { state: 'Failed' } }, 'Failed'],
  ['job-cancel', answer('Succeeded'), 'InProgress'],
  ['job-cancel', { job: { state: 'Cancelled' } }, 'Succeeded'],
])('the outcome of %s (%#)', (asked, seen, state) => {
  expect(control(asked, seen, control(asked, earlier))).toMatchObject({ name: asked, state });
});

test('one annotation is one request, and cannot be changed while it is under way', () => {
  const begun = control('savepoint');
  expect(control('job-cancel', {}, begun)).toEqual(begun);
  const done = control('savepoint', answer('Succeeded'), begun);
  expect(control('savepoint', answer('Succeeded'), done)).toEqual(done);
  const removed = control(undefined, answer('Succeeded'), done);
  expect(control('savepoint', answer('Succeeded'), removed)?.state).toBe('InProgress');
});
