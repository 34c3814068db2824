// The savepoint that `restart` or `fromSavepoint` names. A running job is cancelled for it, so a guard first
// looks whether it is there.
import { isReadable } from '../../../guard/storage/schemes.ts';
import type { Settings } from '../../../runtime/settings/settings.ts';
import { stalled, type Readiness } from '../../../schema/conditions.ts';
import type { ClusterModel } from '../model/cluster.ts';
import type { JobState } from '../model/job-state.ts';
import { isDurable, volumeOf } from '../model/storage.ts';
import type { StoreProbe } from '../render/store-probe.ts';
import { NO_IMAGE } from './guard-request.ts';
import type { DesiredJob, LaunchTarget } from './inputs.ts';
import { pendingRequest, requestIdsOf } from './origin.ts';

export interface NamedState {
  path: string;
  /** The field that names it, from the top of the manifest. */
  field: string;
}

/** The savepoint to look for. Undefined if none is named, or if a pod other than Flink's own could not tell. */
export function findNamedState(
  { policy, wording: { fields } }: Pick<DesiredJob, 'policy' | 'wording'>,
  job: JobState,
  cluster: ClusterModel,
  isGuarded: boolean,
): NamedState | undefined {
  const { type, path, request } = pendingRequest(policy, job) ?? {};
  if (type !== 'Requested' || !path || !isReadable(path)) return undefined;
  if (cluster.properties['fs.default-scheme'] && !path.includes(':')) return undefined;
  // An init container may fill a pod's own volume. Flink's image may hold the files, but a guard refuses those.
  const isInSight = isDurable(cluster, path) || (isGuarded && volumeOf(cluster.jobManager, path) === '');
  const field = request === requestIdsOf(policy).restart ? fields.restartSavepoint : fields.fromSavepoint;
  return isInSight ? { path, field } : undefined;
}

/** Adds the user's field to a guard's report of missing state, since the guard knows only the path. */
export function withRemedy(outcome: Readiness, state: NamedState | undefined): Readiness {
  if (!state || outcome.reason !== 'StateMissing') return outcome;
  return stalled(
    'StateMissing',
    `The job is not restarted yet. ${state.field}: ${state.path} has no _metadata file; correct the path, or put the savepoint there`,
  );
}

/** What a guard must try before the next launch: a store or an image that is new, and the named state. */
export function chooseProbe(
  guard: LaunchTarget['guard'],
  proven: LaunchTarget['guard'],
  state: NamedState | undefined,
  { guardImage }: Pick<Settings, 'guardImage'>,
): StoreProbe | undefined {
  if (!guard) return state && guardImage !== NO_IMAGE ? { image: guardImage, state: state.path } : undefined;
  const isProven = guard.store === proven?.store && guard.image === proven.image;
  return isProven && !state ? undefined : { ...guard, state: state?.path };
}
