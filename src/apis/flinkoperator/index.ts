// FlinkCluster, as Google's, Spotify's and tkestack's Flink operators define it.
import type { Api } from '../../contracts/api.ts';
import { flinkClusterKind } from '../../engines/flink/cluster/kind.ts';
import { flinkClusterInterpreter } from '../../engines/flink/interpreters.ts';
import { SERIES } from '../../engines/flink/model/series.ts';
import { flinkClusterPresenter } from '../../view/engines/flink.ts';

export const flinkOperatorApi: Api = {
  group: 'flinkoperator.k8s.io',
  engine: 'flink',
  activation: 'always',
  kinds: [
    { definition: flinkClusterKind, interpreter: flinkClusterInterpreter, presenter: flinkClusterPresenter },
  ],
  series: Object.values(SERIES),
  async controllers(environment) {
    const { Controller } = await import('../../runtime/controller/controller.ts');
    const { flinkClusterReconciler } = await import('../../engines/flink/cluster/reconciler.ts');
    return [new Controller(flinkClusterReconciler(environment), environment)];
  },
  previewers: async () => [(await import('./previewer.ts')).flinkClusterPreviewer],
};
