import type { KubeObject } from '../../schema/object.ts';
import type { KafkaCluster } from '../../engines/kafka/model/cluster.ts';
import { nodeIdOf, selectorOf } from '../../engines/kafka/model/names.ts';
import { resolveNodes } from '../../engines/kafka/model/nodes.ts';
import { isReady, type Pod } from '../../engines/kafka/model/pod.ts';
import type { KafkaTopic } from '../../engines/kafka/model/topic.ts';
import type { KafkaUser } from '../../engines/kafka/model/user.ts';
import type { Presenter } from '../../contracts/presenter.ts';
import type { KafkaNodeSummary } from '../../contracts/report.ts';

/** The spec's nodes, and those that are still being drained, which have no roles. */
function kafkaNodesOf({ spec, status }: KafkaCluster, pods: KubeObject[] | undefined): KafkaNodeSummary[] {
  const { brokersState = {}, quorum } = status ?? {};
  const roles = new Map(
    resolveNodes(spec, quorum).map(({ id, isBroker, isController }) => [
      id,
      [...(isBroker ? ['broker'] : []), ...(isController ? ['controller'] : [])],
    ]),
  );
  const ids = new Set([...roles.keys(), ...Object.keys(brokersState).map(Number)]);
  return [...ids]
    .sort((a, b) => a - b)
    .map((id) => {
      const { version, configurationState } = brokersState[id] ?? {};
      return {
        id,
        roles: roles.get(id) ?? [],
        version,
        upToDate: configurationState && configurationState === 'ConfigInSync',
        ready: pods && isReady(pods.find((pod) => nodeIdOf(pod) === id) as Pod | undefined),
      };
    });
}

export const kafkaClusterPresenter: Presenter<KafkaCluster> = {
  details(cluster, pods) {
    const { state, readyNodes } = cluster.status ?? {};
    const nodes = kafkaNodesOf(cluster, pods);
    const staying = nodes.filter(({ roles }) => roles.length > 0);
    const [ready = 0, wanted] = readyNodes?.split('/').map(Number) ?? [];
    const done = staying.filter(({ upToDate }) => upToDate).length;
    return {
      replicas: wanted === undefined ? undefined : { ready, wanted },
      nodes,
      roll: state === 'ClusterRollingUpgrading' ? { done, total: staying.length } : undefined,
    };
  },
  statusEvents({ status }) {
    const ended = status?.rollingUpgradeStatus?.lastSuccess;
    if (!ended) return [];
    const message = 'Every node has restarted with the new spec';
    return [{ time: `${ended.replace(' ', 'T')}Z`, type: 'Normal', reason: 'Rolled', message }];
  },
  podSelector: (cluster) => selectorOf(cluster),
};

function clusterOf({ metadata, spec: { clusterRef } }: KafkaTopic | KafkaUser): string {
  const { name, namespace } = clusterRef;
  return namespace && namespace !== metadata.namespace ? `${namespace}/${name}` : name;
}

export const kafkaTopicPresenter: Presenter<KafkaTopic> = {
  details(topic) {
    const { name, partitions, replicationFactor } = topic.spec;
    return { cluster: clusterOf(topic), topic: { name, partitions, replicationFactor } };
  },
};

export const kafkaUserPresenter: Presenter<KafkaUser> = {
  details: (user) => ({ cluster: clusterOf(user) }),
};
