import { expect, test } from 'vitest';
import { ApiError } from '../../kube/errors.ts';
import { rivalFinder } from './rivals.ts';

const rival = { metadata: { uid: 'rival' } };
const context = { settings: { namespaces: ['open', 'shut'] }, yieldWorker: (slow) => slow };

function finderMeeting(code: number) {
  const list = (_, namespace) =>
    namespace === 'shut' ? Promise.reject(new ApiError(code, {})) : Promise.resolve({ items: [rival] });
  return rivalFinder({ list }, {}, () => 'orders');
}

test('a forbidden namespace holds up a deletion, and nothing else', async () => {
  const find = finderMeeting(403);
  expect(await find({ metadata: { uid: 'own' } }, context)).toEqual([rival]);
  await expect(find({ metadata: { uid: 'own', deletionTimestamp: 'now' } }, context)).rejects.toMatchObject({
    code: 403,
  });
});

test('a list that fails otherwise is no answer', async () => {
  await expect(finderMeeting(500)({ metadata: { uid: 'own' } }, context)).rejects.toMatchObject({
    code: 500,
  });
});
