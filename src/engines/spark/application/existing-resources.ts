// A claim or a ConfigMap whose name the user chose may be there already. It is then used, and stays its owner's.
import type { ConfigMap } from '../../../kube/objects.ts';
import { reconciling, stalled } from '../../../schema/conditions.ts';
import { sameJson } from '../../../schema/json.ts';
import { controllerOf, type KubeObject } from '../../../schema/object.ts';
import { CONFIG_MAPS, VOLUME_CLAIMS } from '../../../kube/resources.ts';
import type { ChildAction } from '../../../runtime/children/child-plan.ts';
import { ConditionError } from '../../../runtime/status/condition-error.ts';
import { kindAndName, isOwnedBy } from '../../../runtime/children/ownership.ts';
import type { ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import type { SparkApplicationModel } from '../model/application.ts';
import { fullName } from '../model/workload.ts';

export const isNameTaken = (failure: unknown): boolean =>
  failure instanceof ConditionError && failure.readiness.reason === 'NameTaken';

function mayReuse({ configMaps }: SparkApplicationModel, { kind, metadata }: KubeObject): boolean {
  if (kind === VOLUME_CLAIMS.kind) return !metadata.ownerReferences;
  return kind === CONFIG_MAPS.kind && configMaps.some((each) => each.metadata.name === metadata.name);
}

/** Whether an existing object can stand in for the wanted one. Throws if one has its name and cannot. */
async function canUseExisting(
  application: SparkApplicationModel,
  wanted: ConfigMap,
  context: ReconcileContext,
): Promise<boolean> {
  const isClaim = wanted.kind === VOLUME_CLAIMS.kind;
  const live = await context.read.get<ConfigMap>(isClaim ? VOLUME_CLAIMS : CONFIG_MAPS, wanted.metadata);
  if (!live || (!isClaim && isOwnedBy(live, application.owner))) return false;
  if (live.metadata.deletionTimestamp)
    throw new ConditionError(reconciling('Clearing', `Waiting for ${kindAndName(wanted)} to go`));
  if (isClaim || sameJson({ ...live.data, ...live.binaryData }, wanted.data ?? {})) return true;
  const owner = controllerOf(live);
  const whose = owner ? `, for ${owner.kind} ${owner.name}` : '';
  const remedy = `rename it in ${fullName(application.fields.configMaps)} and in the pod templates that use it`;
  throw new ConditionError(
    stalled('NameTaken', `${kindAndName(wanted)} exists with other data${whose}; ${remedy}`),
  );
}

/** Performs the action, unless an object that is there can stand in for what it would create. Returns whether one did. */
export async function createOrReuse(
  application: SparkApplicationModel,
  action: ChildAction,
  context: ReconcileContext,
): Promise<boolean> {
  const isThere = async (): Promise<boolean> =>
    action.type === 'create' &&
    mayReuse(application, action.wanted) &&
    canUseExisting(application, action.wanted, context);
  if (await isThere()) return true;
  try {
    await context.children.perform(application.owner, action);
    return false;
  } catch (failure) {
    // Applications that are applied together may race to create the same object.
    if (isNameTaken(failure) && (await isThere())) return true;
    throw failure;
  }
}
