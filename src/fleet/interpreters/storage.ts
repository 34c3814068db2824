// What an object keeps in its member that its template cannot bring back.
import {
  MAY_START_EMPTY_ANNOTATION,
  type Interpreted,
  type Interpreter,
  type ObjectReference,
} from '../../contracts/interpreter.ts';
import { isRecord } from '../../schema/object.ts';

interface Storage {
  /** The names of the claims that the object mounts. */
  claims: string[];
  /** The names of its claim templates. A template with no name is listed as empty. */
  claimTemplates: string[];
  /** Whether those claims are deleted with it. */
  deletesClaims: boolean;
}

const MAX_DEPTH = 12;

/** A hub does not check its templates, and one that is malformed must not hold up its neighbours. */
export function referencesOf(object: Interpreted, interpreter: Interpreter): ObjectReference[] {
  try {
    return interpreter.dependencies?.(object) ?? [];
  } catch {
    return [];
  }
}

function* recordsIn(value: unknown, depth: number): Generator<Record<string, unknown>> {
  if (depth > MAX_DEPTH || typeof value !== 'object' || value === null) return;
  if (isRecord(value)) yield value;
  // An ephemeral volume has a claim template too, and lasts no longer than its pod.
  for (const [key, member] of Object.entries(value))
    if (key !== 'ephemeral') yield* recordsIn(member, depth + 1);
}

const textAt = (value: unknown, key: string): string | undefined =>
  isRecord(value) && typeof value[key] === 'string' ? value[key] : undefined;

/** Finds an object's claims by Kubernetes' field names, which other operators' kinds use too. */
export function findStorage(object: Interpreted, interpreter: Interpreter): Storage {
  const records = [...recordsIn((object as { spec?: unknown }).spec, 0)];
  const claims = [
    ...records.flatMap(({ persistentVolumeClaim }) => textAt(persistentVolumeClaim, 'claimName') ?? []),
    ...referencesOf(object, interpreter).flatMap(({ kind, name }) =>
      kind === 'PersistentVolumeClaim' ? name : [],
    ),
  ];
  const claimTemplates = records
    .flatMap(({ volumeClaimTemplates, volumeClaimTemplate }) => [volumeClaimTemplates, volumeClaimTemplate])
    .flat()
    .flatMap((each) => (isRecord(each) && isRecord(each.spec) ? (textAt(each.metadata, 'name') ?? '') : []));
  const isOwner = records.some(
    ({ persistentVolumeClaimRetentionPolicy: policy }) => textAt(policy, 'whenDeleted') === 'Delete',
  );
  // An unknown kind is assumed to delete its claims, since what its operator does is not known.
  const isForeign = !interpreter.dependencies;
  return {
    claims: [...new Set(claims)],
    claimTemplates,
    deletesClaims: claimTemplates.length > 0 && (isOwner || isForeign),
  };
}

/** A copy's data in words, such as "keeps data in the claim orders". Undefined if an empty copy would be as good. */
export function describeData(copy: Interpreted, interpreter: Interpreter): string | undefined {
  if (interpreter.holdsData) return 'holds data';
  const { claims, claimTemplates } = findStorage(copy, interpreter);
  if (claimTemplates.length > 0) return 'keeps data in volume claims';
  return claims.length > 0 ? `keeps data in the claim ${claims.join(' and ')}` : undefined;
}

const settingOf = ({ metadata }: Interpreted): string | undefined =>
  metadata.annotations?.[MAY_START_EMPTY_ANNOTATION];

/** Whether the annotation says that the object holds data. A list of members that it may leave says so too. */
export const isDeclaredToHoldData = (object: Interpreted): boolean =>
  (settingOf(object) ?? 'true') !== 'true';

/** The members that the annotation names. None if it is `true` or `false`. */
export function membersNamedBy(template: Interpreted): string[] {
  const setting = settingOf(template);
  if (setting === undefined || setting === 'true' || setting === 'false') return [];
  return setting.split(',').map((name) => name.trim());
}

/** Whether the template lets its data in this member be left behind. */
export const mayLeaveData = (template: Interpreted, member: string): boolean =>
  settingOf(template) === 'true' || membersNamedBy(template).includes(member);

/** Whether deleting this copy in its member would destroy data there. */
export function losesDataWhenDeleted(copy: Interpreted, interpreter: Interpreter): boolean {
  return (
    Boolean(interpreter.holdsData ?? interpreter.isStorage) ||
    isDeclaredToHoldData(copy) ||
    findStorage(copy, interpreter).deletesClaims
  );
}
