import type { Engine } from '../../runtime/engine.ts';
import { kafkaClusterKind } from './cluster/kind.ts';
import { KAFKA_INTERPRETERS } from './interpreters.ts';
import { SERIES } from './model/series.ts';
import { kafkaTopicKind } from './topic/kind.ts';
import { kafkaUserKind } from './user/kind.ts';

export const kafka: Engine = {
  name: 'kafka',
  kinds: [kafkaClusterKind, kafkaTopicKind, kafkaUserKind],
  interpreters: KAFKA_INTERPRETERS,
  series: Object.values(SERIES),
  async controllers(environment) {
    const { Controller } = await import('../../runtime/controller.ts');
    const { Directory } = await import('./admin/directory.ts');
    const { kafkaClusterReconciler } = await import('./cluster/reconciler.ts');
    const { kafkaTopicReconciler } = await import('./topic/reconciler.ts');
    const { kafkaUserReconciler } = await import('./user/reconciler.ts');
    const { client } = environment;
    const directory = new Directory(environment);
    return [
      directory,
      new Controller(kafkaClusterReconciler(environment, directory), environment),
      new Controller(kafkaTopicReconciler(client, directory), environment),
      new Controller(kafkaUserReconciler(client, directory), environment),
    ];
  },
  forecasters: async (vantage) => (await import('./forecast.ts')).kafkaForecasters(vantage),
};
