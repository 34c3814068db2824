// Looks up the objects that pods refer to, and says which of them would keep a pod from starting. Of a Secret
// or a ConfigMap only the metadata is asked for.
import { hasCode } from '../../kube/errors.ts';
import { CONFIG_MAPS, SECRETS, SERVICE_ACCOUNTS, VOLUME_CLAIMS } from '../../kube/resources.ts';
import type { ReconcileContext } from '../../runtime/controller/reconciler.ts';
import { stalled, type Readiness } from '../../schema/conditions.ts';
import { isRecord, type KubeObject } from '../../schema/object.ts';
import type { PodReference } from './model/fields.ts';

interface ReferencedObject {
  /** Why no pod could use it, and the remedy. */
  problem?: string;
  /** The keys that a writer is known to have set. There may be more. */
  keys?: string[];
  /** A claim that pods on several nodes can mount. */
  isShared?: boolean;
}

/** An object that Spillway may not read has no entry, and nothing is known against it. */
export type ReferencedObjects = Map<string, ReferencedObject>;

interface Claim extends KubeObject {
  spec?: { accessModes?: string[]; storageClassName?: string };
  status?: { phase?: string };
}

const RESOURCES = {
  Secret: SECRETS,
  ConfigMap: CONFIG_MAPS,
  PersistentVolumeClaim: VOLUME_CLAIMS,
  ServiceAccount: SERVICE_ACCOUNTS,
};
/** Anything else cannot be an object's name, and must not go into a URL. */
const NAME = /^[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?$/;
const MISSING = 'does not exist; create it in this namespace, or correct the field';

export const NOT_LAUNCHED = 'The new spec is not launched yet';

type Named = Pick<PodReference, 'kind' | 'name'>;

const labelOf = ({ kind, name }: Named): string => `${kind} ${name}`;

export const findReferencedObject = (
  referencedObjects: ReferencedObjects | undefined,
  reference: Named,
): ReferencedObject | undefined => referencedObjects?.get(labelOf(reference));

/** The API server records who set each key, and so its name, apart from the values. */
function keysIn({ metadata }: KubeObject): string[] {
  return ((metadata.managedFields ?? []) as { fieldsV1?: Record<string, unknown> }[])
    .flatMap(({ fieldsV1 }) => ['f:data', 'f:binaryData', 'f:stringData'].map((map) => fieldsV1?.[map]))
    .flatMap((fields) => (isRecord(fields) ? Object.keys(fields) : []))
    .flatMap((field) => /^f:(.*)$/.exec(field)?.[1] ?? []);
}

function problemOfClaim({ metadata, spec, status }: Claim): string | undefined {
  if (metadata.deletionTimestamp)
    return 'is being deleted, and goes with the last pod that mounts it; name another';
  if (status?.phase === 'Lost') return 'has lost its volume; name another';
  // A claim with a class may be waiting for its first consumer, which only the launch itself can be.
  return status?.phase === 'Pending' && !spec?.storageClassName
    ? 'has no volume and no storage class; its Events say why'
    : undefined;
}

async function lookUp(
  { kind, name }: Named,
  namespace: string | undefined,
  read: ReconcileContext['read'],
): Promise<ReferencedObject> {
  const isClaim = kind === 'PersistentVolumeClaim';
  const found =
    NAME.test(name) &&
    (await read.get<Claim>(RESOURCES[kind], { namespace, name }, { isMetadata: !isClaim }));
  if (!found) return { problem: MISSING };
  if (!isClaim) return { keys: keysIn(found) };
  const isShared = found.spec?.accessModes?.some((mode) => mode.endsWith('Many'));
  return { problem: problemOfClaim(found), isShared };
}

export async function lookUpReferences(
  references: PodReference[],
  namespace: string | undefined,
  read: ReconcileContext['read'],
): Promise<ReferencedObjects> {
  const referencedObjects: ReferencedObjects = new Map();
  const distinct = new Map(references.map((reference) => [labelOf(reference), reference]));
  const note = async ([label, reference]: [string, PodReference]): Promise<void> => {
    try {
      referencedObjects.set(label, await lookUp(reference, namespace, read));
    } catch (error) {
      if (!hasCode(error, 403)) throw error;
    }
  };
  await Promise.all([...distinct].map(note));
  return referencedObjects;
}

/** One sentence for each object that cannot be used, with the first field that names it. */
export function referenceProblems(
  references: PodReference[],
  referencedObjects: ReferencedObjects | undefined,
): string[] {
  const problems = new Map<string, string>();
  for (const reference of references) {
    const label = labelOf(reference);
    const { problem } = referencedObjects?.get(label) ?? {};
    if (problem && !problems.has(label)) problems.set(label, `${reference.field}: ${label} ${problem}`);
  }
  return [...problems.values()];
}

export function missingReferences(problems: string[]): Readiness | undefined {
  return problems.length > 0
    ? stalled('ReferenceMissing', `${NOT_LAUNCHED}. ${problems.join('. ')}`)
    : undefined;
}

/** The object is there, and only a kubelet can tell whether it has the key. */
export function isKeyInDoubt(
  reference: PodReference,
  referencedObjects: ReferencedObjects | undefined,
): boolean {
  const { keys } = findReferencedObject(referencedObjects, reference) ?? {};
  return reference.key !== undefined && keys !== undefined && !keys.includes(reference.key);
}
