import { afterAll, beforeAll, inject } from 'vitest';
import { startApiServer, type ApiServer } from '../../sandbox/api-server.ts';
import { installCrds } from '../../sandbox/operator.ts';
import type { ApiServerAccess } from './shared-api-server.ts';

/**
 * The API server that other files use at the same time, with a member's CRDs. A test must confine its operator
 * to its own namespace. To change a CRD, watch every namespace or restart the server, take `useApiServer`.
 */
export const sharedApiServer = (): ApiServerAccess => inject('apiServer');

/** An API server for this file alone, with the CRDs of that role. It is empty until the tests start. */
export function useApiServer(crds: 'member' | 'hub' | 'none' = 'member'): ApiServer {
  const server = {} as ApiServer;
  beforeAll(async () => {
    Object.assign(server, await startApiServer());
    if (crds !== 'none') await installCrds(server.kubeconfig, crds);
  });
  afterAll(() => server.stop?.());
  return server;
}
