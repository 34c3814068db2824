// Says when a JobManager's REST endpoint is itself the trouble, and not just slow to open.
import { reconciling, type Readiness } from '../../../schema/conditions.ts';
import { ageMs } from './record.ts';
import type { JobManagerReport } from './report.ts';

/** For how long a JobManager that has started may refuse connections before that is reported. */
const OPENING_MS = 120_000;

/** An unreachable JobManager explains these reasons, so JobManagerUnreachable takes their place. */
const EXPLAINED = ['WaitingForJob', 'WaitingForPods', 'WaitingForCluster'];
/** These reasons stay, and the JobManager's fault is added to their message. */
const ACCOMPANIED = ['PodTrouble', 'Stopping'];

/** `startedAt` is when the JobManager's process started. */
export function markFaultyIfOverdue(
  report: JobManagerReport,
  startedAt: string | undefined,
  now: number,
): JobManagerReport {
  return report.type === 'unreachable' && ageMs(startedAt, now) >= OPENING_MS
    ? { ...report, isFaulty: true }
    : report;
}

export const describeUnreachable = ({ cause }: { cause: string }): string =>
  `The JobManager does not answer: ${cause}`;

export function withEndpointFault(readiness: Readiness, report: JobManagerReport): Readiness {
  if (report.type !== 'unreachable' || !report.isFaulty) return readiness;
  const { reason, message } = readiness;
  if (reason === 'ClusterReady') return reconciling('JobManagerUnreachable', describeUnreachable(report));
  if (EXPLAINED.includes(reason))
    return reconciling('JobManagerUnreachable', `${describeUnreachable(report)}. ${message}`);
  return ACCOMPANIED.includes(reason)
    ? { ...readiness, message: `${message}. ${describeUnreachable(report)}` }
    : readiness;
}
