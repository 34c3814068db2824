// Which of a member's taints and outages a binding tolerates, and for how long.
import type { IToleration } from 'kubernetes-models/v1';
import type { BindingSpec } from '../model/binding.ts';
import type { MemberView, Taint } from '../model/cluster.ts';
import { NOT_READY_TAINT, UNREACHABLE_TAINT } from '../model/names.ts';

const DEFAULT_TOLERATION_MS = 30_000;

function tolerates({ key, operator, value = '', effect }: IToleration, taint: Taint): boolean {
  if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
  return operator === 'Exists' || value === (taint.value ?? '');
}

/** How long the taints are tolerated, or undefined if no toleration speaks of them. */
function toleratedMs({ placement }: BindingSpec, taints: Taint[]): number | undefined {
  const matching =
    placement?.clusterTolerations?.filter((each) => taints.some((taint) => tolerates(each, taint))) ?? [];
  if (matching.length === 0) return undefined;
  return Math.min(
    ...matching.map(({ tolerationSeconds = Infinity }) => Math.max(0, tolerationSeconds) * 1000),
  );
}

/** When a NoExecute taint evicts the binding from this member; Infinity if none does. */
export function taintDeadline(spec: BindingSpec, { cluster }: MemberView, now: number): number {
  const deadlines = (cluster.spec.taints ?? [])
    .filter(({ effect }) => effect === 'NoExecute')
    .map((taint) => {
      const ms = toleratedMs(spec, [taint]);
      return ms === undefined ? 0 : (taint.timeAdded ? Date.parse(taint.timeAdded) : now) + ms;
    });
  return Math.min(...deadlines);
}

/** When the member's silence evicts the binding; Infinity if it never does. */
export function outageDeadline(spec: BindingSpec, { downSince }: MemberView): number {
  if (downSince === undefined || !spec.failover?.cluster) return Infinity;
  const taints = [NOT_READY_TAINT, UNREACHABLE_TAINT].map((key): Taint => ({ key, effect: 'NoExecute' }));
  return downSince + (toleratedMs(spec, taints) ?? DEFAULT_TOLERATION_MS);
}

/** Why the member takes no new work from this binding, if it takes none. */
export function untoleratedTaint(spec: BindingSpec, member: MemberView, now: number): string | undefined {
  const isUntolerated = (taint: Taint): boolean =>
    taint.effect !== 'PreferNoSchedule' && toleratedMs(spec, [taint]) === undefined;
  // Readiness comes from the probe, since the Cluster's not-ready taint is added and removed later.
  const unready: Taint = { key: NOT_READY_TAINT, effect: 'NoSchedule' };
  if (!member.isReady && (isUntolerated(unready) || outageDeadline(spec, member) <= now))
    return 'is not ready';
  const taint = member.cluster.spec.taints?.find(
    (each) => isUntolerated(each) && !(each.key === unready.key && each.effect === unready.effect),
  );
  if (taint) return `has the taint ${taint.key}`;
  return taintDeadline(spec, member, now) <= now ? 'has a taint whose toleration has run out' : undefined;
}
