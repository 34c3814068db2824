// What a hub does with a FlinkCluster, beyond what it does with any Flink cluster.
import type { Interpreter } from '../../contracts/interpreter.ts';
import { clusterInterpreter } from '../../engines/flink/cluster/interpreter.ts';
import { flinkClusterAdapter } from './adapter.ts';
import { CONTROL_ANNOTATION } from './naming.ts';
import type { FlinkCluster } from './resource.ts';

export const flinkClusterInterpreter: Interpreter<FlinkCluster> = {
  ...clusterInterpreter(flinkClusterAdapter, ({ spec }) => {
    if (spec.job) spec.job.cancelRequested = true;
  }),
  review({ metadata }) {
    if (metadata.annotations?.[CONTROL_ANNOTATION] === undefined) return [];
    const message =
      'drift repair would repeat the request for ever; use spec.job.savepointGeneration or spec.job.cancelRequested';
    return [{ severity: 'ignored', path: ['metadata', 'annotations', CONTROL_ANNOTATION], message }];
  },
  prune({ metadata }) {
    delete metadata.annotations?.[CONTROL_ANNOTATION];
  },
  retain({ spec: { taskManager } }, live) {
    if (taskManager.horizontalPodAutoscaler) taskManager.replicas = live.spec.taskManager.replicas;
  },
};
