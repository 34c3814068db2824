import type { CommonStatus, Readiness } from '../../schema/conditions.ts';
import type { ReconcileContext } from '../../runtime/controller/reconciler.ts';

const POLLS_BETWEEN_DRIFT_CHECKS = 6;

export const driftCheckMs = ({ pollSeconds }: ReconcileContext['settings']): number =>
  POLLS_BETWEEN_DRIFT_CHECKS * pollSeconds * 1000;

/** When a topic or a user is looked at again. No change in Kafka wakes it. */
export function requeueDelay({ type }: Readiness, { settings }: ReconcileContext): number {
  return (
    settings.pollSeconds * 1000 * { Ready: POLLS_BETWEEN_DRIFT_CHECKS, Stalled: 1, Reconciling: 0.5 }[type]
  );
}

/** More brokers may lift it, so the request is sent again: after as long as it has stood, up to a drift check. */
export function requeueDelayAfterRejection(
  status: CommonStatus | undefined,
  { settings }: ReconcileContext,
  now: number,
): number {
  const since = status?.conditions?.find(({ type }) => type === 'Stalled')?.lastTransitionTime;
  const pollMs = settings.pollSeconds * 1000;
  return Math.min(driftCheckMs(settings), Math.max(pollMs, since ? now - Date.parse(since) : 0));
}
