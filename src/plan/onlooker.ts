import { keyOf, type KubeObject, type Metadata, type Resource } from '../api/object.ts';
import type { Access } from '../kube/access.ts';
import { KubeClient, type ClientOptions } from '../kube/client.ts';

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
export class Onlooker extends KubeClient {
  readonly #planned = new Map<string, KubeObject>();

  constructor(access: Access) {
    super(access, READ_ONLY);
  }

  suppose(object: KubeObject): void {
    this.#planned.set(idOf(object.kind, object.metadata), object);
  }

  isSupposed(kind: string, target: Partial<Metadata>): boolean {
    return this.#planned.has(idOf(kind, target));
  }

  override async get<T extends KubeObject>(
    resource: Resource,
    target: Partial<Metadata>,
  ): Promise<T | undefined> {
    return (
      (this.#planned.get(idOf(resource.kind, target)) as T | undefined) ?? super.get<T>(resource, target)
    );
  }

  /** Later reads see it, as a planner that makes a Secret expects. */
  override create<T extends KubeObject>(_: Resource, object: T): Promise<T> {
    this.suppose(object);
    return Promise.resolve(object);
  }

  override async patch<T extends KubeObject>(resource: Resource, target: Partial<Metadata>): Promise<T> {
    return (await this.get<T>(resource, target)) as T;
  }
}
