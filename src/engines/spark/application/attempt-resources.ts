// Sorts an application's live objects into its present driver, its executors and its other children.
import { isSameKind } from '../../../schema/group-kind.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { APP_ID_LABEL, ATTEMPT_ANNOTATION, RECORD_GATE, ROLE_LABEL } from '../model/names.ts';
import type { SparkApplicationState } from '../model/state.ts';
import { isPod, type SparkPod } from '../pod-state.ts';

export interface AttemptResources {
  /** What the application owns, and what an earlier resource of its name left for the garbage collector. */
  children: KubeObject[];
  /** The present attempt's driver, which is among the children. */
  driver?: SparkPod;
  executors: SparkPod[];
  /** Executors that have not finished, except those of a driver that is not among the children. */
  unfinished: SparkPod[];
}

export function isGated({ spec }: SparkPod): boolean {
  return spec?.schedulingGates?.some(({ name }) => name === RECORD_GATE) ?? false;
}

/** Any owner reference counts, since another operator's may not say "controller". */
export function belongsTo({ metadata }: KubeObject, owner: KubeObject): boolean {
  return metadata.ownerReferences?.some(({ uid }) => uid === owner.metadata.uid) ?? false;
}

function isDriverOf(pod: SparkPod, owner: KubeObject, state: SparkApplicationState): boolean {
  const { uid, annotations, deletionTimestamp } = pod.metadata;
  const recorded = state.driver?.uid;
  if (recorded) return uid === recorded;
  if (!belongsTo(pod, owner)) return false;
  const attempt = annotations?.[ATTEMPT_ANNOTATION];
  // Another operator marks no attempt, and deletes each driver before it schedules the next.
  return attempt === undefined ? !deletionTimestamp : attempt === String(state.attempt.number);
}

const idOf = ({ metadata }: SparkPod): string | undefined => metadata.labels?.[APP_ID_LABEL];
const hasFinished = ({ status }: SparkPod): boolean =>
  status?.phase === 'Succeeded' || status?.phase === 'Failed';

export function findAttemptResources(
  owner: KubeObject,
  state: SparkApplicationState,
  objects: KubeObject[],
): AttemptResources {
  const hasRole = ({ metadata }: KubeObject, role: string): boolean => metadata.labels?.[ROLE_LABEL] === role;
  const pods = objects.filter(isPod);
  const driver = pods.find((pod) => !hasRole(pod, 'executor') && isDriverOf(pod, owner, state));
  const children = objects.filter(
    (each) =>
      each === driver ||
      each.metadata.ownerReferences?.some(
        (reference) => isSameKind(reference, owner) && reference.name === owner.metadata.name,
      ),
  );
  const executors = pods.filter((pod) => hasRole(pod, 'executor'));
  // Whoever orphaned a driver wants it left running.
  const orphaned = new Set(pods.filter((pod) => hasRole(pod, 'driver') && !children.includes(pod)).map(idOf));
  return {
    driver,
    children,
    executors: executors.filter((pod) => idOf(pod) === (driver && idOf(driver))),
    unfinished: executors.filter((pod) => !hasFinished(pod) && !orphaned.has(idOf(pod))),
  };
}
