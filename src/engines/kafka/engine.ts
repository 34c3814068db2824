import type { Engine } from '../../runtime/controller/runnable.ts';
import { withPrivatePorts } from '../../runtime/children/private-ports-kind.ts';
import { kafkaClusterKind } from './cluster/kind.ts';
import { kafkaPrivatePorts } from './cluster/private-ports.ts';
import { KAFKA_INTERPRETERS } from './interpreters.ts';
import { SERIES } from './model/series.ts';
import { kafkaTopicKind } from './topic/kind.ts';
import { kafkaUserKind } from './user/kind.ts';

export const kafka: Engine = {
  name: 'kafka',
  kinds: [withPrivatePorts(kafkaClusterKind, kafkaPrivatePorts), kafkaTopicKind, kafkaUserKind],
  interpreters: KAFKA_INTERPRETERS,
  series: Object.values(SERIES),
  controllers: async (environment) => (await import('./controllers.ts')).kafkaControllers(environment),
  previewers: async (previewContext) => (await import('./forecast.ts')).kafkaForecasters(previewContext),
};
