// Tells a resource that was deleted on purpose from one that went along with its namespace, its CRD or its owner.
import type { KubeClient } from '../../kube/client.ts';
import { API_VERSION_PATTERN } from '../../kube/discovery.ts';
import { hasCode } from '../../kube/errors.ts';
import { NAMESPACES } from '../../kube/resources.ts';
import { batched } from '../../runtime/controller/batch.ts';
import { keyOf, type KubeObject, type OwnerReference, type Resource } from '../../schema/object.ts';

/** Discovery follows a CRD's deletion by a moment, and one command deletes its objects one after another. */
const SETTLE_MS = 2000;

interface Discovered {
  resources: { name: string; kind: string; namespaced: boolean; verbs: string[] }[];
}

/** Data may be deleted only if there is neither a cause nor a wait. */
interface DeletionCheck {
  /** Why the deletion was not meant for this resource, worded to follow "because". */
  cause?: string;
  /** How long to wait, if it is too early to tell. */
  waitMs?: number;
}

export class DeletionChecker {
  readonly #client: KubeClient;
  readonly #firstSeen = new Map<string, { uid?: string; at: number }>();
  /** Deletions come in bursts, which share their reads. No answer is older than its question. */
  readonly #read: (path: string) => Promise<PromiseSettledResult<unknown>>;

  constructor(client: KubeClient) {
    this.#client = client;
    this.#read = batched(Infinity, (paths: string[]) => {
      const reads = new Map([...new Set(paths)].map((path) => [path, client.read(path)]));
      return Promise.allSettled(paths.map(async (path) => reads.get(path)));
    });
  }

  /**
   * Throws if a read fails. With `followsOwner`, the deletion of an owner counts as this resource's own,
   * unless the owner went with its CRD.
   */
  async check(object: KubeObject, resource: Resource, followsOwner: boolean): Promise<DeletionCheck> {
    const { metadata } = object;
    const known = this.#firstSeen.get(keyOf(metadata));
    const seen = known && known.uid === metadata.uid ? known : { uid: metadata.uid, at: performance.now() };
    this.#firstSeen.set(keyOf(metadata), seen);
    const waitMs = seen.at + SETTLE_MS - performance.now();

    const namespace = await this.#get<KubeObject>(`/api/v1/${NAMESPACES.plural}/${metadata.namespace}`);
    if (!namespace || namespace.metadata.deletionTimestamp)
      return { cause: 'its namespace is being deleted' };
    if (!(await this.#served(resource))) return { cause: `the ${resource.kind} CRD is being deleted` };
    const causes = await Promise.all(
      (metadata.ownerReferences ?? []).map((owner) => this.#causeIn(owner, metadata.namespace, followsOwner)),
    );
    // The garbage collector deletes only what has no owner left.
    if (causes.length > 0 && causes.every(Boolean)) return { cause: causes[0] };
    return waitMs > 0 ? { waitMs } : {};
  }

  forget(key: string): void {
    this.#firstSeen.delete(key);
  }

  async #get<T>(path: string): Promise<T | undefined> {
    const result = await this.#read(path);
    if (result.status === 'fulfilled') return result.value as T;
    if (hasCode(result.reason, 404)) return undefined;
    throw result.reason;
  }

  /** Discovery drops `create` from a kind whose CRD is being deleted. Unlike the CRD, it needs no permission. */
  async #served({ apiVersion, kind }: Pick<Resource, 'apiVersion' | 'kind'>): Promise<Resource | undefined> {
    if (!new RegExp(API_VERSION_PATTERN).test(apiVersion)) return undefined;
    const group = await this.#get<Discovered>(`${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`);
    const found = group?.resources.find((each) => each.kind === kind && !each.name.includes('/'));
    if (!found?.verbs.includes('create')) return undefined;
    return { apiVersion, kind, plural: found.name, isClusterScoped: !found.namespaced };
  }

  async #causeIn(
    owner: OwnerReference,
    namespace: string | undefined,
    followsOwner: boolean,
  ): Promise<string | undefined> {
    const named = `its owner, ${owner.kind} ${owner.name},`;
    const resource = await this.#served(owner);
    if (!resource) return `${named} went with its CRD`;
    if (followsOwner) return undefined;
    try {
      const target = { namespace: resource.isClusterScoped ? undefined : namespace, name: owner.name };
      const live = (await this.#client.get(resource, target))?.metadata;
      return live?.uid === owner.uid && !live.deletionTimestamp ? undefined : `${named} was deleted`;
    } catch (error) {
      if (hasCode(error, 403)) return `${named} may have been deleted, and the operator may not read it`;
      throw error;
    }
  }
}
