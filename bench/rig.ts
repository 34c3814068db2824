// What the operator and the floor have in common: the server, its contents and the stop clock.
import { startApiServer, type ApiServer } from '../sandbox/api-server.ts';
import { startFaultProxy, type ProxiedRequest } from '../sandbox/fault-proxy.ts';
import { kubectl } from '../sandbox/kubectl.ts';
import { installCrds, startOperator } from '../sandbox/operator.ts';
import { waitFor } from '../sandbox/wait.ts';
import type { KubeObject, Metadata, Resource } from '../src/schema/object.ts';
import { FLINK_CLUSTERS, type FlinkCluster } from '../src/apis/flinkoperator/resource.ts';
import { KubeClient } from '../src/kube/client.ts';
import { hasCode } from '../src/kube/errors.ts';
import { accessFromKubeconfig } from '../src/kube/kubeconfig.ts';
import { OWNER_KIND_LABEL } from '../src/runtime/children/ownership.ts';

export const NAMESPACE = 'default';
export const IN_FLIGHT = 16;
const WATCH_TIMEOUT_MS = 1_800_000;

/** The operator's writes for one cluster, without Events: one for each child, and the status. */
export interface Recording {
  cluster: Metadata;
  writes: ProxiedRequest[];
}

export interface Rig {
  server: ApiServer;
  client: KubeClient;
  recording: Recording;
  stop(): Promise<void>;
}

/** Works through the items in order, `IN_FLIGHT` at a time. */
export async function inParallel<T>(items: T[], work: (item: T) => Promise<unknown>): Promise<void> {
  const remaining = items.values();
  const lane = async (): Promise<void> => {
    for (const item of remaining) await work(item);
  };
  await Promise.all(Array.from({ length: IN_FLIGHT }, lane));
}

async function createCluster(client: KubeClient, name: string): Promise<Metadata> {
  const { apiVersion, kind } = FLINK_CLUSTERS;
  const spec = { image: { name: 'flink:1.20.0' } };
  const cluster = { apiVersion, kind, metadata: { namespace: NAMESPACE, name }, spec };
  return (await client.create<KubeObject>(FLINK_CLUSTERS, cluster)).metadata;
}

export async function createClusters(client: KubeClient, count: number): Promise<Metadata[]> {
  const names = Array.from({ length: count }, (_, i) => `bench-${String(i).padStart(6, '0')}`);
  const clusters: Metadata[] = [];
  await inParallel(names, async (name) => clusters.push(await createCluster(client, name)));
  return clusters;
}

/** Runs the operator on one cluster, and removes every trace, so that no Service is present afterwards. */
async function record(server: ApiServer, client: KubeClient): Promise<Recording> {
  const cluster = await createCluster(client, 'bench-sample');
  const proxy = await startFaultProxy(server.kubeconfig);
  const operator = startOperator(proxy.kubeconfig);
  try {
    await waitFor('a status', () => proxy.requests.some(({ method, status }) => method === 'PUT' && status));
  } finally {
    await operator.stop();
    await proxy.stop();
  }
  const writes = proxy.requests.filter(({ method, path }) => method !== 'GET' && !path.includes('/events'));
  if (writes.some(({ status = 500 }) => status >= 300) || writes.at(-1)?.method !== 'PUT')
    throw new Error(`The sample cluster did not start cleanly: ${JSON.stringify(operator.log)}`);
  await client.delete(FLINK_CLUSTERS, cluster);
  const kinds = new Set(childResources({ cluster, writes }).map(({ plural }) => plural));
  await kubectl(server.kubeconfig, ['delete', [...kinds].join(','), '--selector', OWNER_KIND_LABEL]);
  return { cluster, writes };
}

/** One entry for each child of a cluster. */
function childResources({ writes }: Recording): Resource[] {
  return writes.slice(0, -1).map(({ path, body = '' }) => {
    const { apiVersion, kind } = JSON.parse(body) as KubeObject;
    return { apiVersion, kind, plural: /([^/?]+)\?/.exec(path)?.[1] ?? '' };
  });
}

/** A fresh API server with the CRDs, no nodes and no controllers. */
export async function startRig(): Promise<Rig> {
  const server = await startApiServer();
  const access = await accessFromKubeconfig(server.kubeconfig, undefined);
  const client = new KubeClient(access, { timeoutMs: 60_000 });
  const stop = async (): Promise<void> => {
    await client.close();
    await server.stop();
  };
  try {
    await installCrds(server.kubeconfig);
    return { server, client, recording: await record(server, client), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** Reports every change from now on. It resumes: the server ends watches on a new CRD, and any that falls behind. */
export async function follow<T extends KubeObject>(
  { server, client }: Pick<Rig, 'server' | 'client'>,
  resource: Resource,
  onChange: (object: T) => void,
): Promise<{ failed: Promise<never>; close: () => Promise<void> }> {
  let { resourceVersion } = (await client.list(resource, NAMESPACE, { limit: 1 })).metadata;
  const access = await accessFromKubeconfig(server.kubeconfig, undefined);
  const watcher = new KubeClient(access, { timeoutMs: WATCH_TIMEOUT_MS });
  // Closing the client makes the watch fail, and so ends this.
  async function watch(onOpen: () => void): Promise<never> {
    for (;;) {
      const options = {
        namespace: NAMESPACE,
        query: { resourceVersion },
        timeoutMs: WATCH_TIMEOUT_MS,
        onOpen,
      };
      await watcher
        .watch<T>(resource, options, ({ object }) => {
          resourceVersion = object.metadata.resourceVersion ?? resourceVersion;
          onChange(object);
        })
        .catch((error: unknown) => {
          if (!hasCode(error, 429)) throw error;
        });
    }
  }
  return new Promise((resolve, reject) => {
    const failed = watch(() => resolve({ failed, close: () => watcher.close() }));
    failed.catch(reject);
  });
}

async function checkChildren(
  { client, recording }: Rig,
  clusters: number,
  lastRevision: number,
): Promise<void> {
  const resources = childResources(recording);
  let inTime = 0;
  for (const resource of new Map(resources.map((each) => [each.kind, each])).values()) {
    const { items } = await client.list(resource, NAMESPACE, { labelSelector: OWNER_KIND_LABEL });
    inTime += items.filter(({ metadata }) => Number(metadata.resourceVersion) < lastRevision).length;
  }
  if (inTime !== resources.length * clusters)
    throw new Error(`${inTime} of ${resources.length * clusters} children were there when the clock stopped`);
}

/**
 * Seconds from calling `start` until every cluster has its final status. The clock is one watch, the same
 * for both sides. That all children came before the last status is checked later, from etcd's revisions.
 */
export async function timeUntilWritten(
  rig: Rig,
  clusters: number,
  start: () => Promise<unknown>,
): Promise<{ seconds: number; verify: () => Promise<void> }> {
  const done = new Set<string>();
  let finish!: (revision: number) => void;
  const finished = new Promise<number>((resolve) => (finish = resolve));
  const watch = await follow<FlinkCluster>(rig, FLINK_CLUSTERS, ({ metadata, status }) => {
    if (status?.conditions?.some(({ reason }) => reason === 'WaitingForPods')) done.add(metadata.name);
    if (done.size === clusters) finish(Number(metadata.resourceVersion));
  });
  try {
    const startedAt = performance.now();
    const lastRevision = await Promise.race([finished, watch.failed, start().then(() => finished)]);
    const seconds = (performance.now() - startedAt) / 1000;
    return { seconds, verify: () => checkChildren(rig, clusters, lastRevision) };
  } finally {
    await watch.close();
  }
}
