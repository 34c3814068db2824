// A Kubernetes client whose writes go to memory, where later reads find them. Whatever has not been written
// is read from a backend: the real cluster, or stand-ins for it.
import { randomUUID } from 'node:crypto';
import { timestamp } from '../schema/conditions.ts';
import { parseJson, sameJson, toJson } from '../schema/json.ts';
import { controllerOf, isRecord, type KubeObject, type Metadata, type Resource } from '../schema/object.ts';
import type { Access } from '../kube/access.ts';
import { KubeClient, type Page } from '../kube/client.ts';
import { ApiError } from '../kube/errors.ts';
import { idOf, READ_ONLY } from './dry-run-client.ts';

export type Backend = Pick<KubeClient, 'get' | 'list'>;
type Stored = KubeObject & { spec?: unknown };

/** A request that is not overridden below fails here, before it has a connection. */
const NO_ACCESS: Access = {
  server: 'https://plan.invalid',
  namespace: '',
  inCluster: false,
  credentials: () => Promise.reject(new Error('a plan does not ask for that')),
};

const nameOf = (item: unknown): unknown => (isRecord(item) ? item.name : undefined);

/** Serves for an apply and for a merge patch. What the API server has filled in, such as a node port, stays. */
function merge(live: unknown, sent: unknown): unknown {
  if (Array.isArray(live) && Array.isArray(sent))
    return sent.map((item) =>
      merge(nameOf(item) && live.find((each) => nameOf(each) === nameOf(item)), item),
    );
  if (!isRecord(sent)) return sent === undefined ? live : (sent ?? undefined);
  const base = isRecord(live) ? live : {};
  const entries = Object.entries(sent).map(([key, value]) => [key, merge(base[key], value)]);
  return { ...base, ...Object.fromEntries(entries) };
}

/** Takes the terms that reconcilers use: `a`, `!a`, `a=b` and `a in (b,c)`. */
function isSelected({ metadata: { labels = {} } }: KubeObject, selector = ''): boolean {
  return [...selector.matchAll(/(!?)([^,= ]+)(?:=([^,]*)| in \((.*?)\))?/g)].every(
    ([, not, key = '', value, values = value]) =>
      values === undefined
        ? Object.hasOwn(labels, key) === !not
        : values.split(',').includes(labels[key] ?? ','),
  );
}

export class MemoryClient extends KubeClient {
  /** By id, the last whole object or patch that the reconciler sent. */
  readonly sent = new Map<string, { body: object; whole?: KubeObject }>();
  /** The simulation's clock. */
  now = Date.now();
  /** Rises with each change. It starts above any real resource version, so that caches take ours for newer. */
  version = 10n ** 24n;
  readonly #backend: Backend;
  readonly #read = new Map<string, KubeObject>();
  /** Undefined for an object that has been deleted. */
  readonly #written = new Map<string, KubeObject | undefined>();

  constructor(backend: Backend) {
    super(NO_ACCESS, READ_ONLY);
    this.#backend = backend;
  }

  objects(): KubeObject[] {
    return [...new Map([...this.#read, ...this.#written]).values()].flatMap((object) => object ?? []);
  }

  /** Only among the objects that have been read or written. */
  find(object: KubeObject): KubeObject | undefined {
    const id = idOf(object, object.metadata);
    return this.#written.has(id) ? this.#written.get(id) : this.#read.get(id);
  }

  put<T extends KubeObject>(object: T): T {
    const metadata = {
      ...object.metadata,
      uid: object.metadata.uid ?? randomUUID(),
      creationTimestamp: object.metadata.creationTimestamp ?? timestamp(this.now),
      generation: object.metadata.generation ?? 1,
      resourceVersion: String(++this.version),
    };
    const stored = parseJson(toJson({ ...object, metadata })) as T;
    this.#written.set(idOf(stored, metadata), stored);
    return stored;
  }

  /** With the objects that it controls, as the garbage collector would. */
  remove(object: KubeObject): void {
    this.#written.set(idOf(object, object.metadata), undefined);
    this.version++;
    for (const each of this.objects()) if (controllerOf(each)?.uid === object.metadata.uid) this.remove(each);
  }

  override async get<T extends KubeObject>(
    resource: Resource,
    target: Partial<Metadata>,
    options?: { isMetadata?: boolean },
  ): Promise<T | undefined> {
    const id = idOf(resource, target);
    if (this.#written.has(id) || this.#read.has(id))
      return (this.#written.has(id) ? this.#written : this.#read).get(id) as T | undefined;
    const found = await this.#backend.get<T>(resource, target, options);
    if (found && !options?.isMetadata) this.#read.set(id, found);
    return found;
  }

  override async list<T extends KubeObject>(
    resource: Resource,
    namespace: string | undefined,
    query: { labelSelector?: string },
  ): Promise<Page<T>> {
    const page = await this.#backend.list<T>(resource, namespace, query);
    for (const item of page.items) {
      const id = idOf(resource, item.metadata);
      if (!this.#read.has(id)) this.#read.set(id, item);
    }
    const unwritten = page.items.filter(({ metadata }) => !this.#written.has(idOf(resource, metadata)));
    const written = [...this.#written.values()].filter(
      (each) =>
        each?.kind === resource.kind &&
        each.apiVersion === resource.apiVersion &&
        (namespace === undefined || each.metadata.namespace === namespace) &&
        isSelected(each, query.labelSelector),
    );
    return { ...page, items: [...unwritten, ...(written as T[])] };
  }

  /** A dry run passes. The real API server is asked once, at the end, about all that was sent. */
  override async create<T extends KubeObject>(
    resource: Resource,
    object: T,
    { dryRun = false } = {},
  ): Promise<T> {
    if (dryRun) return object;
    this.sent.set(idOf(resource, object.metadata), { body: object, whole: object });
    return this.put(object);
  }

  override async replace<T extends KubeObject>(_: Resource, object: T): Promise<T> {
    return this.put(object);
  }

  override apply<T extends KubeObject>(resource: Resource, object: T): Promise<T> {
    const { uid, ...metadata } = object.metadata;
    return this.#update(resource, metadata, object, { ...object, metadata });
  }

  /** The only JSON Patch that reconcilers send is about managed fields, which nothing here reads. */
  override async patch<T extends KubeObject>(
    resource: Resource,
    target: Partial<Metadata>,
    patch: object,
  ): Promise<T> {
    return Array.isArray(patch)
      ? ((await this.get(resource, target)) as T)
      : this.#update(resource, target, patch);
  }

  override async delete(resource: Resource, metadata: Metadata): Promise<void> {
    const live = await this.get(resource, metadata);
    if (live) this.remove(live);
  }

  async #update<T extends KubeObject>(
    resource: Resource,
    target: Partial<Metadata>,
    body: object,
    whole?: KubeObject,
  ): Promise<T> {
    const live = await this.get<Stored>(resource, target);
    if (!live) throw new ApiError(404, { message: `${resource.plural} "${target.name}" not found` });
    const id = idOf(resource, target);
    this.sent.set(id, { body, whole: whole ?? this.sent.get(id)?.whole });
    const next = merge(live, body) as Stored;
    if (sameJson(live, next)) return live as T;
    const generation = (live.metadata.generation ?? 1) + Number(!sameJson(live.spec, next.spec));
    return this.put({ ...next, metadata: { ...next.metadata, generation } } as T);
  }
}
