import { expect, test } from 'vitest';
import { flinkJob, LEAVING, member } from '../../../test/support/fleet-planning.ts';
import { planUnjoin } from './unjoin-plan.ts';

const FORCED = { metadata: { annotations: { 'spillway.dev/forced-unjoin': 'true' } } };
const remnant = ({ metadata = {}, ...facts }: any = {}) => ({
  work: { metadata, spec: { workload: { manifests: [flinkJob()] } } },
  binding: { metadata: {}, spec: { clusters: [{ name: 'b' }] } },
  isPending: false,
  isSingle: false,
  ...facts,
});

test('a job with nowhere to go holds the member, and all that it may need, unless that is forced', () => {
  const all = [remnant({ isSingle: true }), remnant()];
  expect(planUnjoin(member('a'), all)).toMatchObject({
    abandon: [],
    blockedBy: { reason: 'WouldRunTwice', message: expect.stringContaining('FlinkJob count') },
  });
  expect(planUnjoin(member('a', FORCED), all)).toMatchObject({
    abandon: { length: 2 },
    blockedBy: undefined,
  });
});

test('a silent member is relieved of a job only by force', () => {
  const [job, other] = [remnant({ ...LEAVING, isSingle: true }), remnant(LEAVING)];
  const plan = planUnjoin(member('a', { isReady: false }), [job, other]);
  expect([plan.release.length, plan.blockedBy?.reason]).toEqual([1, 'WouldRunTwice']);
  expect(plan.release[0]).toBe(other.work);
  expect(planUnjoin(member('a', { ...FORCED, isReady: false }), [job, other]).release).toHaveLength(2);
});

test('a Work that its binding keeps but does not want is abandoned, once every binding has had its pass', () => {
  expect(planUnjoin(member('a'), [remnant(), remnant({ isPending: true })]).abandon).toEqual([]);
  expect(planUnjoin(member('a'), [remnant(), remnant({ binding: undefined })])).toMatchObject({
    abandon: { length: 1 },
    remove: { length: 1 },
  });
});
