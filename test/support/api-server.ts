import { afterAll, beforeAll } from 'vitest';
import { startApiServer, type ApiServer } from '../../sandbox/api-server.ts';
import { installCrds } from '../../sandbox/operator.ts';

/** One API server for a file of tests, with the CRDs of that role. It is empty until the tests start. */
export function useApiServer(crds: 'member' | 'hub' | 'none' = 'member'): ApiServer {
  const server = {} as ApiServer;
  beforeAll(async () => {
    Object.assign(server, await startApiServer());
    if (crds !== 'none') await installCrds(server.kubeconfig, crds);
  });
  afterAll(() => server.stop?.());
  return server;
}
