// Puts a launch's pinned objects together with the children that follow the spec with no restart.
import type { KubeObject } from '../../../schema/object.ts';
import type { ClusterModel } from '../model/cluster.ts';
import { renderIngress, renderServices } from './network.ts';
import { renderAutoscaler, renderDisruptionBudget, renderPodGroup } from './scheduling.ts';
import type { PinnedObjects } from './workloads.ts';

/**
 * Every child but the revision, in the order of creation: what pods need comes before them, and what
 * they can do without comes after, so that a refused Ingress keeps no job from starting.
 */
export function renderChildren(model: ClusterModel, pinned: Partial<PinnedObjects>): KubeObject[] {
  const { configMap, podTemplate, permit, jobManager, taskManager, guard, submitter } = pinned;
  return [
    configMap,
    podTemplate,
    permit,
    ...renderServices(model),
    renderPodGroup(model),
    jobManager && { ...jobManager, spec: { ...jobManager.spec, replicas: model.jobManager.replicas } },
    taskManager && { ...taskManager, spec: { ...taskManager.spec, replicas: model.taskManager.replicas } },
    guard,
    submitter,
    renderIngress(model),
    renderDisruptionBudget(model),
    renderAutoscaler(model),
  ].filter((child) => child !== undefined);
}
