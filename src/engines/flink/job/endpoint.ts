// Says when a JobManager's REST endpoint is itself the trouble, and not just slow to open.
import { reconciling, type Readiness } from '../../../schema/conditions.ts';
import type { JobView } from './observe.ts';
import { ageMs } from './record.ts';

/** For how long a JobManager that has started may refuse connections, before that is worth a word. */
const OPENING_MS = 120_000;

/** A silent JobManager explains these waits, so it takes their place. */
const EXPLAINED = ['WaitingForJob', 'WaitingForPods', 'WaitingForCluster'];
/** These keep their reason, and it is added to their message. */
const ACCOMPANIED = ['PodTrouble', 'Stopping'];

/** `startedAt` is when the JobManager's process started. */
export function judgedByAge(view: JobView, startedAt: string | undefined, now: number): JobView {
  return view.type === 'unreachable' && ageMs(startedAt, now) >= OPENING_MS
    ? { ...view, isFaulty: true }
    : view;
}

export const silenceOf = ({ cause }: { cause: string }): string => `The JobManager does not answer: ${cause}`;

export function withEndpointFault(readiness: Readiness, view: JobView): Readiness {
  if (view.type !== 'unreachable' || !view.isFaulty) return readiness;
  const { reason, message } = readiness;
  if (reason === 'ClusterReady') return reconciling('JobManagerUnreachable', silenceOf(view));
  if (EXPLAINED.includes(reason))
    return reconciling('JobManagerUnreachable', `${silenceOf(view)}. ${message}`);
  return ACCOMPANIED.includes(reason)
    ? { ...readiness, message: `${message}. ${silenceOf(view)}` }
    : readiness;
}
