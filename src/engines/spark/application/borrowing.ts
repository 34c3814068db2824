// A claim or a ConfigMap whose name the user chose may be there already. It is then used, and stays its owner's.
import { reconciling, stalled } from '../../../api/conditions.ts';
import { sameJson } from '../../../api/json.ts';
import { controllerOf, type KubeObject } from '../../../api/object.ts';
import { CONFIG_MAPS, VOLUME_CLAIMS } from '../../../kube/resources.ts';
import type { ChildAction } from '../../../runtime/child-plan.ts';
import { Obstacle } from '../../../runtime/obstacle.ts';
import { identityOf, isOwnedBy } from '../../../runtime/ownership.ts';
import type { Pass } from '../../../runtime/reconciler.ts';
import type { SparkApplication } from '../model/application.ts';

interface Borrowed extends KubeObject {
  data?: Record<string, string>;
  binaryData?: Record<string, string>;
}

export const isNameTaken = (failure: unknown): boolean =>
  failure instanceof Obstacle && failure.verdict.reason === 'NameTaken';

function mayBorrow({ spec }: SparkApplication, { kind, metadata }: KubeObject): boolean {
  if (kind === VOLUME_CLAIMS.kind) return !metadata.ownerReferences;
  return kind === CONFIG_MAPS.kind && (spec.configMapSpecs ?? []).some(({ name }) => name === metadata.name);
}

/** Whether another's object stands in for this one. Throws if one has its name and cannot. */
async function isLent(application: SparkApplication, wanted: Borrowed, pass: Pass): Promise<boolean> {
  const isClaim = wanted.kind === VOLUME_CLAIMS.kind;
  const live = await pass.read.get<Borrowed>(isClaim ? VOLUME_CLAIMS : CONFIG_MAPS, wanted.metadata);
  if (!live || (!isClaim && isOwnedBy(live, application))) return false;
  if (live.metadata.deletionTimestamp)
    throw new Obstacle(reconciling('Clearing', `Waiting for ${identityOf(wanted)} to go`));
  if (isClaim || sameJson({ ...live.data, ...live.binaryData }, wanted.data ?? {})) return true;
  const owner = controllerOf(live);
  const whose = owner ? `, for ${owner.kind} ${owner.name}` : '';
  const remedy = 'rename it in spec.configMapSpecs and in the pod templates that use it';
  throw new Obstacle(stalled('NameTaken', `${identityOf(wanted)} exists with other data${whose}; ${remedy}`));
}

/** Returns whether it left the action out, because what that would create is there. */
export async function performOrBorrow(
  application: SparkApplication,
  action: ChildAction,
  pass: Pass,
): Promise<boolean> {
  const isThere = async (): Promise<boolean> =>
    action.type === 'create' &&
    mayBorrow(application, action.wanted) &&
    isLent(application, action.wanted, pass);
  if (await isThere()) return true;
  try {
    await pass.children.perform(application, action);
    return false;
  } catch (failure) {
    // Applications that are applied together race to create it.
    if (isNameTaken(failure) && (await isThere())) return true;
    throw failure;
  }
}
