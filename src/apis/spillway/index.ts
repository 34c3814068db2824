// FlinkJob, Spillway's own kind for a job on a session cluster.
import type { Api } from '../../contracts/api.ts';
import { flinkJobInterpreter } from '../../engines/flink/interpreters.ts';
import { SERIES } from '../../engines/flink/model/series.ts';
import { flinkJobKind } from '../../engines/flink/session-job/kind.ts';
import { flinkJobPresenter } from '../../view/engines/flink.ts';

export const spillwayApi: Api = {
  group: 'spillway.dev',
  engine: 'flink',
  activation: 'always',
  kinds: [{ definition: flinkJobKind, interpreter: flinkJobInterpreter, presenter: flinkJobPresenter }],
  series: Object.values(SERIES),
  async controllers(environment) {
    const { Controller } = await import('../../runtime/controller/controller.ts');
    const { flinkJobReconciler } = await import('../../engines/flink/session-job/reconciler.ts');
    return [new Controller(flinkJobReconciler(environment), environment)];
  },
  previewers: async () => [(await import('./previewer.ts')).flinkJobPreviewer],
};
