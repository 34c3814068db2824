import type { KubeObject, Resource } from '../schema/object.ts';
import type { KubeClient, Query } from './client.ts';

/** Every object of a list, read `limit` at a time so that they are never all in memory. */
export async function* listInPages<T extends KubeObject>(
  client: Pick<KubeClient, 'list'>,
  resource: Resource,
  namespace: string | undefined,
  query: Query & { limit: number },
): AsyncGenerator<T> {
  let next: string | undefined;
  do {
    const { items, metadata } = await client.list<T>(resource, namespace, { ...query, continue: next });
    yield* items;
    next = metadata.continue;
  } while (next);
}
