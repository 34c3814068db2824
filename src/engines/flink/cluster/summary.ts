// What an API is told of a pass over a cluster, beyond the state that it stores.
import type { Readiness } from '../../../schema/conditions.ts';
import type { FlinkRest } from '../client/rest.ts';
import type { ClusterState } from '../model/cluster-state.ts';
import { podProblem } from '../pod-state.ts';
import type { ClusterSummary } from './adapter.ts';
import { findLaunchResources, podsOf } from './live-children.ts';
import type { ClusterObservation } from './observation.ts';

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
  // A pod that only waits for a node has no containers yet.
  const scheduled = podsOf(launch, 'jobmanager').filter(
    ({ status }) => status?.containerStatuses ?? status?.initContainerStatuses,
  );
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
    startProblem: report.type === 'answered' ? undefined : scheduled.map(podProblem).find(Boolean),
    build: asksForBuild ? await rest.build().catch(() => undefined) : undefined,
  };
}
