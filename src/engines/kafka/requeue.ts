// When topics and users get their next pass. No change in Kafka wakes them, so they are polled.
import type { ReconcileContext } from '../../runtime/controller/reconciler.ts';
import type { CommonStatus, Readiness } from '../../schema/conditions.ts';

const POLLS_BETWEEN_DRIFT_CHECKS = 6;

export const driftCheckMs = ({ pollSeconds }: ReconcileContext['settings']): number =>
  POLLS_BETWEEN_DRIFT_CHECKS * pollSeconds * 1000;

export function requeueDelay({ type }: Readiness, { settings }: ReconcileContext): number {
  return (
    settings.pollSeconds * 1000 * { Ready: POLLS_BETWEEN_DRIFT_CHECKS, Stalled: 1, Reconciling: 0.5 }[type]
  );
}

/** More brokers may end a rejection, so the request is repeated, ever more rarely, down to once a drift check. */
export function requeueDelayAfterRejection(
  status: CommonStatus | undefined,
  { settings }: ReconcileContext,
  now: number,
): number {
  const since = status?.conditions?.find(({ type }) => type === 'Stalled')?.lastTransitionTime;
  const pollMs = settings.pollSeconds * 1000;
  return Math.min(driftCheckMs(settings), Math.max(pollMs, since ? now - Date.parse(since) : 0));
}
