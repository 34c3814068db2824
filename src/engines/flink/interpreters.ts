// What a hub needs to know about Flink's kinds.
import type { CopyHealth } from '../../contracts/interpreter.ts';
import type { CommonStatus } from '../../schema/conditions.ts';
import type { KubeObject } from '../../schema/object.ts';
import type { JobState } from './model/job-state.ts';

type Reported = KubeObject & { status?: CommonStatus };

export const isObserved = ({ metadata, status }: Reported): boolean =>
  status?.observedGeneration === metadata.generation;

const AILMENTS = ['WaitingForPods', 'PodTrouble', 'Recovering', 'TasksNotRunning', 'JobManagerUnreachable'];

export function healthOf(live: Reported, job: JobState | undefined): CopyHealth {
  if (!isObserved(live)) return 'Unknown';
  const { status, reason = '' } = live.status?.conditions?.find(({ type }) => type === 'Ready') ?? {};
  // A job that runs well, though its new spec was refused or rolled back, would do no better elsewhere.
  const runsWell =
    job?.state === 'Running' &&
    job.healthy &&
    !job.checkpointLag &&
    !job.guard?.refusal &&
    !AILMENTS.includes(reason);
  return status === 'True' || runsWell ? 'Healthy' : 'Unhealthy';
}
