// KafkaCluster, KafkaTopic and KafkaUser, as Koperator defines them.
import type { Api } from '../../contracts/api.ts';
import type { KafkaAdapters } from '../../engines/kafka/adapter.ts';
import { SERIES } from '../../engines/kafka/model/series.ts';
import { clusterAdapter } from './cluster/adapter.ts';
import { GROUP } from './group.ts';
import { kafkaClusterInterpreter, kafkaTopicInterpreter, kafkaUserInterpreter } from './interpreters.ts';
import { kafkaClusterPresenter, kafkaTopicPresenter, kafkaUserPresenter } from './presenters.ts';
import { topicAdapter } from './topic/adapter.ts';
import { userAdapter } from './user/adapter.ts';

const adapters: KafkaAdapters = { cluster: clusterAdapter, topic: topicAdapter, user: userAdapter };

export const koperatorApi: Api = {
  name: 'koperator',
  group: GROUP,
  engine: 'kafka',
  activation: 'detected',
  formerOperator: async () => (await import('./former-operator.ts')).koperator,
  kinds: [
    {
      definition: clusterAdapter.definition,
      interpreter: kafkaClusterInterpreter,
      presenter: kafkaClusterPresenter,
    },
    {
      definition: topicAdapter.definition,
      interpreter: kafkaTopicInterpreter,
      presenter: kafkaTopicPresenter,
    },
    { definition: userAdapter.definition, interpreter: kafkaUserInterpreter, presenter: kafkaUserPresenter },
  ],
  series: Object.values(SERIES),
  controllers: async (environment) =>
    (await import('../../engines/kafka/controllers.ts')).kafkaControllers(adapters, environment),
  previewers: async (context) =>
    (await import('../../engines/kafka/preview/previewers.ts')).kafkaPreviewers(adapters, context),
};
