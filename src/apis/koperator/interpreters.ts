// What a hub needs to know about Koperator's kinds.
import type { CopyHealth, Interpreter, ObjectReference } from '../../contracts/interpreter.ts';
import { coreReferences, referencesOfPod } from '../../contracts/pod-references.ts';
import { KEEP_ANNOTATION } from '../../engines/kafka/model/topic.ts';
import { findExceededLimit } from '../../manifests/validate-common.ts';
import type { CommonStatus } from '../../schema/conditions.ts';
import { describeFinding } from '../../schema/finding.ts';
import type { KubeObject } from '../../schema/object.ts';
import { resolveBrokers, type ResolvedBroker } from './cluster/brokers.ts';
import { listenerSpecs } from './cluster/listeners.ts';
import { findOverload } from './cluster/load.ts';
import { KAFKA_CLUSTERS, specSchema, type KafkaCluster } from './cluster/schema.ts';
import { DEFAULT_RESOURCES } from './cluster/to-nodes.ts';
import { clusterOf, GROUP } from './group.ts';
import { KAFKA_TOPICS, type KafkaTopic } from './topic/schema.ts';
import { KAFKA_USERS, type KafkaUser } from './user/schema.ts';

function healthOf(
  { metadata, status }: KubeObject & { status?: CommonStatus },
  isServing = false,
): CopyHealth {
  if (status?.observedGeneration !== metadata.generation) return 'Unknown';
  const isReady = status?.conditions?.some(
    (condition) => condition.type === 'Ready' && condition.status === 'True',
  );
  return isReady || isServing ? 'Healthy' : 'Unhealthy';
}

/** A roll, a lost node or a refused edit is no reason to start elsewhere with no data. */
function isServing({ status }: KafkaCluster): boolean {
  const [up = 0, wanted = 0] = (status?.readyNodes ?? '').split('/').map(Number);
  // The count covers a roll of one or two nodes, and members whose operator does not write `serving`.
  const spared = status?.state === 'ClusterRollingUpgrading' ? 1 : 0;
  return status?.serving === true || (up > 0 && up >= wanted - spared);
}

/** A hub does not check its templates, and must not expand one that a member would refuse for its size. */
function boundedNodes(cluster: KafkaCluster): ResolvedBroker[] {
  const excess = findExceededLimit(specSchema, cluster.spec) ?? findOverload(cluster);
  if (excess) throw new Error(describeFinding(excess));
  return resolveBrokers(cluster.spec);
}

function dependenciesOf(cluster: KafkaCluster): ObjectReference[] {
  const { spec } = cluster;
  const { sslSecrets } = spec.listenersConfig;
  return [
    ...boundedNodes(cluster).flatMap(({ config }) =>
      referencesOfPod({ ...config, containers: [{ env: config.envs }, ...(config.containers ?? [])] }),
    ),
    ...coreReferences('Secret', [
      ...listenerSpecs(spec).map(({ serverSSLCertSecret }) => serverSSLCertSecret?.name),
      sslSecrets?.create ? undefined : sslSecrets?.tlsSecretName,
      spec.clientSSLCertSecret?.name,
      spec.clientSASLSecret?.name,
    ]),
  ];
}

export const kafkaClusterInterpreter: Interpreter<KafkaCluster> = {
  group: GROUP,
  kind: KAFKA_CLUSTERS.kind,
  podSets: (cluster) =>
    boundedNodes(cluster).map(
      ({ id, config: { resourceRequirements = DEFAULT_RESOURCES, containers = [], initContainers } }) => ({
        name: `node-${id}`,
        replicas: 1,
        pod: {
          containers: [{ name: 'kafka', resources: resourceRequirements }, ...containers],
          initContainers,
        },
      }),
    ),
  holdsData: true,
  dependencies: dependenciesOf,
  health: (live) => healthOf(live, isServing(live)),
  mirrorsStatus: true,
};

// The cluster is not listed as a dependency, since a hub would then copy a whole Kafka to wherever one topic goes.
const colocateWith: Interpreter<KafkaTopic | KafkaUser>['colocateWith'] = (part) => ({
  kind: KAFKA_CLUSTERS.kind,
  ...clusterOf(part),
});

function reportsNoColocation(
  status: (CommonStatus & { state?: string; cluster?: string }) | undefined,
): boolean {
  const { reason = '' } = status?.conditions?.find(({ type }) => type === 'Ready') ?? {};
  return ['ClusterNotFound', 'NotAllowed'].includes(reason) && !status?.state && !status?.cluster;
}

export const kafkaTopicInterpreter: Interpreter<KafkaTopic> = {
  group: GROUP,
  kind: KAFKA_TOPICS.kind,
  holdsData: true,
  reportsData: (status) => status?.state === 'created',
  reportsNoColocation,
  goesWithOwner: ({ metadata }) => metadata.annotations?.[KEEP_ANNOTATION] === 'false',
  colocateWith,
  health: healthOf,
  mirrorsStatus: true,
};

export const kafkaUserInterpreter: Interpreter<KafkaUser> = {
  group: GROUP,
  kind: KAFKA_USERS.kind,
  reportsNoColocation,
  colocateWith,
  health: healthOf,
  mirrorsStatus: true,
};
