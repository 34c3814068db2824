// Deletes a binding whose template has gone, and a deleted binding's Works.
import { findResource } from '../../kube/discovery.ts';
import { hasCode } from '../../kube/errors.ts';
import { isListing } from '../../kube/kind-watches.ts';
import { specErrorIn } from '../../runtime/status/status.ts';
import { reconciling, stalled } from '../../schema/conditions.ts';
import { controllerOf, keyOf } from '../../schema/object.ts';
import type { HubContext } from '../context.ts';
import { unprotectAndDelete } from '../deletion-protection.ts';
import { resumedWork } from '../handover/work-plan.ts';
import { mustRunOnce } from '../interpreters/registry.ts';
import type { Binding } from '../model/binding.ts';
import { validateBinding } from '../model/kinds.ts';
import { DATA_ANNOTATION } from '../model/metadata.ts';
import { clusterOfWork, FINALIZERS, titleOf } from '../model/names.ts';
import { appliedConditionOf } from '../model/work.ts';
import { LISTING_RECHECK_MS, worksOf } from './observe.ts';
import { deleteWork, saveWork, stallBinding } from './writes.ts';

/** Deletes a binding whose template has gone, since a hub may have no garbage collector. One with no owner stalls. */
export async function handleOrphan(context: HubContext, key: string, binding: Binding): Promise<undefined> {
  const { state, client } = context;
  const { resource } = binding.spec;
  const owner = controllerOf(binding);
  const { cache } = state.templates.want(resource);
  const specError = specErrorIn(validateBinding(binding));
  if (specError || !owner || !cache) {
    const message = `There is no ${titleOf(resource)}; create it, or delete this binding and with it the copies`;
    return stallBinding(context, key, binding, specError ?? stalled('TemplateNotFound', message));
  }
  // The API server is asked, since a stale cache must never cause copies to be deleted.
  const live = await client.get(cache.resource, {
    namespace: binding.metadata.namespace,
    name: resource.name,
  });
  const { uid, deletionTimestamp, finalizers } = live?.metadata ?? {};
  if (uid === owner.uid && (!deletionTimestamp || finalizers?.includes('orphan'))) return undefined;
  const stored = await client.get(state.bindings.cacheOf(key).resource, binding.metadata);
  if (stored?.metadata.ownerReferences?.some((each) => each.uid === owner.uid))
    await unprotectAndDelete(client, state.bindings.cacheOf(key).resource, stored);
  return undefined;
}

/** Whether the template is a job that runs once, and outlives this binding to get another. */
async function wouldRunAgain(context: HubContext, { metadata, spec }: Binding): Promise<boolean> {
  const { client, interpreterOf } = context;
  const { apiVersion, kind, name, uid } = spec.resource;
  const interpreter = interpreterOf(spec.resource);
  const resource = interpreter.isSingle ? await findResource(client, apiVersion, kind) : undefined;
  const live = resource && (await client.get(resource, { namespace: metadata.namespace, name }));
  if (!live || live.metadata.deletionTimestamp) return false;
  return live.metadata.uid === (uid ?? live.metadata.uid) && mustRunOnce(live, interpreter);
}

/** Tells the template's next binding where the data is. Returns false if that must wait for a list. */
async function passOnDataRecord(
  context: HubContext,
  { metadata, spec: { resource } }: Binding,
): Promise<boolean> {
  const { state, writer } = context;
  const record = metadata.annotations?.[DATA_ANNOTATION];
  if (!record) return true;
  const watch = state.templates.want(resource);
  const template = watch.cache?.store.get(keyOf({ namespace: metadata.namespace, name: resource.name }));
  if (watch.cache && template && !template.metadata.deletionTimestamp)
    await writer
      .patchMetadata(watch.cache, template, {
        annotations: { ...template.metadata.annotations, [DATA_ANNOTATION]: record },
      })
      .catch((error: unknown) => {
        if (!hasCode(error, 404)) throw error;
      });
  return !isListing(watch);
}

export async function finalizeBinding(
  context: HubContext,
  key: string,
  binding: Binding,
): Promise<number | undefined> {
  const { state, writer } = context;
  if (!(await passOnDataRecord(context, binding))) return LISTING_RECHECK_MS;
  const works = worksOf(state, key);
  const left = [...works.values()].filter(({ metadata }) => !metadata.deletionTimestamp);
  const mustStop =
    left.some(({ spec }) => spec.preserveResourcesOnDeletion) && (await wouldRunAgain(context, binding));
  const resumed = mustStop ? undefined : resumedWork(binding, works);
  // The member's answer to the resumed Work wakes this binding.
  if (resumed && !appliedConditionOf(await saveWork(context, works.get(clusterOfWork(resumed)), resumed)))
    return undefined;
  await Promise.all(left.map((work) => deleteWork(context, work, mustStop)));
  const silent = context.members().filter(({ name, isReady }) => works.has(name) && !isReady);
  if (silent.length > 0) {
    const message = `Its copy is removed once ${silent.map(({ name }) => name).join(' and ')} is back or unjoined`;
    await stallBinding(context, key, binding, reconciling('MemberNotReady', message));
  }
  if (works.size === 0)
    await writer.removeFinalizers(
      state.bindings.cacheOf(key),
      binding,
      FINALIZERS.binding,
      FINALIZERS.clusterBinding,
      FINALIZERS.dependencies,
    );
  return undefined;
}
