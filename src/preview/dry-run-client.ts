import { sameJson } from '../schema/json.ts';
import { keyOf, type KubeObject, type Metadata, type Resource } from '../schema/object.ts';
import type { Access } from '../kube/access.ts';
import { KubeClient, type ClientOptions } from '../kube/client.ts';
import { hasCode } from '../kube/errors.ts';
import { SECRETS } from '../kube/resources.ts';
import { appliedSecret, type Secret } from './secrets.ts';

/** The client itself refuses every request but a GET, whichever way it is asked. */
export const READ_ONLY: ClientOptions = {
  timeoutMs: 30_000,
  beforeWrite() {
    throw new Error('a plan changes nothing');
  },
};

const idOf = (kind: string, { name = '', namespace }: Partial<Metadata>): string =>
  `${kind} ${keyOf({ name, namespace })}`;

/** Sees the cluster as if the planned objects had been applied. */
export class DryRunClient extends KubeClient {
  readonly #planned = new Map<string, KubeObject>();
  readonly #liveSecrets = new Map<string, Promise<Secret | undefined>>();

  constructor(access: Access) {
    super(access, READ_ONLY);
  }

  overlay(object: KubeObject): void {
    this.#planned.set(idOf(object.kind, object.metadata), object);
  }

  isOverlaid(kind: string, target: Partial<Metadata>): boolean {
    return this.#planned.has(idOf(kind, target));
  }

  /** Whether it is among the planned objects, with other data than it has now. */
  async changesSecret(target: Partial<Metadata>): Promise<boolean> {
    const planned = this.#planned.get(idOf(SECRETS.kind, target));
    if (!planned) return false;
    const live = await this.#liveSecret(target);
    return !live || !sameJson(live.data ?? {}, appliedSecret(planned, live).data);
  }

  /** Read only if somebody asks. For a user who may not read it, the manifest is all there is. */
  #liveSecret(target: Partial<Metadata>): Promise<Secret | undefined> {
    const id = idOf(SECRETS.kind, target);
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
    const planned = this.#planned.get(idOf(resource.kind, target));
    if (!planned) return super.get<T>(resource, target, { isMetadata });
    return (
      planned.kind === SECRETS.kind && !isMetadata
        ? appliedSecret(planned, await this.#liveSecret(target))
        : planned
    ) as T;
  }

  /** Later reads see it, as a planner that makes a Secret expects. */
  override create<T extends KubeObject>(_: Resource, object: T): Promise<T> {
    this.overlay(object);
    return Promise.resolve(object);
  }

  override async patch<T extends KubeObject>(resource: Resource, target: Partial<Metadata>): Promise<T> {
    return (await this.get<T>(resource, target)) as T;
  }
}
