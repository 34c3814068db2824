// Finds clusters through their adapter, and keeps one admin client for each.
import { aborted } from '../../../kube/backoff.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { isPodReady, type Pod } from '../../../kube/pods.ts';
import { PODS } from '../../../kube/resources.ts';
import { readDeletionTime } from '../../../runtime/controller/finalizer.ts';
import type { Environment } from '../../../runtime/controller/reconciler.ts';
import type { Runnable } from '../../../runtime/controller/runnable.ts';
import { reconciling, stalled, type Readiness } from '../../../schema/conditions.ts';
import { formatPath } from '../../../schema/finding.ts';
import { keyOf, type KubeObject } from '../../../schema/object.ts';
import type { KafkaClusterAdapter } from '../adapter.ts';
import type { KafkaClusterModel } from '../model/cluster.ts';
import { ZOOKEEPER } from '../model/nodes.ts';
import { projectPod } from '../model/pod.ts';
import type { Admin } from './admin.ts';

/** How long a lookup is reused, so that a thousand topics of one cluster share one. */
const FRESH_MS = 1000;

export interface ClusterLookup {
  cluster: KafkaClusterModel;
  /** Undefined while no broker is ready. */
  admin: Admin | undefined;
}

export async function listPods(
  client: Pick<KubeClient, 'list'>,
  { owner, naming }: KafkaClusterModel,
): Promise<Pod[]> {
  const labelSelector = naming.nodeLabelSelector;
  return (await client.list<Pod>(PODS, owner.metadata.namespace, { labelSelector })).items.map(projectPod);
}

/** An API's clusters, topics and users share one pool. The Kafka library loads with its first client. */
export class AdminClientPool implements Runnable {
  readonly problems = [];
  readonly #clusters: KafkaClusterAdapter;
  readonly #environment: Pick<Environment, 'client' | 'isDirect'>;
  readonly #admins = new Map<string, Admin>();
  readonly #lookups = new Map<string, Promise<ClusterLookup | undefined>>();

  constructor(clusters: KafkaClusterAdapter, environment: Pick<Environment, 'client' | 'isDirect'>) {
    this.#clusters = clusters;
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

  /** The cluster's admin client, connected to these pods. Undefined if no broker is ready. */
  async connect({ owner, naming, state }: KafkaClusterModel, pods: Pod[]): Promise<Admin | undefined> {
    const key = keyOf(owner.metadata);
    if (!pods.some((pod) => isPodReady(pod) && naming.isBrokerPod(pod))) {
      this.forget(key);
      return undefined;
    }
    const { Admin } = await import('./admin.ts');
    const { client, isDirect } = this.#environment;
    const admin = this.#admins.get(key) ?? new Admin(client, isDirect, naming.nodeIdOf);
    this.#admins.set(key, admin);
    return admin.use(pods, state.quorum !== ZOOKEEPER);
  }

  /** Finds a topic's or a user's cluster in the API server, since it may be paused, or another operator's. */
  locate(key: string): Promise<ClusterLookup | undefined> {
    const known = this.#lookups.get(key);
    if (known) return known;
    const looking = this.#lookUp(key).finally(() =>
      setTimeout(() => this.#lookups.delete(key), FRESH_MS).unref(),
    );
    this.#lookups.set(key, looking);
    return looking;
  }

  /** The readiness of a topic or a user whose cluster cannot be asked. */
  whyUnavailable(key: string, lookup: ClusterLookup | undefined): Readiness {
    const { kind, reference } = this.#clusters.fields;
    return lookup
      ? reconciling('WaitingForCluster', `No broker of ${kind} ${key} is ready`)
      : stalled(
          'ClusterNotFound',
          `${formatPath(reference)}: there is no ${kind} ${key}; create it, or correct the name`,
        );
  }

  /** The clusters of one namespace. */
  async list(namespace: string | undefined): Promise<KafkaClusterModel[]> {
    const { items } = await this.#environment.client.list(this.#clusters.definition.resource, namespace, {});
    return items.map((resource) => this.#clusters.toModel(resource));
  }

  /** Asks afresh, since `locate` may not yet know of a deletion. */
  async hasGone(key: string): Promise<boolean> {
    return !(await this.#read(key));
  }

  forget(key: string): void {
    this.#admins.get(key)?.use([]);
    this.#admins.delete(key);
  }

  async #read(key: string): Promise<KubeObject | undefined> {
    const { client } = this.#environment;
    const [namespace, name] = key.split('/');
    const cluster = await client.get(this.#clusters.definition.resource, { namespace, name });
    // A namespace that is being deleted takes its topics' resources first, and must not take their data.
    return cluster && !(await readDeletionTime(client, cluster)) ? cluster : undefined;
  }

  async #lookUp(key: string): Promise<ClusterLookup | undefined> {
    const { client } = this.#environment;
    const resource = await this.#read(key);
    if (!resource) {
      this.forget(key);
      return undefined;
    }
    const cluster = this.#clusters.toModel(resource);
    return { cluster, admin: await this.connect(cluster, await listPods(client, cluster)) };
  }
}
