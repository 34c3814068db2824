// The api tier's global set-up: one API server for all the files that need no more than a namespace.
import type { TestProject } from 'vitest/node';
import { startApiServer, type ApiServer } from '../../sandbox/api-server.ts';
import { kubectl } from '../../sandbox/kubectl.ts';
import { installCrds } from '../../sandbox/operator.ts';
import { POD_GROUP_CRD } from './manifests.ts';

declare module 'vitest' {
  interface ProvidedContext {
    apiServer: ApiServerAccess;
  }
}

/** Leaves out whatever would stop the server under another file's tests. */
export type ApiServerAccess = Pick<ApiServer, 'kubeconfig' | 'url'>;

export async function setup(project: TestProject): Promise<() => Promise<void>> {
  const server = await startApiServer();
  const { kubeconfig, url } = server;
  await kubectl(kubeconfig, ['apply', '-f', '-'], { input: JSON.stringify(POD_GROUP_CRD) });
  await installCrds(kubeconfig);
  project.provide('apiServer', { kubeconfig, url });
  return () => server.stop();
}
