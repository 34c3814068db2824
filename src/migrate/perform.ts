// Makes the requests of a migration's step.
import { setTimeout as sleep } from 'node:timers/promises';
import { installCrd, waitUntilServed } from '../kube/crds.ts';
import { hasCode } from '../kube/errors.ts';
import { DEPLOYMENTS } from '../kube/resources.ts';
import { isRunning } from './deployments.ts';
import type { Deployment, Request } from './model.ts';
import { listLivePods, type Clients } from './observe.ts';

async function waitUntilStopped({ host }: Clients, deployment: Deployment, seconds: number): Promise<void> {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    const live = await host.get<Deployment>(DEPLOYMENTS, deployment.metadata);
    if (live && isRunning(live)) throw new Error('something has scaled it up again, such as a GitOps tool');
    const pods = await listLivePods(host, deployment);
    if (pods.length === 0 && !live?.status?.replicas) return;
    const left = pods.map(({ metadata }) => metadata.name).join(', ') || 'one';
    if (Date.now() > deadline) throw new Error(`${left} is still there after ${seconds} s`);
    await sleep(250);
  }
}

export async function perform(request: Request, clients: Clients, waitSeconds: number): Promise<unknown> {
  const { client, host } = clients;
  switch (request.type) {
    case 'scale':
      return host.patch(DEPLOYMENTS, request.live.metadata, request.patch);
    case 'await-stop':
      return waitUntilStopped(clients, request.live, waitSeconds);
    case 'install-crd':
      await installCrd(client, request.crd, true);
      return waitUntilServed(client, request.crd);
    case 'create':
      return client.create(request.resource, request.object);
    case 'delete':
      return client.delete(request.resource, request.live.metadata);
    case 'patch': {
      const { resource, live, patch, subresource } = request;
      return client.patch(resource, { ...live.metadata, subresource }, patch).catch((error: unknown) => {
        if (!hasCode(error, 404)) throw error;
      });
    }
  }
}
