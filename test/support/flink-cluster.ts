// FlinkClusters as the engine's planners get them.
import { flinkClusterAdapter } from '../../src/apis/flinkoperator/adapter.ts';
import { flinkClusterDefinition } from '../../src/apis/flinkoperator/definition.ts';
import { readCluster } from '../../src/engines/flink/cluster/adapter.ts';
import { assessSpec } from '../../src/engines/flink/cluster/assess-spec.ts';
import { findLaunchResources, groupChildren } from '../../src/engines/flink/cluster/live-children.ts';
import type { ClusterObservation } from '../../src/engines/flink/cluster/observation.ts';
import { planCluster } from '../../src/engines/flink/cluster/plan.ts';
import type { ClusterModel } from '../../src/engines/flink/model/cluster.ts';
import { DEFAULT_SETTINGS } from '../../src/runtime/settings/settings.ts';
import { NOW } from './lifecycle-fixtures.ts';
import { storedCluster } from './manifests.ts';

export const parsedCluster = (spec: object = {}, status?: object): any =>
  readCluster(flinkClusterAdapter, storedCluster(spec, status));

export function modelOf(spec: object = {}, name = 'wc'): ClusterModel {
  const cluster = storedCluster(spec);
  return flinkClusterAdapter.toModel({ ...cluster, metadata: { ...cluster.metadata, name } }, cluster.spec);
}

/** What a pass would observe, if the cache held these objects and nothing else had to be read. */
export function observationOf(
  resource: any,
  objects: any[] = [],
  { referencedObjects, ...more }: any = {},
): ClusterObservation {
  const cluster = readCluster(flinkClusterAdapter, resource);
  const liveChildren = { ...groupChildren(cluster, objects), referencedObjects };
  return {
    cluster,
    assessment: assessSpec(cluster, liveChildren, flinkClusterDefinition.check(resource)),
    liveChildren,
    launch: findLaunchResources(liveChildren, cluster.state.revision?.launchId),
    report: { type: 'down' },
    haConfigMaps: [],
    sessionJobs: [],
    settings: DEFAULT_SETTINGS,
    isOverdue: false,
    now: NOW,
    ...more,
  };
}

/** One pass's plan, with the status that it would store. */
export function planOf(resource: any, objects: any[], more: object = {}) {
  const plan = planCluster(observationOf(resource, objects, more));
  return { ...plan, status: flinkClusterAdapter.writeStatus(plan.state, resource.status) };
}
