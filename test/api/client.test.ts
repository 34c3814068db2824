import { expect, onTestFinished, test } from 'vitest';
import { startFaultProxy } from '../../sandbox/fault-proxy.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { accessFromKubeconfig } from '../../src/kube/kubeconfig.ts';
import { CONFIG_MAPS } from '../../src/kube/resources.ts';
import { sharedApiServer } from '../support/api-server.ts';

const server = sharedApiServer();

test('a deletion spares a successor in silence, and reports any other conflict', async () => {
  const proxy = await startFaultProxy(server.kubeconfig);
  const client = new KubeClient(await accessFromKubeconfig(proxy.kubeconfig, undefined), {
    timeoutMs: 60_000,
  });
  onTestFinished(() => client.close().then(() => proxy.stop()));
  const manifest = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: 'default', name: 'one' } };
  const first = await client.create(CONFIG_MAPS, manifest);
  await client.delete(CONFIG_MAPS, first.metadata);
  const second = await client.create(CONFIG_MAPS, manifest);

  await client.delete(CONFIG_MAPS, first.metadata);
  expect(proxy.requests.at(-1)?.status).toBe(409);
  expect(await client.get(CONFIG_MAPS, manifest.metadata)).toEqual(second);

  proxy.intercept(() => ({ type: 'answer', code: 409 }));
  await expect(client.delete(CONFIG_MAPS, second.metadata)).rejects.toMatchObject({ code: 409 });
});
