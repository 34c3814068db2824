// One real API server for the fault tests, and a cache of the trials' objects in it.
import { randomInt } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { pino } from 'pino';
import type { KubeObject, Resource } from '../../src/schema/object.ts';
import { Cache } from '../../src/kube/cache.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { accessFromKubeconfig } from '../../src/kube/kubeconfig.ts';
import { startApiServer, type ApiServer } from '../api-server.ts';
import { installCrds } from '../operator.ts';

/** An id has no hexadecimal digits, since snapshots blank those. */
export const newTrialId = (): string =>
  `trial${String.fromCharCode(...Array.from({ length: 8 }, () => 103 + randomInt(20)))}`;

/** All that a trial owns has its id in its name or its namespace's. */
export const trialIdIn = (text = ''): string | undefined => /trial[g-z]{8}/.exec(text)?.[0];

export interface Site {
  server: ApiServer;
  client: KubeClient;
  objectsOf(trialId: string): KubeObject[];
  /** Calls `listener` after any change to a trial's objects. */
  follow(listener: (trialId: string) => void): void;
  stop(): Promise<void>;
}

export async function startSite(resources: Resource[], crds?: 'member' | 'hub'): Promise<Site> {
  const server = await startApiServer();
  const client = new KubeClient(await accessFromKubeconfig(server.kubeconfig, undefined), {
    timeoutMs: 60_000,
  });
  const halt = new AbortController();
  setMaxListeners(0, halt.signal);
  const stop = async (): Promise<void> => {
    halt.abort();
    await client.close();
    await server.stop();
  };
  try {
    if (crds) await installCrds(server.kubeconfig, crds);
  } catch (error) {
    await stop();
    throw error;
  }

  const listeners: ((trialId: string) => void)[] = [];
  const scope = { namespaces: [], watchSeconds: 600, log: pino({ enabled: false }) };
  const groupOf = ({ metadata }: KubeObject): string | undefined =>
    trialIdIn(`${metadata.namespace} ${metadata.name}`);
  const caches = resources.map(
    (resource) =>
      new Cache(client, { resource, groupOf }, scope, (id) => listeners.forEach((listener) => listener(id))),
  );
  for (const cache of caches) void cache.run(halt.signal, () => undefined);
  return {
    server,
    client,
    objectsOf: (id) => caches.flatMap(({ store }) => store.inGroup(id)),
    follow: (listener) => void listeners.push(listener),
    stop,
  };
}
