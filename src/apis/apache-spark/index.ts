// SparkApplication and SparkCluster, as the Apache Spark operator defines them.
import type { Api } from '../../contracts/api.ts';
import { sparkApplicationKind } from '../../engines/spark/application/kind.ts';
import { APPLICATIONS } from '../../engines/spark/application/series.ts';
import { sparkClusterKind } from '../../engines/spark/cluster/kind.ts';
import { sparkApplicationInterpreter, sparkClusterInterpreter } from '../../engines/spark/interpreters.ts';
import { sparkApplicationPresenter, sparkClusterPresenter } from '../../view/engines/spark.ts';

export const apacheSparkApi: Api = {
  group: 'spark.apache.org',
  engine: 'spark',
  activation: 'detected',
  kinds: [
    {
      definition: sparkApplicationKind,
      interpreter: sparkApplicationInterpreter,
      presenter: sparkApplicationPresenter,
    },
    { definition: sparkClusterKind, interpreter: sparkClusterInterpreter, presenter: sparkClusterPresenter },
  ],
  permissions: [
    { verbs: ['delete'], resources: [sparkApplicationKind.resource], purpose: 'ttlAfterStopMillis' },
  ],
  series: [APPLICATIONS],
  async controllers(environment) {
    const { Controller } = await import('../../runtime/controller/controller.ts');
    const { sparkApplicationReconciler } = await import('../../engines/spark/application/reconciler.ts');
    const { sparkClusterReconciler } = await import('../../engines/spark/cluster/reconciler.ts');
    return [
      new Controller(sparkApplicationReconciler(environment.client), environment),
      new Controller(sparkClusterReconciler(), environment),
    ];
  },
  previewers: async () => (await import('./previewers.ts')).SPARK_PREVIEWERS,
};
