// What a hub needs to know about Flink's kinds.
import { FLINK_CLUSTERS } from '../../apis/flinkoperator/resource.ts';
import type { CopyHealth, Interpreter } from '../../contracts/interpreter.ts';
import { coreReferences } from '../../contracts/pod-references.ts';
import type { CommonStatus } from '../../schema/conditions.ts';
import type { KubeObject } from '../../schema/object.ts';
import { refusal } from '../../schema/spec-findings.ts';
import type { FlinkJob } from './model/flink-job.ts';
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

export const flinkJobInterpreter: Interpreter<FlinkJob> = {
  group: 'spillway.dev',
  kind: 'FlinkJob',
  isSingle: () => true,
  dependencies: ({ spec }) => [
    { apiVersion: FLINK_CLUSTERS.apiVersion, kind: FLINK_CLUSTERS.kind, name: spec.flinkCluster },
    ...coreReferences('Secret', [spec.jarPullSecret]),
  ],
  health: (live) => healthOf(live, live.status?.job),
  isFinished: (live) => isObserved(live) && live.status?.job?.state === 'Succeeded',
  runsAgainOnEdit: true,
  mirrorsStatus: true,
  handover: {
    checkFencing: () => [
      refusal(
        ['flinkCluster'],
        "a job on a session cluster cannot fail over, since its lease is the whole cluster's; use a FlinkCluster with spec.job",
      ),
    ],
    holdBack({ spec }) {
      spec.suspend = true;
    },
  },
};
