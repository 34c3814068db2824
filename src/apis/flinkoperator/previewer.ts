// Joins a FlinkCluster's reconciler to the world in which `spillway plan` runs it.
import type { Previewer } from '../../contracts/preview.ts';
import { flinkClusterKind } from '../../engines/flink/cluster/kind.ts';
import { flinkClusterReconciler } from '../../engines/flink/cluster/reconciler.ts';
import { canBeGuarded } from '../../engines/flink/lifecycle/guard-request.ts';
import { type FlinkCluster } from '../../engines/flink/model/cluster.ts';
import { withOneMode } from '../../engines/flink/model/mode.ts';
import { specSchema } from '../../engines/flink/model/spec.ts';
import { flinkClusterWorld } from '../../engines/flink/preview/worlds.ts';
import { withDefaults } from '../../schema/defaults.ts';

export const flinkClusterPreviewer: Previewer<FlinkCluster> = {
  definition: flinkClusterKind,
  createWorld: (simulation) =>
    flinkClusterWorld(simulation, {
      reconciler: flinkClusterReconciler(simulation.environment),
      readState: ({ status }) => ({ ...status, job: status?.components?.job }),
      canBeGuarded: ({ spec }) => canBeGuarded(withOneMode(withDefaults(specSchema, spec))),
    }),
};
