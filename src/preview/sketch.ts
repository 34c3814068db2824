// One object's children, in memory. Planners act on these as the operator does on the real ones.
import { randomUUID } from 'node:crypto';
import { pino } from 'pino';
import { formatPath, type FieldPath } from '../schema/finding.ts';
import { controllerOf, isRecord, keyOf, type KubeObject } from '../schema/object.ts';
import { Cache, type Source, type WatchScope } from '../kube/cache.ts';
import type { KubeClient } from '../kube/client.ts';
import { satisfies } from '../kube/drift.ts';
import { hasCode } from '../kube/errors.ts';
import type { ChildAction } from '../runtime/children/child-plan.ts';
import { Children } from '../runtime/children/children.ts';
import type { ConditionError } from '../runtime/status/condition-error.ts';
import { kindAndName } from '../runtime/children/ownership.ts';

export interface ChildChange {
  action: 'create' | 'update' | 'replace' | 'delete';
  kind: string;
  name: string;
  /** Those that an update sets. Their values are left out, since a child may hold a secret anywhere. */
  fields?: string[];
}

/** For caches that are filled by a list, and never watch. */
export const UNWATCHED: WatchScope = { namespaces: [], watchSeconds: 0, log: pino({ enabled: false }) };

const FIELD_DEPTH = 3;
const nameOf = (item: unknown): unknown => (isRecord(item) ? item.name : undefined);

/** What the API server has filled in, such as a node port, stays. */
function overlaid(live: unknown, wanted: unknown): unknown {
  if (Array.isArray(live) && Array.isArray(wanted))
    return wanted.map((item) =>
      overlaid(nameOf(item) && live.find((each) => nameOf(each) === nameOf(item)), item),
    );
  if (!isRecord(live) || !isRecord(wanted)) return wanted === undefined ? live : wanted;
  const entries = Object.entries(wanted).map(([key, value]) => [key, overlaid(live[key], value)]);
  return { ...live, ...Object.fromEntries(entries) };
}

function unsatisfied(live: unknown, wanted: unknown, path: FieldPath = []): FieldPath[] {
  if (satisfies(live, wanted) || String(path.at(-1)).startsWith('spillway.dev/')) return [];
  if (!isRecord(live) || !isRecord(wanted) || path.length === FIELD_DEPTH) return [path];
  return Object.keys(wanted).flatMap((key) => unsatisfied(live[key], wanted[key], [...path, key]));
}

/** Lists each kind once for each namespace, however many objects ask. */
export class Survey {
  readonly #client: KubeClient;
  readonly #caches = new Map<Source, Map<string | undefined, Promise<Cache>>>();

  /** The client is also asked for dry runs. */
  constructor(client: KubeClient) {
    this.#client = client;
  }

  async sketch(owner: KubeObject, sources: Source[]): Promise<Sketch> {
    const { namespace } = owner.metadata;
    const caches = sources.map((source) => {
      const known = this.#caches.get(source) ?? new Map<string | undefined, Promise<Cache>>();
      const cache = known.get(namespace) ?? this.#list(source, namespace);
      this.#caches.set(source, known.set(namespace, cache));
      return cache;
    });
    return new Sketch(this.#client, await Promise.all(caches), owner);
  }

  async #list(source: Source, namespace: string | undefined): Promise<Cache> {
    const { resource, labelSelector, optional } = source;
    const cache = new Cache(this.#client, source, UNWATCHED, () => undefined);
    const { items } = await this.#client
      .list(resource, namespace, { labelSelector })
      .catch((error: unknown) => {
        if (optional && hasCode(error, 403, 404)) return { items: [] };
        throw error;
      });
    for (const item of items) {
      const whole = { ...item, apiVersion: resource.apiVersion, kind: resource.kind };
      cache.store.put(source.project?.(whole) ?? whole);
    }
    return cache;
  }
}

export class Sketch extends Children {
  readonly #owner: KubeObject;
  readonly #before: Map<string, KubeObject>;
  readonly #now: Map<string, KubeObject>;
  /** The last thing that was sent for each, if that was a whole object. */
  readonly #sent = new Map<string, KubeObject>();

  constructor(client: KubeClient, caches: Cache[], owner: KubeObject) {
    super(client, caches);
    this.#owner = owner;
    const found = caches.flatMap(({ store }) => store.inGroup(keyOf(owner.metadata)));
    this.#before = new Map(found.map((child) => [kindAndName(child), child]));
    this.#now = new Map(this.#before);
  }

  override of(): KubeObject[] {
    return [...this.#now.values()];
  }

  override perform(_: KubeObject, action: ChildAction): Promise<void> {
    const identity = kindAndName('wanted' in action ? action.wanted : action.live);
    if ('wanted' in action) this.#sent.set(identity, action.wanted);
    if (action.type === 'delete') this.#now.delete(identity);
    else if (action.type === 'create')
      this.#now.set(identity, {
        ...action.wanted,
        metadata: { ...action.wanted.metadata, uid: randomUUID() },
      });
    else
      this.#now.set(
        identity,
        overlaid(action.live, 'patch' in action ? action.patch : action.wanted) as KubeObject,
      );
    return Promise.resolve();
  }

  /** Left until the planners are done: see `firstRejection`. */
  override dryRun(): Promise<undefined> {
    return Promise.resolve(undefined);
  }

  /** Asks the API server, by dry run, whether it would take the children that were sent. */
  firstRejection(): Promise<ConditionError | undefined> {
    // A dry run can only create, and a second Service cannot have the first one's ports.
    const sent = [...this.#sent].filter(
      ([identity, { kind }]) =>
        this.#now.has(identity) && !(kind === 'Service' && this.#before.has(identity)),
    );
    return super.dryRun(
      this.#owner,
      sent.map(([, child]) => child),
    );
  }

  /** Without the operator's own records, and pods that belong to a workload. */
  changes(): ChildChange[] {
    const all = new Map([...this.#before, ...this.#now]);
    return [...all].flatMap(([identity, child]): ChildChange[] => {
      const [was, is] = [this.#before.get(identity), this.#now.get(identity)];
      const { kind, metadata } = child;
      const isWorkloads =
        kind === 'Pod' && (controllerOf(child)?.kind ?? this.#owner.kind) !== this.#owner.kind;
      if (was === is || kind === 'ControllerRevision' || isWorkloads) return [];
      const named = { kind, name: metadata.name };
      if (!was || !is) return [{ action: was ? 'delete' : 'create', ...named }];
      if (was.metadata.uid !== is.metadata.uid) return [{ action: 'replace', ...named }];
      return [{ action: 'update', ...named, fields: unsatisfied(was, is).map(formatPath) }];
    });
  }
}
