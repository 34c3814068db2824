import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { authority } from '../../test/support/kafka-authorities.ts';
import { routeDirectly } from './service-route.ts';

test('the direct route reaches a port with TLS, whatever authority its certificate has', async () => {
  const { cert, key } = await authority('private');
  const server = createServer({ cert, key }, (request, response) => response.end(request.url));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const { port } = server.address() as AddressInfo;
  const service = { namespace: 'jobs', name: 'rest', port, pod: { name: 'a', address: '127.0.0.1' } };
  const route = routeDirectly('cluster.local', { timeoutMs: 5000 });
  const request = { method: 'GET', path: '/overview', timeoutMs: 5000 } as const;
  expect(await route({ ...service, isTls: true }, request)).toEqual({ statusCode: 200, text: '/overview' });
  await expect(route(service, request)).rejects.toThrow();
});
