// KafkaCluster, KafkaTopic and KafkaUser, as Koperator defines them.
import type { Api } from '../../contracts/api.ts';
import { kafkaClusterKind } from '../../engines/kafka/cluster/kind.ts';
import {
  kafkaClusterInterpreter,
  kafkaTopicInterpreter,
  kafkaUserInterpreter,
} from '../../engines/kafka/interpreters.ts';
import { SERIES } from '../../engines/kafka/model/series.ts';
import { kafkaTopicKind } from '../../engines/kafka/topic/kind.ts';
import { kafkaUserKind } from '../../engines/kafka/user/kind.ts';
import { kafkaClusterPresenter, kafkaTopicPresenter, kafkaUserPresenter } from '../../view/engines/kafka.ts';

export const koperatorApi: Api = {
  group: 'kafka.banzaicloud.io',
  engine: 'kafka',
  activation: 'detected',
  kinds: [
    { definition: kafkaClusterKind, interpreter: kafkaClusterInterpreter, presenter: kafkaClusterPresenter },
    { definition: kafkaTopicKind, interpreter: kafkaTopicInterpreter, presenter: kafkaTopicPresenter },
    { definition: kafkaUserKind, interpreter: kafkaUserInterpreter, presenter: kafkaUserPresenter },
  ],
  series: Object.values(SERIES),
  controllers: async (environment) =>
    (await import('../../engines/kafka/controllers.ts')).kafkaControllers(environment),
  previewers: async (context) => (await import('./previewers.ts')).kafkaPreviewers(context),
};
