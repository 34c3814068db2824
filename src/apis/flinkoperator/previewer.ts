// Joins a FlinkCluster's reconciler to the world in which `spillway plan` runs it.
import type { Previewer } from '../../contracts/preview.ts';
import { clusterReconciler } from '../../engines/flink/cluster/reconciler.ts';
import { flinkClusterWorld, wouldHaveGuard } from '../../engines/flink/preview/worlds.ts';
import { flinkJobSource } from '../../engines/flink/session-job/kind.ts';
import { flinkClusterAdapter } from './adapter.ts';
import { flinkClusterDefinition } from './definition.ts';
import type { FlinkCluster } from './resource.ts';
import { readState } from './status.ts';
import { toModel } from './to-model.ts';

export const flinkClusterPreviewer: Previewer<FlinkCluster> = {
  definition: flinkClusterDefinition,
  createWorld: (simulation) =>
    flinkClusterWorld(simulation, {
      reconciler: clusterReconciler(
        simulation.environment,
        flinkClusterDefinition,
        flinkClusterAdapter,
        flinkJobSource,
      ),
      readState,
      canBeGuarded: (cluster) => wouldHaveGuard(toModel(cluster, cluster.spec)),
    }),
};
