import type { KubeObject, Resource } from '../../schema/object.ts';
import type { KubeClient } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import { batched } from '../../runtime/controller/batch.ts';
import type { ReconcileContext } from '../../runtime/controller/reconciler.ts';

/** Every object of a kind in these namespaces, or in all if there are none; and the refusal, if one cannot be listed. */
async function listEverywhere<T extends KubeObject>(
  client: KubeClient,
  resource: Resource,
  namespaces: readonly string[],
): Promise<{ all: T[]; refusal?: Error }> {
  let refusal: Error | undefined;
  const lists = (namespaces.length > 0 ? namespaces : [undefined]).map(async (namespace) => {
    try {
      return (await client.list<T>(resource, namespace, {})).items;
    } catch (error) {
      if (!namespace || !hasCode(error, 403)) throw error;
      refusal = error;
      return [];
    }
  });
  return { all: (await Promise.all(lists)).flat(), refusal };
}

/**
 * Finds the other resources that name the same thing in Kafka. It asks the API server, since a cache may be
 * behind and holds only what the selector matches. Passes that ask together share one list.
 */
export function duplicateFinder<T extends KubeObject>(
  client: KubeClient,
  resource: Resource,
  subjectOf: (object: T) => string,
): (object: T, context: ReconcileContext) => Promise<T[]> {
  const find = batched(Infinity, async (questions: { object: T; context: ReconcileContext }[]) => {
    const bySubject = new Map<string, T[]>();
    const { all, refusal } = await listEverywhere<T>(
      client,
      resource,
      questions[0]?.context.settings.namespaces ?? [],
    );
    for (const each of all) bySubject.set(subjectOf(each), [...(bySubject.get(subjectOf(each)) ?? []), each]);
    return questions.map(({ object }) => ({
      refusal,
      duplicates: (bySubject.get(subjectOf(object)) ?? []).filter(
        ({ metadata }) => metadata.uid !== object.metadata.uid,
      ),
    }));
  });
  return async (object, context) => {
    const { duplicates, refusal } = await context.yieldWorker(find({ object, context }));
    // A forbidden namespace holds up no other, except where a resource in it may be protecting data.
    if (refusal && object.metadata.deletionTimestamp) throw refusal;
    return duplicates;
  };
}
