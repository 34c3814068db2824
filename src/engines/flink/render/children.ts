import type { KubeObject } from '../../../schema/object.ts';
import type { ClusterSpec } from '../model/spec.ts';
import { jobManagerIngress, jobManagerService, taskManagerService } from './network.ts';
import { autoscaler, disruptionBudget, podGroup } from './scheduling.ts';
import type { PinnedObjects } from './workloads.ts';

/**
 * Every child but the revision, in the order of creation: what pods need comes before them, and what
 * they can do without comes after, so that a refused Ingress keeps no job from starting.
 */
export function renderChildren(
  name: string,
  spec: ClusterSpec,
  pinned: Partial<PinnedObjects>,
): KubeObject[] {
  const { configMap, permit, jobManager, taskManager, guard, submitter } = pinned;
  return [
    configMap,
    permit,
    jobManagerService(name, spec),
    taskManagerService(name, spec),
    podGroup(name, spec),
    jobManager && { ...jobManager, spec: { ...jobManager.spec, replicas: spec.jobManager.replicas } },
    taskManager && { ...taskManager, spec: { ...taskManager.spec, replicas: spec.taskManager.replicas } },
    guard,
    submitter,
    jobManagerIngress(name, spec),
    disruptionBudget(name, spec),
    autoscaler(name, spec),
  ].filter((child) => child !== undefined);
}
