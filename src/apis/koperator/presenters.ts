// What `spillway status` and the dashboard show of Koperator's kinds.
import type { Presenter } from '../../contracts/presenter.ts';
import type { KafkaNodeSummary } from '../../contracts/report.ts';
import { withinQuorum } from '../../engines/kafka/model/nodes.ts';
import { isPodReady, type Pod } from '../../kube/pods.ts';
import type { KubeObject } from '../../schema/object.ts';
import { resolveBrokers } from './cluster/brokers.ts';
import { clusterNaming, nodeIdOf } from './cluster/naming.ts';
import type { KafkaCluster } from './cluster/schema.ts';
import type { KafkaTopic } from './topic/schema.ts';
import type { KafkaUser } from './user/schema.ts';

/** The spec's nodes, and those that are still being drained, which have no roles. */
function kafkaNodesOf({ spec, status }: KafkaCluster, pods: KubeObject[] | undefined): KafkaNodeSummary[] {
  const { brokersState = {}, quorum } = status ?? {};
  const brokers = resolveBrokers(spec);
  const roles = new Map(
    (quorum ? withinQuorum(brokers, quorum) : brokers).map(({ id, isBroker, isController }) => [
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
        ready: pods && isPodReady(pods.find((pod) => nodeIdOf(pod) === id) as Pod | undefined),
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
  podSelector: (cluster) => clusterNaming(cluster).selector,
};

function clusterNameOf({ metadata, spec: { clusterRef } }: KafkaTopic | KafkaUser): string {
  const { name, namespace } = clusterRef;
  return namespace && namespace !== metadata.namespace ? `${namespace}/${name}` : name;
}

export const kafkaTopicPresenter: Presenter<KafkaTopic> = {
  details(topic) {
    const { name, partitions, replicationFactor } = topic.spec;
    return { cluster: clusterNameOf(topic), topic: { name, partitions, replicationFactor } };
  },
};

export const kafkaUserPresenter: Presenter<KafkaUser> = {
  details: (user) => ({ cluster: clusterNameOf(user) }),
};
