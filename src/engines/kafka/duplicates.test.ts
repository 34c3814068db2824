import { expect, test } from 'vitest';
import { ApiError } from '../../kube/errors.ts';
import { duplicateFinder } from './duplicates.ts';

const other = { metadata: { uid: 'rival' } };
const context = { settings: { namespaces: ['open', 'shut'] }, yieldWorker: (slow) => slow };

function finderMeeting(code: number) {
  const list = (_, namespace) =>
    namespace === 'shut' ? Promise.reject(new ApiError(code, {})) : Promise.resolve({ items: [other] });
  return duplicateFinder({ list }, {}, () => 'orders');
}

test('a forbidden namespace holds up a deletion, and nothing else', async () => {
  const find = finderMeeting(403);
  expect(await find({ metadata: { uid: 'own' } }, context)).toEqual([other]);
  await expect(find({ metadata: { uid: 'own', deletionTimestamp: 'now' } }, context)).rejects.toMatchObject({
    code: 403,
  });
});

test('a list that fails otherwise is no answer', async () => {
  await expect(finderMeeting(500)({ metadata: { uid: 'own' } }, context)).rejects.toMatchObject({
    code: 500,
  });
});
