// Joins the two Spark reconcilers to the worlds in which `spillway plan` runs them.
import { sparkApplicationKind } from '../../engines/spark/application/kind.ts';
import { sparkClusterKind } from '../../engines/spark/cluster/kind.ts';
import type { Previewer } from '../../contracts/preview.ts';
import { sparkApplicationReconciler } from '../../engines/spark/application/reconciler.ts';
import { sparkClusterReconciler } from '../../engines/spark/cluster/reconciler.ts';
import { type SparkApplication } from '../../engines/spark/model/application.ts';
import { type SparkCluster } from '../../engines/spark/model/cluster.ts';
import { stageOf } from '../../engines/spark/model/states.ts';
import { sparkApplicationWorld, sparkClusterWorld } from '../../engines/spark/preview/worlds.ts';

const applications: Previewer<SparkApplication> = {
  definition: sparkApplicationKind,
  createWorld: (simulation) =>
    sparkApplicationWorld(
      simulation,
      sparkApplicationReconciler(simulation.environment.client),
      ({ status }) => (stageOf(status?.currentState) === 'live' ? status?.driver : undefined),
    ),
};

const clusters: Previewer<SparkCluster> = {
  definition: sparkClusterKind,
  createWorld: () => sparkClusterWorld(sparkClusterReconciler()),
};

export const SPARK_PREVIEWERS: Previewer[] = [applications, clusters];
