import { reconciling, stalled, type Readiness } from '../../../schema/conditions.ts';
import { keyOf, type KubeObject } from '../../../schema/object.ts';
import { aborted } from '../../../kube/backoff.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { PODS } from '../../../kube/resources.ts';
import type { Environment } from '../../../runtime/controller/reconciler.ts';
import type { Runnable } from '../../../runtime/controller/runnable.ts';
import { readDeletionTime } from '../../../runtime/controller/finalizer.ts';
import { KAFKA_CLUSTERS, type KafkaCluster } from '../model/cluster.ts';
import { ZOOKEEPER } from '../model/nodes.ts';
import { isReady, projectPod, type Pod } from '../model/pod.ts';
import type { Admin } from './admin.ts';

/** A thousand topics of one cluster share one look at it. */
const FRESH_MS = 1000;

export interface ClusterLookup {
  cluster: KafkaCluster;
  /** Undefined while no broker is ready. */
  admin: Admin | undefined;
}

export async function listPods(client: Pick<KubeClient, 'list'>, { metadata }: KubeObject): Promise<Pod[]> {
  const labelSelector = `app=kafka,kafka_cr=${metadata.name},brokerId`;
  return (await client.list<Pod>(PODS, metadata.namespace, { labelSelector })).items.map(projectPod);
}

/** Where a topic or a user stands whose cluster cannot be asked. */
export function clusterUnavailable(key: string, lookup: ClusterLookup | undefined): Readiness {
  return lookup
    ? reconciling('WaitingForCluster', `No broker of KafkaCluster ${key} is ready`)
    : stalled(
        'ClusterNotFound',
        `spec.clusterRef: there is no KafkaCluster ${key}; create it, or correct the name`,
      );
}

/** The admin clients that the three kinds share. The library loads with the first of them. */
export class AdminClientPool implements Runnable {
  readonly problems = [];
  readonly #environment: Pick<Environment, 'client' | 'isDirect'>;
  readonly #admins = new Map<string, Admin>();
  readonly #lookups = new Map<string, Promise<ClusterLookup | undefined>>();

  constructor(environment: Pick<Environment, 'client' | 'isDirect'>) {
    this.#environment = environment;
  }

  async run(signal: AbortSignal): Promise<void> {
    await aborted(signal);
    this.close();
  }

  close(): void {
    for (const key of this.#admins.keys()) this.forget(key);
  }

  drain(): Promise<void> {
    return Promise.resolve();
  }

  /** Undefined if no broker is ready. */
  async connect({ metadata, status }: KafkaCluster, pods: Pod[]): Promise<Admin | undefined> {
    const key = keyOf(metadata);
    if (!pods.some((pod) => isReady(pod) && pod.metadata.labels?.isBrokerNode !== 'false')) {
      this.forget(key);
      return undefined;
    }
    const { Admin } = await import('./admin.ts');
    const { client, isDirect } = this.#environment;
    const admin = this.#admins.get(key) ?? new Admin(client, isDirect);
    this.#admins.set(key, admin);
    return admin.use(pods, status?.quorum !== ZOOKEEPER);
  }

  /** For topics and users. It reads the API server, since their cluster may be paused, or another operator's. */
  locate(key: string): Promise<ClusterLookup | undefined> {
    const known = this.#lookups.get(key);
    if (known) return known;
    const looking = this.#lookUp(key).finally(() =>
      setTimeout(() => this.#lookups.delete(key), FRESH_MS).unref(),
    );
    this.#lookups.set(key, looking);
    return looking;
  }

  /** Asks afresh, since `locate` may not yet know of a deletion. */
  async hasGone(key: string): Promise<boolean> {
    return !(await this.#read(key));
  }

  forget(key: string): void {
    this.#admins.get(key)?.use([]);
    this.#admins.delete(key);
  }

  async #read(key: string): Promise<KafkaCluster | undefined> {
    const { client } = this.#environment;
    const [namespace, name] = key.split('/');
    const cluster = await client.get<KafkaCluster>(KAFKA_CLUSTERS, { namespace, name });
    // A namespace that is being deleted takes its topics' resources first, and must not take their data.
    return cluster && !(await readDeletionTime(client, cluster)) ? cluster : undefined;
  }

  async #lookUp(key: string): Promise<ClusterLookup | undefined> {
    const { client } = this.#environment;
    const cluster = await this.#read(key);
    if (!cluster) {
      this.forget(key);
      return undefined;
    }
    return { cluster, admin: await this.connect(cluster, await listPods(client, cluster)) };
  }
}
