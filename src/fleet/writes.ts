// The few ways in which the fleet changes an object. Each is a no-op unless something differs, and
// succeeds only over the version that the pass read.
import { sameJson } from '../schema/json.ts';
import type { KubeObject, Labels } from '../schema/object.ts';
import type { Cache } from '../kube/cache.ts';
import type { KubeClient } from '../kube/client.ts';
import { hasCode } from '../kube/errors.ts';
import { NAMESPACES } from '../kube/resources.ts';
import type { EventRecorder } from '../runtime/status/events.ts';
import {
  eventsBetween,
  reportedStatus,
  writeStatus,
  type ManagedObject,
  type StatusInput,
} from '../runtime/status/status.ts';
import type { LabelsAndAnnotations } from './model/metadata.ts';

function changesBetween(old: Labels = {}, next: Labels = old): Record<string, string | null> | undefined {
  const keys = Object.keys({ ...old, ...next }).filter((key) => old[key] !== next[key]);
  return keys.length > 0 ? Object.fromEntries(keys.map((key) => [key, next[key] ?? null])) : undefined;
}

/** A merge patch that gives the object these labels, annotations and finalizers, or undefined if it has them. */
export function metadataPatch(
  { metadata }: KubeObject,
  next: Partial<LabelsAndAnnotations> & { finalizers?: string[] },
): object | undefined {
  const changes = {
    labels: changesBetween(metadata.labels, next.labels),
    annotations: changesBetween(metadata.annotations, next.annotations),
    finalizers: sameJson(metadata.finalizers ?? [], next.finalizers) ? undefined : next.finalizers,
  };
  return sameJson(changes, {})
    ? undefined
    : { metadata: { ...changes, resourceVersion: metadata.resourceVersion } };
}

export const withFinalizers = (old: string[] = [], ...added: string[]): string[] => [
  ...new Set([...old, ...added]),
];

export class Writer {
  readonly #client: KubeClient;
  readonly #events: EventRecorder;

  constructor(client: KubeClient, events: EventRecorder) {
    this.#client = client;
    this.#events = events;
  }

  /** Creates `next`, or replaces `old` with it. */
  async save<T extends KubeObject>(cache: Cache<T>, old: T | undefined, next: T): Promise<T> {
    if (old && sameJson(old, next)) return old;
    const request = old
      ? this.#client.replace(cache.resource, next)
      : this.#client.create(cache.resource, next);
    return cache.write(next.metadata, request);
  }

  async patchMetadata<T extends KubeObject>(
    cache: Cache<T>,
    object: T,
    next: Parameters<typeof metadataPatch>[1],
  ): Promise<T> {
    const patch = metadataPatch(object, next);
    if (!patch) return object;
    return cache.edit(object.metadata, this.#client.patch<T>(cache.resource, object.metadata, patch));
  }

  async removeFinalizers<T extends KubeObject>(cache: Cache<T>, object: T, ...ours: string[]): Promise<void> {
    const finalizers = (object.metadata.finalizers ?? []).filter((name) => !ours.includes(name));
    await this.patchMetadata(cache, object, { finalizers }).catch((error: unknown) => {
      if (!hasCode(error, 404)) throw error;
    });
  }

  /** Writes status, and returns whether it did. Only a stall becomes an Event, as good news would cost a write each time. */
  async report<T extends ManagedObject>(
    cache: Cache<T>,
    object: T,
    report: StatusInput<NonNullable<T['status']>>,
  ): Promise<boolean> {
    const status = reportedStatus(object, report, Date.now());
    if (!(await writeStatus(this.#client, cache, object, status))) return false;
    const stalls = { conditions: status.conditions?.filter(({ type }) => type === 'Stalled') };
    for (const event of eventsBetween(object.status, stalls)) this.#events.record(object, event);
    return true;
  }
}

/** Returns the namespace, which may be on its way out. */
export async function ensureNamespace(client: KubeClient, name: string): Promise<KubeObject> {
  const { apiVersion, kind } = NAMESPACES;
  return (
    (await client.get(NAMESPACES, { name })) ??
    client.create(NAMESPACES, { apiVersion, kind, metadata: { name } })
  );
}

/** What tells one cluster from every other. */
export async function clusterIdOf(client: KubeClient): Promise<string> {
  const uid = (await client.get(NAMESPACES, { name: 'kube-system' }))?.metadata.uid;
  if (!uid) throw new Error('it has no kube-system namespace');
  return uid;
}
