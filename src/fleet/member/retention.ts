// Which copies stay in a member when their Work goes. Data is deleted only with its own template, and only
// when it is certain that somebody deleted that very template: a namespace, a CRD or an owner takes objects along.
import type { Interpreted } from '../../contracts/interpreter.ts';
import type { KubeObject, OwnerReference, Resource } from '../../schema/object.ts';
import type { KubeClient } from '../../kube/client.ts';
import { findResource, listServed } from '../../kube/discovery.ts';
import { hasCode } from '../../kube/errors.ts';
import { CRDS, NAMESPACES } from '../../kube/resources.ts';
import type { HubContext } from '../context.ts';
import { mustRunOnce } from '../interpreters/registry.ts';
import { losesDataWhenDeleted, referencesOf } from '../interpreters/storage.ts';
import { bindingOfWork, jsonIn, OWNERS_ANNOTATION } from '../model/metadata.ts';
import { clusterOfWork, groupOf, namedAs, titleOf } from '../model/names.ts';
import { templateUidOf, type Work } from '../model/work.ts';
import { dataResourcesIn, listCopies } from './leftovers.ts';
import type { MemberAccess } from './objects.ts';

interface Definition extends KubeObject {
  spec: {
    group: string;
    names: { kind: string; plural: string };
    versions: { name: string; served: boolean }[];
  };
}

/** A copy whose Work is being deleted. */
export interface CopyRemoval {
  context: HubContext;
  member: MemberAccess;
  work: Work;
  manifest: Interpreted;
  resource: Resource;
}

/** The kinds that a pod names, other than claims. */
const DEPENDENCY_KINDS = ['ConfigMap', 'Secret', 'ServiceAccount'];

const isOfKind = ({ apiVersion, kind }: KubeObject, resource: Resource): boolean =>
  apiVersion === resource.apiVersion && kind === resource.kind;

/** Whether a namespace or CRD is as old as the Work. A younger one was deleted and made again, perhaps unseen. */
function existsSince(container: KubeObject | undefined, work: Work): boolean {
  const createdAt = ({ metadata }: KubeObject): number => Date.parse(metadata.creationTimestamp ?? '');
  return (
    container !== undefined &&
    !container.metadata.deletionTimestamp &&
    createdAt(container) <= createdAt(work)
  );
}

async function isKindIntact({ context: { client, log }, work, resource }: CopyRemoval): Promise<boolean> {
  const { apiVersion, kind, plural } = resource;
  const group = groupOf(apiVersion);
  // The group of every CRD has a dot.
  if (!group.includes('.')) return true;
  try {
    const definition = await client.get<Definition>(CRDS, { name: `${plural}.${group}` });
    if (!definition)
      return group.endsWith('.k8s.io') && Boolean(await findResource(client, apiVersion, kind));
    const isServed = definition.spec.versions.some(
      ({ name, served }) => served && apiVersion === `${group}/${name}`,
    );
    return isServed && existsSince(definition, work);
  } catch (error) {
    if (!hasCode(error, 403)) throw error;
    log.warn({ kind }, 'cannot tell a deleted template from a deleted CRD; let the hub get CRDs');
    return false;
  }
}

/** The garbage collector deletes a template only once all its owners have gone, or are going. */
async function isOwnerIntact(removal: CopyRemoval): Promise<boolean> {
  const { context, work, manifest } = removal;
  const { client, interpreterOf } = context;
  const owners = jsonIn(work.metadata, OWNERS_ANNOTATION);
  if (!Array.isArray(owners)) return true;
  const goesWithOwner = interpreterOf(manifest).goesWithOwner?.(manifest);
  for (const { apiVersion, kind, name, uid } of owners as OwnerReference[]) {
    try {
      const resource = await findResource(client, apiVersion, kind);
      // With its CRD intact, the owner either still exists or was deleted on purpose.
      if (resource && goesWithOwner && (await isKindIntact({ ...removal, resource }))) return true;
      const namespace = resource?.isClusterScoped ? undefined : manifest.metadata.namespace;
      const owner = resource && (await client.get(resource, { namespace, name }));
      if (owner && owner.metadata.uid === uid && !owner.metadata.deletionTimestamp) return true;
    } catch (error) {
      if (!hasCode(error, 403)) throw error;
    }
  }
  return false;
}

/** What became of the template: `lost` if it went with its namespace, its CRD or its owners, or may have. */
export async function readTemplateState(removal: CopyRemoval): Promise<'exists' | 'deleted' | 'lost'> {
  const { context, work, manifest, resource } = removal;
  const { namespace, name } = manifest.metadata;
  const uid = templateUidOf(manifest);
  // A Work that was written by hand has no template.
  if (!uid || !bindingOfWork(work)) return 'lost';
  const template = await context.client.get(resource, { namespace, name });
  if (template?.metadata.uid === uid && !template.metadata.deletionTimestamp) return 'exists';
  // The namespace and the CRD are read after the template, since they are marked for deletion before their contents.
  const isNamespaceIntact =
    !namespace || existsSince(await context.client.get(NAMESPACES, { name: namespace }), work);
  return isNamespaceIntact && (await isKindIntact(removal)) && (await isOwnerIntact(removal))
    ? 'deleted'
    : 'lost';
}

/** Deleting a CRD deletes every object of its kind. */
async function hasObjects(client: KubeClient, { spec }: Definition): Promise<boolean> {
  const { name: version = '' } = spec.versions.find(({ served }) => served) ?? {};
  const resource = { apiVersion: `${spec.group}/${version}`, ...spec.names };
  try {
    return !version || (await client.list(resource, undefined, { limit: 1 })).items.length > 0;
  } catch (error) {
    if (!hasCode(error, 403, 404)) throw error;
    return error.code === 403;
  }
}

/** Whether a copy with data depends on this object. The member is asked, since that copy's binding may have gone. */
async function isNeededForData({ context, member, work, manifest }: CopyRemoval): Promise<boolean> {
  const { apiVersion, kind, metadata } = manifest;
  if (apiVersion !== 'v1' || !DEPENDENCY_KINDS.includes(kind)) return false;
  const served =
    context.members().find(({ name }) => name === clusterOfWork(work))?.cluster.status?.apiEnablements ??
    (await listServed(member.client)).versions;
  for (const resource of dataResourcesIn(served, context.interpreterOf)) {
    const interpreter = context.interpreterOf(resource);
    if (!interpreter.dependencies) continue;
    for await (const copy of listCopies(member, resource, metadata.namespace))
      if (
        losesDataWhenDeleted(copy, interpreter) &&
        referencesOf(copy, interpreter).some((each) => each.kind === kind && each.name === metadata.name)
      )
        return true;
  }
  return false;
}

function holdsData({ context, work, manifest }: CopyRemoval): boolean {
  const interpreter = context.interpreterOf(manifest);
  if (interpreter.holdsData ?? interpreter.isStorage) return true;
  // A binding that still exists has dropped this member, which it does only where the template allows that.
  const binding = context.state.bindings.get(bindingOfWork(work) ?? '');
  const isDropped = binding !== undefined && !binding.metadata.deletionTimestamp;
  return !isDropped && !mustRunOnce(manifest, interpreter) && losesDataWhenDeleted(manifest, interpreter);
}

/** Whether the copy is to be left exactly as it is. */
export async function mustStay(removal: CopyRemoval): Promise<boolean> {
  const { context, member, work, manifest } = removal;
  // With preserveResourcesOnDeletion, removing a copy only takes the hub's labels and annotations off it.
  const isPreserved = work.spec.preserveResourcesOnDeletion ?? false;
  if (isOfKind(manifest, NAMESPACES)) return !isPreserved;
  if (isOfKind(manifest, CRDS)) return !isPreserved && hasObjects(member.client, manifest as Definition);
  if (!holdsData(removal) && !(await isNeededForData(removal))) return false;
  const templateState = await readTemplateState(removal);
  if (templateState === 'exists') return true;
  if (templateState === 'deleted' || isPreserved) return false;
  context.log.info(
    { cluster: clusterOfWork(work), object: titleOf(namedAs(manifest)) },
    'left a copy in its member, to keep data: its template was not seen to be deleted by itself',
  );
  return true;
}
