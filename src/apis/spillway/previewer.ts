// Joins a FlinkJob's reconciler to the world in which `spillway plan` runs it.
import type { Previewer } from '../../contracts/preview.ts';
import type { FlinkJob } from '../../engines/flink/model/flink-job.ts';
import { DryRunJarCache, sessionJobWorld } from '../../engines/flink/preview/worlds.ts';
import { flinkJobKind } from '../../engines/flink/session-job/kind.ts';
import { flinkJobReconciler } from '../../engines/flink/session-job/reconciler.ts';

export const flinkJobPreviewer: Previewer<FlinkJob> = {
  definition: flinkJobKind,
  createWorld(simulation) {
    const jars = new DryRunJarCache();
    // Offline, nothing is known of the session cluster, and so nothing against it.
    const findSession = simulation.isOffline
      ? (_: FlinkJob, name: string) => Promise.resolve({ name })
      : undefined;
    const reconciler = flinkJobReconciler(simulation.environment, jars, findSession);
    return sessionJobWorld(
      simulation,
      { reconciler, readState: ({ status }) => status ?? {}, canBeGuarded: () => true },
      jars,
    );
  },
};
