import { reconciling, stalled } from '../../schema/conditions.ts';
import { digest } from '../../schema/json.ts';
import { controllerOf, keyOf, type KubeObject, type Metadata, type Resource } from '../../schema/object.ts';
import type { Cache } from '../../kube/cache.ts';
import { FIELD_MANAGER, type KubeClient } from '../../kube/client.ts';
import { satisfies } from '../../kube/drift.ts';
import { ApiError, hasCode } from '../../kube/errors.ts';
import type { ChildAction } from './child-plan.ts';
import { hasFinalizer } from '../controller/finalizer.ts';
import { ConditionError } from '../status/condition-error.ts';
import { asChildOf, kindAndName, isOwnedBy } from './ownership.ts';
import { isRejection, RejectedWriteBackoff } from './rejected-write-backoff.ts';

const ADDRESS_WAIT_MS = 5000;

function fingerprint(wanted: KubeObject, live: KubeObject): string {
  const { labels, annotations, ownerReferences, uid } = live.metadata;
  return digest(
    [wanted, { ...live, status: undefined, metadata: { labels, annotations, ownerReferences, uid } }],
    16,
  );
}

function explain(child: KubeObject, error: unknown): unknown {
  const name = kindAndName(child);
  if (isRejection(error)) {
    return new ConditionError(
      stalled('ChildRejected', `The API server rejects ${name}; correct the spec: ${error.message}`),
      error,
    );
  }
  if (hasCode(error, 404) && !error.message.includes('"')) {
    const remedy = `install what provides ${child.apiVersion}, or remove the field that asks for it`;
    return new ConditionError(
      stalled('KindMissing', `This cluster has no ${child.kind} kind; ${remedy}`),
      error,
    );
  }
  if (hasCode(error, 403))
    return new ConditionError(reconciling('Forbidden', `Cannot write ${name}: ${error.message}`), error);
  return error;
}

/** Makes what must exist before any other child does. */
type BeforeCreate = (owner: KubeObject) => Promise<void> | undefined;

/** Reads the objects that a resource owns from the caches, and carries out planned actions on them. */
export class Children {
  readonly #client: KubeClient;
  readonly #caches: Cache[];
  /**
   * For each owner, the children that differ from what was rendered even just after a write, because a webhook
   * or a person adds to them. Without this record they would be applied again in every pass.
   */
  readonly #tolerated = new Map<string, Map<string, string>>();
  readonly #rejections = new RejectedWriteBackoff();
  /** For each owner, when its Service was first refused its former address. */
  readonly #addressRefusedAt = new Map<string, number>();
  readonly #beforeCreate: BeforeCreate | undefined;
  readonly #owners: Resource | undefined;
  /** One read of the owner for each pass. The key is the owner's metadata, of which each pass has its own copy. */
  readonly #confirmations = new WeakMap<Metadata, Promise<KubeObject | undefined>>();

  /** Where a kind has several caches, the first must be the one that holds our own objects. */
  constructor(client: KubeClient, caches: Cache[], owners?: Resource, beforeCreate?: BeforeCreate) {
    this.#beforeCreate = beforeCreate;
    this.#client = client;
    this.#owners = owners;
    this.#caches = caches;
  }

  /** Every watched object that is grouped under this owner's name. */
  of(owner: KubeObject): KubeObject[] {
    const key = keyOf(owner.metadata);
    return this.#caches.flatMap((cache) => cache.store.inGroup(key));
  }

  async perform(owner: KubeObject, action: ChildAction): Promise<void> {
    const child = 'wanted' in action ? action.wanted : action.live;
    if (action.type === 'create' && this.of(owner).length === 0) await this.#beforeCreate?.(owner);
    const rejection =
      action.type === 'delete' && action.successor && (await this.#dryRunOne(owner, action.successor));
    if (rejection) throw rejection;
    try {
      await this.#rejections.send(keyOf(owner.metadata), kindAndName(child), action, () =>
        this.#send(owner, child, action),
      );
    } catch (error) {
      throw explain(child, error);
    }
  }

  /** Asks, by dry run, whether the API server would take these children. Returns the first rejection. */
  async dryRun(owner: KubeObject, children: KubeObject[]): Promise<ConditionError | undefined> {
    const rejections = await Promise.all(
      children.map((child) => this.#dryRunOne(owner, asChildOf(owner, child))),
    );
    return rejections.find(Boolean);
  }

  forget(ownerKey: string): void {
    this.#tolerated.delete(ownerKey);
    this.#addressRefusedAt.delete(ownerKey);
    this.#rejections.forget(ownerKey);
  }

  #send(owner: KubeObject, child: KubeObject, action: ChildAction): Promise<void> {
    if (action.type === 'create')
      return action.clusterIP ? this.#createAt(owner, child, action.clusterIP) : this.#create(owner, child);
    if (action.type === 'apply') return this.#apply(owner, child, action.live);
    if (action.type === 'patch') return this.#patch(child, action.patch);
    return this.#client.delete(this.#cacheOf(child).resource, child.metadata, action.graceSeconds);
  }

  #cacheOf({ kind }: KubeObject): Cache {
    const cache = this.#caches.find(({ resource }) => resource.kind === kind);
    if (!cache) throw new Error(`${kind} is not among the watched kinds`);
    return cache;
  }

  async #dryRunOne(owner: KubeObject, child: KubeObject): Promise<ConditionError | undefined> {
    const { resource, store } = this.#cacheOf(child);
    const exists = store.get(keyOf(child.metadata)) !== undefined;
    try {
      await this.#rejections.send(keyOf(owner.metadata), `dry run of ${kindAndName(child)}`, child, () =>
        this.#client.create(resource, child, { dryRun: true }),
      );
    } catch (error) {
      // The API server checks the name last, so "already exists" means that the child is valid. A quota counts the
      // old copy too.
      if (
        exists &&
        (hasCode(error, 409) || (hasCode(error, 403) && error.message.includes('exceeded quota')))
      )
        return undefined;
      // A Service's old copy still holds its node ports and its address.
      if (exists && hasCode(error, 422) && error.message.includes('already allocated')) return undefined;
      if (hasCode(error, 409))
        return this.#nameConflict(owner, await this.#client.get(resource, child.metadata));
      const explained = explain(child, error);
      if (explained instanceof ConditionError) return explained;
      throw error;
    }
    return undefined;
  }

  #nameConflict(owner: KubeObject, live: KubeObject | undefined): ConditionError | undefined {
    if (!live || isOwnedBy(live, owner)) return undefined;
    const controller = controllerOf(live);
    const whose = controller
      ? `belongs to another ${controller.kind}, ${controller.name}`
      : 'was not made for it';
    const message = `${kindAndName(live)} exists and ${whose}; delete that, or rename this ${owner.kind}`;
    return new ConditionError(stalled('NameTaken', message));
  }

  /**
   * Throws if the owner has been deleted. A child may be missing for that reason before the cache knows, and
   * making it again would start a pod for nothing. No read is needed for a new owner, which has had no children
   * to lose, or for one with our finalizer, which still exists and so has its children collected.
   */
  async #confirmOwner(owner: KubeObject & { status?: unknown }): Promise<void> {
    const { metadata, status } = owner;
    if (!this.#owners || !status || hasFinalizer(owner)) return;
    const reading = this.#confirmations.get(metadata) ?? this.#client.get(this.#owners, metadata);
    this.#confirmations.set(metadata, reading);
    const live = (await reading)?.metadata;
    if (live?.uid !== metadata.uid || live?.deletionTimestamp)
      throw new ApiError(409, { message: `${kindAndName(owner)} has been deleted` });
  }

  /** A plain create, since an apply would silently take over a stranger's object of the same name. */
  async #create(owner: KubeObject, wanted: KubeObject): Promise<void> {
    const { resource } = this.#cacheOf(wanted);
    await this.#confirmOwner(owner);
    try {
      await this.#record(owner, wanted, this.#client.create(resource, wanted));
    } catch (error) {
      const live = hasCode(error, 409) ? await this.#client.get(resource, wanted.metadata) : undefined;
      if (!live) throw error;
      const taken = this.#nameConflict(owner, live);
      if (taken) throw taken;
      // The object is the owner's after all: the answer to an earlier create was lost, or our label was removed.
      if (satisfies(live, wanted)) await this.#record(owner, wanted, Promise.resolve(live));
      else await this.#apply(owner, wanted, live);
    }
  }

  /**
   * Creates a Service at its former address. The API server frees that a moment after the old Service has gone,
   * so a refusal is retried for a while.
   */
  async #createAt(
    owner: KubeObject,
    service: KubeObject & { spec?: object },
    clusterIP: string,
  ): Promise<void> {
    const key = keyOf(owner.metadata);
    const placed = { ...service, spec: { ...service.spec, clusterIP } };
    try {
      await this.#create(owner, placed);
    } catch (error) {
      if (!hasCode(error, 422) || !error.message.includes('spec.clusterIP')) throw error;
      const since = this.#addressRefusedAt.get(key) ?? performance.now();
      this.#addressRefusedAt.set(key, since);
      if (performance.now() - since < ADDRESS_WAIT_MS)
        throw new ApiError(409, {
          message: `${kindAndName(service)} is waiting for its address, ${clusterIP}`,
        });
      await this.#create(owner, service);
    }
    this.#addressRefusedAt.delete(key);
  }

  async #apply(owner: KubeObject, wanted: KubeObject, live: KubeObject): Promise<void> {
    const tolerated = this.#tolerated.get(keyOf(owner.metadata))?.get(kindAndName(wanted));
    if (tolerated && tolerated === fingerprint(wanted, live)) return;
    await this.#convertOwnership(live);
    // The uid keeps this from creating the object anew, or changing a successor.
    const pinned = { ...wanted, metadata: { ...wanted.metadata, uid: live.metadata.uid } };
    await this.#record(owner, wanted, this.#client.apply(this.#cacheOf(wanted).resource, pinned));
  }

  async #patch(live: KubeObject, patch: { metadata?: object }): Promise<void> {
    const cache = this.#cacheOf(live);
    const metadata = { ...patch.metadata, uid: live.metadata.uid };
    await cache.write(
      live.metadata,
      this.#client.patch(cache.resource, live.metadata, { ...patch, metadata }),
    );
  }

  /** An apply prunes only what an earlier apply set, so the fields of our create are relabelled as applied. */
  async #convertOwnership(live: KubeObject): Promise<void> {
    const ours = (live.metadata.managedFields ?? []).map(({ manager, operation, subresource }) =>
      manager === FIELD_MANAGER && !subresource ? operation : undefined,
    );
    if (!ours.includes('Update') || ours.includes('Apply')) return;
    const cache = this.#cacheOf(live);
    const patch = [
      { op: 'replace', path: '/metadata/resourceVersion', value: live.metadata.resourceVersion },
      { op: 'replace', path: `/metadata/managedFields/${ours.indexOf('Update')}/operation`, value: 'Apply' },
    ];
    await cache.write(live.metadata, this.#client.patch(cache.resource, live.metadata, patch));
  }

  async #record(owner: KubeObject, wanted: KubeObject, request: Promise<KubeObject>): Promise<void> {
    const live = await this.#cacheOf(wanted).write(wanted.metadata, request);
    if (satisfies(live, wanted)) return;
    const key = keyOf(owner.metadata);
    const known = this.#tolerated.get(key) ?? new Map<string, string>();
    this.#tolerated.set(key, known.set(kindAndName(wanted), fingerprint(wanted, live)));
  }
}
