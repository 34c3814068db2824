// The part of an `Api` that is the same for every API of Flink clusters. The reconciler is loaded only on demand.
import type { Api } from '../../../contracts/api.ts';
import type { ResourceDefinition } from '../../../schema/resource-definition.ts';
import { SERIES } from '../model/series.ts';
import type { ClusterAdapter, ClusterResource, SessionJobSource } from './adapter.ts';

export function clusterApi<T extends ClusterResource>(
  definition: ResourceDefinition<T>,
  adapter: ClusterAdapter<T>,
  sessionJobs?: SessionJobSource,
): Pick<Api, 'engine' | 'series' | 'controllers' | 'previewers'> {
  return {
    engine: 'flink',
    series: Object.values(SERIES),
    async controllers(environment) {
      const { Controller } = await import('../../../runtime/controller/controller.ts');
      const { clusterReconciler } = await import('./reconciler.ts');
      return [new Controller(clusterReconciler(environment, definition, adapter, sessionJobs), environment)];
    },
    async previewers() {
      const { clusterPreviewer } = await import('../preview/worlds.ts');
      return [clusterPreviewer(definition, adapter, sessionJobs)];
    },
  };
}
