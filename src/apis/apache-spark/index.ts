// SparkApplication and SparkCluster, as the Apache Spark operator defines them.
import type { Api } from '../../contracts/api.ts';
import { APPLICATIONS } from '../../engines/spark/application/series.ts';
import { applicationAdapter, sparkApplicationKind } from './application/index.ts';
import { clusterAdapter, sparkClusterKind } from './cluster/index.ts';
import { sparkApplicationInterpreter, sparkClusterInterpreter } from './interpreters.ts';
import { GROUP } from './names.ts';
import { sparkApplicationPresenter, sparkClusterPresenter } from './presenters.ts';
import { SPARK_OPERATOR_KEYS } from './setting-keys.ts';

export const apacheSparkApi: Api = {
  name: 'apache-spark',
  group: GROUP,
  engine: 'spark',
  activation: 'detected',
  formerOperator: async () => (await import('./former-operator.ts')).apacheSparkOperator,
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
  settingKeys: SPARK_OPERATOR_KEYS,
  series: [APPLICATIONS],
  async controllers(environment) {
    const { Controller } = await import('../../runtime/controller/controller.ts');
    const { sparkApplicationReconciler } = await import('../../engines/spark/application/reconciler.ts');
    const { sparkClusterReconciler } = await import('../../engines/spark/cluster/reconciler.ts');
    return [
      new Controller(sparkApplicationReconciler(applicationAdapter, environment.client), environment),
      new Controller(sparkClusterReconciler(clusterAdapter), environment),
    ];
  },
  async previewers() {
    const { applicationPreviewer, clusterPreviewer } = await import('../../engines/spark/preview/worlds.ts');
    return [applicationPreviewer(applicationAdapter), clusterPreviewer(clusterAdapter)];
  },
};
