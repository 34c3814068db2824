// Creates, updates and deletes the copy of one manifest in one member.
import { reconciling, stalled, type Readiness } from '../../schema/conditions.ts';
import type { Interpreted, Interpreter } from '../../contracts/interpreter.ts';
import { keyOf, type KubeObject, type Resource } from '../../schema/object.ts';
import { redact } from '../../schema/secrets/redact.ts';
import type { Cache } from '../../kube/cache.ts';
import { hasCode, messageOf } from '../../kube/errors.ts';
import { unprotectAndDelete } from '../deletion-protection.ts';
import {
  allowLabelOf,
  groupOf,
  isNamespaceKind,
  LABELS,
  namedAs,
  namespaceOf,
  titleOf,
} from '../model/names.ts';
import {
  staysFinished,
  templateGenerationOf,
  templateUidOf,
  type ManifestStatus,
  type Work,
} from '../model/work.ts';
import { metadataPatch } from '../writes.ts';
import { isForbiddenTo, NamespaceConflict, type MemberNamespaces } from './namespace-access.ts';
import {
  asSent,
  belongsTo,
  describeOwner,
  digestOf,
  isSentLabel,
  mayOverwrite,
  withoutHubMetadata,
  withRetained,
  type MemberConnection,
} from './ownership.ts';

export interface MemberAccess extends MemberConnection {
  namespaces: MemberNamespaces;
}

export interface SyncTask {
  work: Work;
  manifest: Interpreted;
  ordinal: number;
  interpreter: Interpreter;
  cache: Cache<Interpreted>;
  /** What the Work's status says of the copy. */
  recorded: ManifestStatus | undefined;
  /** The copy as the watch saw it finish. It may have been deleted since. */
  finished: Interpreted | undefined;
  /** A digest as the Work's status may show it. That of a manifest with secret values is keyed. */
  publicDigest(digest: string): string;
}

export interface SyncResult {
  status: ManifestStatus | undefined;
  problem?: Readiness;
  /** The sync undid a change that was made in the member. */
  hasRepaired?: boolean;
  /** The object is not this hub's, so it is not watched and must be polled. */
  isForeign?: boolean;
  /** For a Namespace: why the hub may not use it. */
  namespaceConflict?: string;
}

const SUSPENDED = reconciling('Suspended', 'A change is held back, because dispatching is suspended');

function identifierOf({ manifest, ordinal, cache }: SyncTask): ManifestStatus['identifier'] {
  const { apiVersion } = manifest;
  return {
    ordinal,
    group: groupOf(apiVersion) || undefined,
    version: apiVersion.replace(/.*\//, ''),
    resource: cache.resource.plural,
    ...namedAs(manifest),
  };
}

function buildManifestStatus(task: SyncTask, live: Interpreted, digest: string | undefined): ManifestStatus {
  const { interpreter, manifest } = task;
  // What an earlier template of this name left behind says nothing about this one.
  const hasFinished = templateUidOf(live) === templateUidOf(manifest) && interpreter.isFinished?.(live);
  return {
    identifier: identifierOf(task),
    status: live.status && Object.keys(live.status).length > 0 ? live.status : undefined,
    health: interpreter.health?.(live) ?? 'Healthy',
    finishedGeneration: hasFinished ? templateGenerationOf(live) : undefined,
    generation: live.metadata.generation,
    digest,
  };
}

function reportForeign(task: SyncTask, live: Interpreted, hubId: string): SyncResult {
  // All that is wanted of a namespace is that it exists.
  if (isNamespaceKind(live) && !live.metadata.deletionTimestamp)
    return { status: { identifier: identifierOf(task), health: 'Healthy' }, isForeign: true };
  const message = `${titleOf(namedAs(live))} exists in the member and ${describeOwner(live, hubId)}; remove it there, or set conflictResolution: Overwrite`;
  return { status: undefined, problem: stalled('Conflict', message), isForeign: true };
}

/** Neither Overwrite nor anything else that the hub sends can take a namespace from its owner. */
async function conflictOverNamespace(
  { hubId, namespaces }: MemberAccess,
  { work }: SyncTask,
  live: Interpreted,
): Promise<string | undefined> {
  if (!isNamespaceKind(live)) return undefined;
  if (belongsTo(live, work, hubId) && !isForbiddenTo(hubId, live)) return undefined;
  const access = await namespaces.refresh(live.metadata.name);
  if (access.type === 'Missing') throw new Error('it has just been deleted in the member');
  return access.type === 'Conflict' ? access.message : undefined;
}

async function write(task: SyncTask, sent: Interpreted, request: Promise<Interpreted>): Promise<SyncResult> {
  const { work, cache } = task;
  const stored = await cache.write(sent.metadata, request);
  return {
    status: buildManifestStatus(task, stored, task.publicDigest(digestOf(sent, stored))),
    hasRepaired: work.status?.observedGeneration === work.metadata.generation,
  };
}

async function update(
  member: MemberAccess,
  task: SyncTask,
  sent: Interpreted,
  live: Interpreted,
): Promise<SyncResult> {
  const { client, hubId } = member;
  const { work, manifest, interpreter, cache, recorded } = task;
  const namespaceConflict = await conflictOverNamespace(member, task, live);
  if (namespaceConflict)
    return {
      status: { identifier: identifierOf(task), health: 'Healthy' },
      namespaceConflict,
      isForeign: true,
    };
  const isOurs = belongsTo(live, work, hubId);
  if (!isOurs && (!mayOverwrite(manifest, work) || work.spec.suspendDispatching))
    return reportForeign(task, live, hubId);
  const digest = recorded?.digest && task.publicDigest(recorded.digest);
  const status = buildManifestStatus(task, live, digest);
  if (live.metadata.deletionTimestamp)
    return {
      status,
      problem: reconciling('Terminating', `${titleOf(namedAs(live))} is being deleted in the member`),
    };
  if (task.publicDigest(digestOf(sent, live)) === digest) return { status };
  if (work.spec.suspendDispatching) return { status, problem: SUSPENDED };
  try {
    return await write(task, sent, client.replace(cache.resource, withRetained(sent, live, interpreter)));
  } catch (error) {
    // The copy that runs is still worth reporting on.
    if (hasCode(error, 400, 403, 422)) return { status, problem: readinessForError(error, task) };
    throw error;
  }
}

export async function syncObject(member: MemberAccess, task: SyncTask): Promise<SyncResult> {
  const { client, hubId, namespaces } = member;
  const { work, manifest, interpreter, cache } = task;
  const access = await namespaces.accessTo(manifest.metadata.namespace);
  // Nothing is even read in a forbidden namespace, so the hub learns nothing of what it holds.
  if (access.type === 'Conflict')
    return { status: task.recorded, problem: stalled('Conflict', access.message), isForeign: true };
  const recorded = task.finished
    ? buildManifestStatus(task, task.finished, task.recorded?.digest)
    : task.recorded;
  const { resource } = cache;
  const sent = asSent(manifest, work, hubId);
  // The cache holds only what is ours. The first try goes without a read, since it nearly always succeeds.
  const live =
    access.type === 'Allowed' &&
    (cache.store.get(keyOf(sent.metadata)) ??
      (work.status && (await client.get<Interpreted>(resource, sent.metadata))));
  if (live) return update(member, task, sent, live);
  if (staysFinished(recorded, templateGenerationOf(manifest), interpreter)) return { status: recorded };
  if (work.spec.suspendDispatching) return { status: undefined, problem: SUSPENDED };
  // No copy is created in a missing namespace, since whoever makes that next may not be this hub.
  if (access.type === 'Missing')
    throw new Error(`the member has no namespace ${manifest.metadata.namespace}; send it from the hub`);
  try {
    return await write(task, sent, client.create(resource, sent));
  } catch (error) {
    const found = hasCode(error, 409) ? await client.get<Interpreted>(resource, sent.metadata) : undefined;
    if (!found) throw error;
    return update(member, task, sent, found);
  }
}

/** The member's error, without the values that it quotes whole, since those may hold secrets. */
export function readinessForError(
  error: unknown,
  { manifest, interpreter }: Pick<SyncTask, 'manifest' | 'interpreter'>,
): Readiness {
  const text = messageOf(error).replace(/Invalid value: [\w.*[\]]*\{.*\}/s, 'Invalid value');
  const message =
    `${titleOf(namedAs(manifest))}: ${redact([manifest], interpreter.redact?.(manifest, text) ?? text)}`.slice(
      0,
      1024,
    );
  return hasCode(error, 400, 403, 422) ? stalled('Refused', message) : reconciling('Retrying', message);
}

async function removeHubMetadata(
  { client, hubId }: MemberAccess,
  resource: Resource,
  live: KubeObject,
): Promise<void> {
  const { labels, annotations } = withoutHubMetadata(live);
  // A namespace that the hub made gets the allow label, so that it stays usable without the hub's other labels.
  const allowed = isNamespaceKind(live) && { [allowLabelOf(hubId)]: 'true' };
  const patch = metadataPatch(live, { labels: { ...allowed, ...labels }, annotations });
  if (patch) await client.patch(resource, live.metadata, patch);
}

/**
 * Deletes the object, or lets go of it, if it is this Work's. Returns whether it was still there to be deleted.
 * Throws a NamespaceConflict if it has to stay, so that no successor starts beside it.
 */
export async function removeObject(
  member: MemberAccess,
  work: Work,
  resource: Resource,
  target: { name: string; namespace?: string },
): Promise<boolean> {
  const { client, hubId, namespaces } = member;
  const live = await client.get(resource, target);
  if (!live || !belongsTo(live, work, hubId)) return false;
  const access = await namespaces.accessTo(namespaceOf(live));
  if (work.spec.preserveResourcesOnDeletion) {
    if (access.type === 'Allowed') await removeHubMetadata(member, resource, live);
    return false;
  }
  if (live.metadata.deletionTimestamp) return true;
  if (access.type === 'Conflict') throw new NamespaceConflict(access.message);
  // A protection that the member's owner added is theirs to lift.
  if (isSentLabel(live, LABELS.deletionProtected)) await unprotectAndDelete(client, resource, live);
  else await client.delete(resource, live.metadata);
  return true;
}
