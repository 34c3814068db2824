import { expect, onTestFinished, test, vi } from 'vitest';
import { KubeClient } from '../kube/client.ts';
import { SECRETS } from '../kube/resources.ts';
import { DryRunClient } from './dry-run-client.ts';
import { MemoryClient } from './memory-client.ts';

const CLUSTERS = { apiVersion: 'example.com/v1', kind: 'Cluster', plural: 'clusters' };
const metadata = { namespace: 'shop', name: 'kafka' };

/** A cluster in which every list has one object, and files that give that object these fields. */
function memoryWith({ apiVersion, kind }: typeof CLUSTERS, planned: object) {
  const live = { items: [{ metadata, data: { a: 'live' } }] };
  const spies = [
    vi.spyOn(KubeClient.prototype, 'list').mockResolvedValue(live as never),
    vi.spyOn(KubeClient.prototype, 'get').mockResolvedValue(undefined),
  ];
  onTestFinished(() => spies.forEach((spy) => spy.mockRestore()));
  const reader = new DryRunClient({ server: 'https://plan.invalid' } as never);
  reader.overlay({ apiVersion, kind, metadata, ...planned });
  return new MemoryClient(reader);
}

const PLANNED = { data: { a: 'planned' } };

test('a list shows a planned resource, and so does a later get', async () => {
  const memory = memoryWith(CLUSTERS, PLANNED);
  expect((await memory.list(CLUSTERS, 'shop', {})).items).toMatchObject([PLANNED]);
  expect(await memory.get(CLUSTERS, metadata)).toMatchObject(PLANNED);
});

test('a list does not replace a planned Secret that has been read', async () => {
  const memory = memoryWith(SECRETS, PLANNED);
  await memory.get(SECRETS, metadata);
  await memory.list(SECRETS, 'shop', {});
  expect(await memory.get(SECRETS, metadata)).toMatchObject(PLANNED);
});
