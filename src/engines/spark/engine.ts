import type { Engine } from '../../runtime/controller/runnable.ts';
import { withPrivatePorts } from '../../runtime/children/private-ports-kind.ts';
import { sparkApplicationKind } from './application/kind.ts';
import { APPLICATIONS } from './application/series.ts';
import { sparkClusterKind } from './cluster/kind.ts';
import { SPARK_INTERPRETERS } from './interpreters.ts';
import { driverPrivatePorts, masterPrivatePorts } from './private-ports.ts';

export const spark: Engine = {
  name: 'spark',
  kinds: [
    withPrivatePorts(sparkApplicationKind, driverPrivatePorts),
    withPrivatePorts(sparkClusterKind, masterPrivatePorts),
  ],
  interpreters: SPARK_INTERPRETERS,
  series: [APPLICATIONS],
  async controllers(environment) {
    const { Controller } = await import('../../runtime/controller/controller.ts');
    const { sparkApplicationReconciler } = await import('./application/reconciler.ts');
    const { sparkClusterReconciler } = await import('./cluster/reconciler.ts');
    return [
      new Controller(sparkApplicationReconciler(environment.client), environment, driverPrivatePorts),
      new Controller(sparkClusterReconciler(environment.client), environment, masterPrivatePorts),
    ];
  },
  previewers: async (previewContext) => (await import('./forecast.ts')).sparkForecasters(previewContext),
};
