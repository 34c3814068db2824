// FlinkCluster, as Google's, Spotify's and tkestack's Flink operators define it.
import type { Api } from '../../contracts/api.ts';
import { SERIES } from '../../engines/flink/model/series.ts';
import { flinkJobSource } from '../../engines/flink/session-job/kind.ts';
import { flinkClusterPresenter } from '../../view/engines/flink.ts';
import { flinkClusterAdapter } from './adapter.ts';
import { flinkClusterDefinition } from './definition.ts';
import { flinkClusterInterpreter } from './interpreter.ts';

export const flinkOperatorApi: Api = {
  group: 'flinkoperator.k8s.io',
  engine: 'flink',
  activation: 'always',
  kinds: [
    {
      definition: flinkClusterDefinition,
      interpreter: flinkClusterInterpreter,
      presenter: flinkClusterPresenter,
    },
  ],
  series: Object.values(SERIES),
  async controllers(environment) {
    const { Controller } = await import('../../runtime/controller/controller.ts');
    const { clusterReconciler } = await import('../../engines/flink/cluster/reconciler.ts');
    const reconciler = clusterReconciler(
      environment,
      flinkClusterDefinition,
      flinkClusterAdapter,
      flinkJobSource,
    );
    return [new Controller(reconciler, environment)];
  },
  previewers: async () => [(await import('./previewer.ts')).flinkClusterPreviewer],
};
