// What an API is told of a pass over a cluster, beyond the state that it stores.
import { containerStatusesOf, stuckStepOf, type Pod } from '../../../kube/pods.ts';
import type { Readiness } from '../../../schema/conditions.ts';
import type { FlinkRest } from '../client/rest.ts';
import type { ClusterState } from '../model/cluster-state.ts';
import { podProblem } from '../pod-state.ts';
import type { ClusterSummary } from './adapter.ts';
import { findLaunchResources, podsOf } from './live-children.ts';
import type { ClusterObservation } from './observation.ts';

/** Neither a wait for a node nor a single crash counts. The kubelet's own reasons alternate, so one stands for each. */
function startProblemIn(pod: Pod): ClusterSummary['startProblem'] {
  const containers = containerStatusesOf(pod);
  const step = containers.map(stuckStepOf).find(Boolean);
  const message = podProblem(pod);
  if (!message) return undefined;
  if (step) return { reason: step === 'pull' ? 'ImagePullBackOff' : 'CreateContainerError', message };
  const isLooping = containers.some(
    ({ state, restartCount }) => restartCount > 1 || state?.waiting?.reason === 'CrashLoopBackOff',
  );
  return isLooping ? { reason: 'CrashLoopBackOff', message } : undefined;
}

/** `state` and the observation's children are as the pass's actions have left them. */
export async function summarizePass(
  state: ClusterState,
  readiness: Readiness,
  { cluster, assessment, liveChildren, report: answer, now }: ClusterObservation,
  rest: FlinkRest,
): Promise<ClusterSummary> {
  const launch = findLaunchResources(liveChildren, state.revision?.launchId);
  // The JobManager that has answered may be that of the launch which this pass ends.
  const report =
    state.revision?.launchId === cluster.state.revision?.launchId ? answer : ({ type: 'down' } as const);
  const asksForBuild = report.type === 'answered' && cluster.adapter.lacksBuild?.(cluster);
  return {
    resource: cluster,
    spec: cluster.spec,
    readiness,
    report,
    isSpecLaunched: !assessment.specError && !assessment.isChanged,
    isDeployed: launch.jobManager !== undefined,
    now,
    running: assessment.running,
    startProblem:
      report.type === 'answered' ? undefined : podsOf(launch, 'jobmanager').map(startProblemIn).find(Boolean),
    build: asksForBuild ? await rest.build().catch(() => undefined) : undefined,
  };
}
