import { expect, test } from 'vitest';
import { ApiError } from '../../kube/errors.ts';
import { duplicateFinder } from './duplicates.ts';

const other = { metadata: { uid: 'other' } };
const context: any = { settings: { namespaces: ['open', 'shut'] }, yieldWorker: (slow: unknown) => slow };
const adapter: any = { definition: {}, toModel: (owner: unknown) => ({ owner }) };

function finderMeeting(code: number) {
  const list = (_: unknown, namespace: string) =>
    namespace === 'shut' ? Promise.reject(new ApiError(code, {})) : Promise.resolve({ items: [other] });
  const find = duplicateFinder({ list } as any, adapter, () => 'orders');
  return (metadata: object) => find(adapter.toModel({ metadata }), context);
}

test('a forbidden namespace holds up a deletion, and nothing else', async () => {
  const find = finderMeeting(403);
  expect(await find({ uid: 'own' })).toEqual([{ owner: other }]);
  await expect(find({ uid: 'own', deletionTimestamp: 'now' })).rejects.toMatchObject({ code: 403 });
});

test('a list that fails otherwise is no answer', async () => {
  await expect(finderMeeting(500)({ uid: 'own' })).rejects.toMatchObject({ code: 500 });
});
