// Deletes a Work's copies from a member, when the Work is deleted or no longer holds them.
import type { Interpreted } from '../../contracts/interpreter.ts';
import { keyOf, type Resource } from '../../schema/object.ts';
import { findResource } from '../../kube/discovery.ts';
import { hasCode } from '../../kube/errors.ts';
import { isListing, type KindWatches } from '../../kube/kind-watches.ts';
import { VOLUME_CLAIMS } from '../../kube/resources.ts';
import { specErrorIn } from '../../runtime/status/status.ts';
import type { HubContext } from '../context.ts';
import { tenureIn } from '../handover/ledger.ts';
import { mustRunOnce } from '../interpreters/registry.ts';
import { findStorage } from '../interpreters/storage.ts';
import { targetsOf } from '../model/binding.ts';
import { workKind } from '../model/kinds.ts';
import { bindingOfWork, metadataNaming } from '../model/metadata.ts';
import { ANNOTATIONS, clusterOfWork, FINALIZERS, LABELS, WORK_KEYS } from '../model/names.ts';
import {
  manifestsOf,
  templateGenerationOf,
  templateUidOf,
  type ManifestStatus,
  type Work,
} from '../model/work.ts';
import type { HubState } from '../state.ts';
import { removeObject, type MemberAccess } from './objects.ts';
import { belongsTo } from './ownership.ts';
import { readTemplateState, mustStay, type CopyRemoval } from './retention.ts';
import { describes, reportWork } from './work-status.ts';

/** What a dispatcher knows of its member. */
export interface MemberContext {
  context: HubContext;
  member: MemberAccess;
  watches: KindWatches<Interpreted>;
  /** By Work, the copies that were seen to finish. */
  finished: ReadonlyMap<string, Interpreted>;
}

const BINDING_RECHECK_MS = 100;

/** Whether the Work's binding still targets its cluster. */
function isWanted(state: HubState, work: Work): boolean {
  const binding = state.bindings.get(bindingOfWork(work) ?? '');
  const { role } = tenureIn(work) ?? {};
  return (
    role !== 'Standby' &&
    role !== 'Retire' &&
    binding !== undefined &&
    !binding.metadata.deletionTimestamp &&
    targetsOf(binding.spec).some(({ name }) => name === clusterOfWork(work))
  );
}

/** The objects that the Work's status lists, and its spec no longer does. */
export const droppedFrom = (work: Work): ManifestStatus[] =>
  (work.status?.manifestStatuses ?? []).filter(
    (status) => !manifestsOf(work).some((manifest) => describes(status, manifest)),
  );

export async function removeDropped(memberContext: MemberContext, work: Work): Promise<void> {
  for (const status of droppedFrom(work)) {
    const { group, version, kind, resource: plural, name, namespace } = status.identifier;
    await removeObject(
      memberContext.member,
      work,
      { apiVersion: group ? `${group}/${version}` : version, kind, plural },
      { name, namespace },
    );
  }
}

function resourceOf(memberContext: MemberContext, manifest: Interpreted): Promise<Resource | undefined> {
  const { cache } = memberContext.watches.want(manifest);
  return cache
    ? Promise.resolve(cache.resource)
    : findResource(memberContext.member.client, manifest.apiVersion, manifest.kind);
}

/** Labels the claims that will outlive a StatefulSet, so that they are reported as the hub's leftovers. */
async function markClaims(removal: CopyRemoval): Promise<void> {
  const { context, member, work, manifest } = removal;
  const { name, namespace } = manifest.metadata;
  const interpreter = context.interpreterOf(manifest);
  const { claimTemplates, deletesClaims } = findStorage(manifest, interpreter);
  if (claimTemplates.length === 0 || deletesClaims || mustRunOnce(manifest, interpreter)) return;
  if (work.spec.preserveResourcesOnDeletion || (await readTemplateState(removal)) === 'deleted') return;
  if ((await member.namespaces.accessTo(namespace)).type !== 'Allowed') return;
  const sets = interpreter.setReplicas
    ? [name]
    : (interpreter.podSets?.(manifest) ?? []).map((role) => `${name}-${role.name}`);
  const stems = claimTemplates.flatMap((template) => sets.map((set) => `${template}-${set}`));
  const { annotations } = metadataNaming(WORK_KEYS, work.metadata);
  try {
    for (const { metadata } of (await member.client.list(VOLUME_CLAIMS, namespace, {})).items)
      if (stems.includes(metadata.name.replace(/-\d+$/, '')) && !metadata.labels?.[LABELS.hub])
        await member.client.patch(VOLUME_CLAIMS, metadata, {
          metadata: { labels: { [LABELS.hub]: member.hubId }, annotations },
        });
  } catch (error) {
    // The labels only inform, and the hub's token may have been narrowed to the kinds that it propagates.
    if (!hasCode(error, 403, 404)) throw error;
  }
}

/** Reports a job that finished just as it was being deleted, or its successor would repeat it. Returns whether it wrote. */
async function reportEnd(memberContext: MemberContext, work: Work): Promise<boolean> {
  const finished = memberContext.finished.get(keyOf(work.metadata));
  const statuses = work.status?.manifestStatuses ?? [];
  const old = finished && statuses.find((status) => describes(status, finished));
  const isOfThisTemplate =
    finished && manifestsOf(work).some((each) => templateUidOf(each) === templateUidOf(finished));
  if (!finished || !old || old.finishedGeneration !== undefined || !isOfThisTemplate) return false;
  const { status, metadata } = finished;
  const ended = {
    ...old,
    status,
    generation: metadata.generation,
    finishedGeneration: templateGenerationOf(finished),
  };
  const manifestStatuses = statuses.map((each) => (each === old ? ended : each));
  await reportWork(memberContext.context, work, { manifestStatuses });
  return true;
}

/** Whether the watch may still deliver the last status of an object that has gone. */
function isBehindOn(memberContext: MemberContext, manifest: Interpreted, work: Work): boolean {
  const watch = memberContext.watches.want(manifest);
  const seen = watch.cache?.store.get(keyOf(manifest.metadata));
  return isListing(watch) || (seen !== undefined && belongsTo(seen, work, memberContext.member.hubId));
}

/** Deletes the copies of a deleted Work, and then its finalizer. Resolves to when to look again, until that is done. */
export async function deleteCopies(memberContext: MemberContext, work: Work): Promise<number | undefined> {
  const { state, writer, interpreterOf } = memberContext.context;
  if (!work.metadata.finalizers?.includes(FINALIZERS.work)) return undefined;
  // A member that is back may be chosen again, and then its copy need not be deleted and made anew.
  if (memberContext.context.isBindingPending(bindingOfWork(work) ?? '')) return BINDING_RECHECK_MS;
  if (await reportEnd(memberContext, work)) return BINDING_RECHECK_MS;
  const isAbandoned = work.metadata.annotations?.[ANNOTATIONS.abandoned] === 'true';
  if (!isAbandoned && !isWanted(state, work) && !specErrorIn(workKind.check(work))) {
    await removeDropped(memberContext, work);
    for (const manifest of manifestsOf(work)) {
      const resource = await resourceOf(memberContext, manifest);
      const removal = resource && { ...memberContext, work, manifest, resource };
      if (removal && (await mustStay(removal))) continue;
      if (removal) await markClaims(removal);
      const wasThere =
        resource &&
        (await removeObject(memberContext.member, work, resource, {
          namespace: manifest.metadata.namespace,
          name: manifest.metadata.name,
        }));
      // A job's successor starts once this Work has gone, so the Work must stay until the job has stopped.
      if (
        (wasThere || isBehindOn(memberContext, manifest, work)) &&
        mustRunOnce(manifest, interpreterOf(manifest))
      )
        return 1000;
    }
  }
  await writer.removeFinalizers(state.works, work, FINALIZERS.work);
  return undefined;
}
