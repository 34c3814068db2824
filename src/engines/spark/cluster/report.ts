// A cluster's state and readiness, from its StatefulSets, its pods and the master's count of workers.
import { ready, reconciling, type Readiness } from '../../../schema/conditions.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { ROLES, type SparkClusterModel, type SparkClusterState } from '../model/cluster.ts';
import { podProblem, type SparkPod } from '../pod-state.ts';
import { isStatefulSet, type StatefulSet } from './render.ts';

/** How many workers the master counts, or why it did not say. */
export type WorkerRegistration = { registered: number } | { problem: string };

function isRolledOut(set: StatefulSet | undefined): boolean {
  if (!set || set.metadata.deletionTimestamp) return false;
  const { observedGeneration, replicas = 0, readyReplicas = 0, updatedReplicas = 0 } = set.status ?? {};
  const { type, rollingUpdate } = set.spec.updateStrategy ?? {};
  // Under these strategies, the user decides which pods are updated.
  const isUpdated = type === 'OnDelete' || updatedReplicas >= replicas - (rollingUpdate?.partition ?? 0);
  return (
    observedGeneration === set.metadata.generation &&
    replicas === set.spec.replicas &&
    readyReplicas === replicas &&
    isUpdated
  );
}

function clusterReadiness(
  sets: (StatefulSet | undefined)[],
  pods: SparkPod[],
  wanted: number,
  registration: WorkerRegistration | undefined,
): Readiness {
  if (!registration || !sets.every(isRolledOut)) {
    const problem = pods.map(podProblem).find(Boolean);
    return problem
      ? reconciling(problem.reason, problem.message)
      : reconciling('WaitingForPods', 'Waiting for the master and the workers to be ready and up to date');
  }
  if ('problem' in registration)
    return reconciling('MasterUnreachable', `Cannot ask the master for its workers: ${registration.problem}`);
  const message = `${registration.registered} of ${wanted} workers have registered with the master`;
  return registration.registered >= wanted
    ? ready('WorkersRegistered', message)
    : reconciling('WaitingForWorkers', message);
}

export function reportCluster(
  cluster: SparkClusterModel,
  {
    children,
    pods,
    registration,
  }: { children: KubeObject[]; pods: SparkPod[]; registration?: WorkerRegistration },
  { phase }: SparkClusterState,
): { state: SparkClusterState; readiness: Readiness } {
  const sets = ROLES.map((role) =>
    children
      .filter(isStatefulSet)
      .find(({ metadata }) => metadata.name === cluster.roles[role].statefulSet.metadata.name),
  );
  const wanted = sets[1]?.spec.replicas ?? cluster.workers.initial;
  const readiness = clusterReadiness(sets, pods, wanted, registration);
  const registered = registration && 'registered' in registration ? registration.registered : 0;
  return {
    state: { phase: readiness.type === 'Ready' ? 'running' : phase, workers: { wanted, registered } },
    readiness,
  };
}
