// Deletes an attempt's children. A pod on a node that is cut off may still run, so it is deleted by force
// only if the spec asks: the next attempt starts once the pod object has gone.
import { reconciling, type Readiness } from '../../../schema/conditions.ts';
import type { KubeObject } from '../../../schema/object.ts';
import type { ChildAction } from '../../../runtime/children/child-plan.ts';
import type { SparkApplicationModel } from '../model/application.ts';
import { fullName } from '../model/workload.ts';
import { isPod, type SparkPod } from '../pod-state.ts';

/** How long a kubelet may take to report a pod's end, after the grace period. */
const REPORT_MS = 10_000;

export interface RemovalPlan {
  actions: ChildAction[];
  /** Set if a pod is still there well after its grace period. */
  blockedBy?: Readiness;
  dueAt?: number;
}

/** Whether the pod is deleted, and its kubelet has yet to confirm that it stopped. */
export const isTerminating = ({ metadata }: SparkPod): boolean =>
  Boolean(metadata.deletionTimestamp && metadata.deletionGracePeriodSeconds);

/** With no grace period, the API server would remove the pod without waiting for its kubelet. */
function deletionOf(live: KubeObject): ChildAction {
  const hasNoGrace = isPod(live) && live.spec?.terminationGracePeriodSeconds === 0;
  return { type: 'delete', live, ...(hasNoGrace && { graceSeconds: 1 }) };
}

function stuckReadiness(
  { forceDeletion, fields }: SparkApplicationModel,
  stuck: SparkPod[],
): Readiness | undefined {
  const [pod] = stuck.toSorted((a, b) => a.metadata.name.localeCompare(b.metadata.name));
  if (!pod) return undefined;
  const { name, namespace } = pod.metadata;
  const { afterMs: delay, caveat = '' } = forceDeletion;
  const field = fullName(fields.forceDeletion);
  const others = stuck.length > 1 ? ` (and ${stuck.length - 1} more)` : '';
  const sentences = [
    `Waiting for pod ${name}${others} to stop: it is deleted, but node ${pod.spec?.nodeName} has not confirmed its end, so it may still run`,
    `Bring the node back, or make sure that it is off and run "kubectl delete pod ${name} -n ${namespace} --force"`,
    delay === Infinity
      ? `To accept that two attempts may overlap, set ${field} to 0 or more${caveat}`
      : `It is deleted by force ${delay} ms after its deletion, as ${field} asks`,
  ];
  return reconciling('StuckTerminating', sentences.join('. '));
}

/** Pods are deleted first, since they use the rest. */
export function planRemoval(
  application: SparkApplicationModel,
  children: KubeObject[],
  now: number,
): RemovalPlan {
  const delay = application.forceDeletion.afterMs;
  const actions: ChildAction[] = [];
  const stuck: SparkPod[] = [];
  let dueAt = Infinity;
  for (const live of children.toSorted((a, b) => Number(isPod(b)) - Number(isPod(a)))) {
    const { deletionTimestamp, deletionGracePeriodSeconds: grace = 0 } = live.metadata;
    if (!deletionTimestamp) actions.push(deletionOf(live));
    if (!deletionTimestamp || !isPod(live) || !isTerminating(live)) continue;
    const stuckAt = Date.parse(deletionTimestamp) + REPORT_MS;
    const forceAt = Date.parse(deletionTimestamp) - grace * 1000 + delay;
    if (forceAt <= now) actions.push({ type: 'delete', live, graceSeconds: 0 });
    else if (stuckAt <= now) stuck.push(live);
    dueAt = Math.min(dueAt, ...[stuckAt, forceAt].filter((time) => time > now));
  }
  return {
    actions,
    blockedBy: stuckReadiness(application, stuck),
    dueAt: dueAt === Infinity ? undefined : dueAt,
  };
}
