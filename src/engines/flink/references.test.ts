import { expect, test } from 'vitest';
import { ApiError } from '../../kube/errors.ts';
import { lookUpReferences, referenceProblems } from './references.ts';

const CLAIM = [{ kind: 'PersistentVolumeClaim', name: 'data', field: 'spec.x' } as const];
const annotated = (...names: string[]) => ({
  annotations: Object.fromEntries(names.map((name) => [`volume.kubernetes.io/${name}`, 'x'])),
});
const pending = (metadata: object, storageClassName?: string) => ({
  metadata,
  spec: { storageClassName },
  status: { phase: 'Pending' },
});

async function problemOf(get: () => Promise<unknown>) {
  return referenceProblems(CLAIM, await lookUpReferences(CLAIM, 'jobs', { get } as any)).join();
}

test.each([
  ['is bound', { metadata: {}, status: { phase: 'Bound' } }, /^$/],
  ['waits for its first consumer', pending({}, 'zonal'), /^$/],
  ['has just got one', pending(annotated('storage-provisioner', 'selected-node'), 'zonal'), /^$/],
  [
    'lost its first consumer when provisioning failed',
    pending(annotated('storage-provisioner'), 'zonal'),
    /^$/,
  ],
  ['has no class and no volume', pending({}), /no volume and no storage class/],
  ['is being deleted', { metadata: { deletionTimestamp: 'now' } }, /being deleted/],
  ['is missing', undefined, /^spec.x: PersistentVolumeClaim data does not exist/],
])('a claim that %s', async (_, claim, problem) => {
  expect(await problemOf(async () => claim)).toMatch(problem);
});

test('nothing is known against what may not be read', async () => {
  expect(await problemOf(() => Promise.reject(new ApiError(403, {})))).toBe('');
});
