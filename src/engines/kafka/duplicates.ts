// Finds the other resources that name the same topic or user in Kafka.
import type { KubeClient } from '../../kube/client.ts';
import { hasCode } from '../../kube/errors.ts';
import { batched } from '../../runtime/controller/batch.ts';
import type { ReconcileContext } from '../../runtime/controller/reconciler.ts';
import type { KubeObject, Resource } from '../../schema/object.ts';

/** Every object of a kind in these namespaces, or in all if there are none; and the error, if one is forbidden. */
async function listEverywhere(
  client: KubeClient,
  resource: Resource,
  namespaces: readonly string[],
): Promise<{ all: KubeObject[]; forbidden?: Error }> {
  let forbidden: Error | undefined;
  const lists = (namespaces.length > 0 ? namespaces : [undefined]).map(async (namespace) => {
    try {
      return (await client.list(resource, namespace, {})).items;
    } catch (error) {
      if (!namespace || !hasCode(error, 403)) throw error;
      forbidden = error;
      return [];
    }
  });
  return { all: (await Promise.all(lists)).flat(), forbidden };
}

/**
 * The finder asks the API server, since a cache may be behind and holds only what the selector matches. Passes
 * that ask together share one list. Two resources are duplicates if `keyFor` gives the same for both.
 */
export function duplicateFinder<Model extends { owner: KubeObject }>(
  client: KubeClient,
  adapter: { definition: { resource: Resource }; toModel(resource: KubeObject): Model },
  keyFor: (model: Model) => string,
): (model: Model, context: ReconcileContext) => Promise<Model[]> {
  const find = batched(Infinity, async (requests: { model: Model; context: ReconcileContext }[]) => {
    const namespaces = requests[0]?.context.settings.namespaces ?? [];
    const { all, forbidden } = await listEverywhere(client, adapter.definition.resource, namespaces);
    const byKey = new Map<string, Model[]>();
    for (const each of all.map((resource) => adapter.toModel(resource)))
      byKey.set(keyFor(each), [...(byKey.get(keyFor(each)) ?? []), each]);
    return requests.map(({ model }) => ({
      forbidden,
      duplicates: (byKey.get(keyFor(model)) ?? []).filter(
        ({ owner }) => owner.metadata.uid !== model.owner.metadata.uid,
      ),
    }));
  });
  return async (model, context) => {
    const { duplicates, forbidden } = await context.yieldWorker(find({ model, context }));
    // A forbidden namespace holds up only a deletion, since a resource in it may be protecting the data.
    if (forbidden && model.owner.metadata.deletionTimestamp) throw forbidden;
    return duplicates;
  };
}
