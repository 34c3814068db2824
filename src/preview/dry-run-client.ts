// The real cluster as `spillway plan` reads it: read-only, and with the files' objects laid over it.
import type { Access } from '../kube/access.ts';
import { KubeClient, pathOf, type ClientOptions, type Page } from '../kube/client.ts';
import { hasCode } from '../kube/errors.ts';
import type { Secret } from '../kube/objects.ts';
import { SECRETS } from '../kube/resources.ts';
import { sameJson } from '../schema/json.ts';
import { keyOf, type KubeObject, type Metadata, type Resource } from '../schema/object.ts';
import { appliedSecret } from './secrets.ts';

/** Options under which a client refuses every request but a GET, whichever method is called. */
export const READ_ONLY: ClientOptions = {
  timeoutMs: 30_000,
  beforeWrite() {
    throw new Error('a plan changes nothing');
  },
};

export const idOf = (
  { apiVersion, kind }: Pick<Resource, 'apiVersion' | 'kind'>,
  { name = '', namespace }: Partial<Metadata>,
): string => `${apiVersion} ${kind} ${keyOf({ name, namespace })}`;

/** A client that cannot write, and reads the cluster as if the planned objects had been applied. */
export class DryRunClient extends KubeClient {
  readonly #planned = new Map<string, KubeObject>();
  readonly #liveSecrets = new Map<string, Promise<Secret | undefined>>();
  readonly #lists = new Map<string, Promise<Page<KubeObject>>>();
  readonly #listed = new Map<string, KubeObject>();

  constructor(access: Access) {
    super(access, READ_ONLY);
  }

  overlay(object: KubeObject): void {
    this.#planned.set(idOf(object, object.metadata), object);
  }

  isOverlaid(resource: Resource, target: Partial<Metadata>): boolean {
    return this.#planned.has(idOf(resource, target));
  }

  /** Whether the files give this Secret other data than it has now. */
  async changesSecret(target: Partial<Metadata>): Promise<boolean> {
    const planned = this.#planned.get(idOf(SECRETS, target));
    if (!planned) return false;
    const live = await this.#liveSecret(target);
    return !live || !sameJson(live.data ?? {}, appliedSecret(planned, live).data);
  }

  /** The Secret in the cluster, read on demand. For a user who may not read it, the manifest is all there is. */
  #liveSecret(target: Partial<Metadata>): Promise<Secret | undefined> {
    const id = idOf(SECRETS, target);
    const reading =
      this.#liveSecrets.get(id) ??
      super.get<Secret>(SECRETS, target).catch((error: unknown) => {
        if (!hasCode(error, 403)) throw error;
        return undefined;
      });
    this.#liveSecrets.set(id, reading);
    return reading;
  }

  override async get<T extends KubeObject>(
    resource: Resource,
    target: Partial<Metadata>,
    { isMetadata = false } = {},
  ): Promise<T | undefined> {
    const planned = this.#planned.get(idOf(resource, target));
    if (!planned) return super.get<T>(resource, target, { isMetadata });
    return (
      planned.kind === SECRETS.kind && !isMetadata
        ? appliedSecret(planned, await this.#liveSecret(target))
        : planned
    ) as T;
  }

  /** Each list is asked for once, and an object is the same in all of them, so that passes see one moment. */
  override list<T extends KubeObject>(
    ...[resource, namespace, query]: Parameters<KubeClient['list']>
  ): Promise<Page<T>> {
    const { apiVersion, kind } = resource;
    const intern = (item: KubeObject): KubeObject => {
      const id = idOf(resource, item.metadata);
      // A planned object of a core kind is a bare manifest, with no UID or owner, and so cannot stand in a list.
      const planned = apiVersion === 'v1' ? undefined : this.#planned.get(id);
      if (!this.#listed.has(id)) this.#listed.set(id, planned ?? { ...item, apiVersion, kind });
      return this.#listed.get(id) as KubeObject;
    };
    const path = pathOf(resource, { namespace }, query);
    const listing =
      this.#lists.get(path) ??
      super.list(resource, namespace, query).then((page) => ({ ...page, items: page.items.map(intern) }));
    this.#lists.set(path, listing);
    return listing as Promise<Page<T>>;
  }
}
