import type { Engine } from '../../runtime/controller/runnable.ts';
import { withPrivatePorts } from '../../runtime/children/private-ports-kind.ts';
import { flinkClusterKind } from './cluster/kind.ts';
import { flinkPrivatePorts } from './cluster/private-ports.ts';
import { FLINK_INTERPRETERS } from './interpreters.ts';
import { SERIES } from './model/series.ts';
import { flinkJobKind } from './session-job/kind.ts';

export const flink: Engine = {
  name: 'flink',
  kinds: [withPrivatePorts(flinkClusterKind, flinkPrivatePorts), flinkJobKind],
  interpreters: FLINK_INTERPRETERS,
  series: Object.values(SERIES),
  async controllers(environment) {
    const { Controller } = await import('../../runtime/controller/controller.ts');
    const { flinkClusterReconciler } = await import('./cluster/reconciler.ts');
    const { flinkJobReconciler } = await import('./session-job/reconciler.ts');
    return [
      new Controller(flinkClusterReconciler(environment), environment, flinkPrivatePorts),
      new Controller(flinkJobReconciler(environment), environment),
    ];
  },
  previewers: async () => [
    (await import('./cluster/forecast.ts')).flinkClusterForecaster,
    (await import('./session-job/forecast.ts')).flinkJobForecaster,
  ],
};
