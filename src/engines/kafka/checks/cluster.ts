// Warnings that follow from how Kafka works, whichever API describes the cluster.
import { warningAt, type FieldPath, type Finding } from '../../../schema/finding.ts';
import type { KafkaClusterModel } from '../model/cluster.ts';
import type { DesiredNode } from '../model/nodes.ts';
import { isOperatorRestricted } from '../model/operator-access.ts';
import type { KafkaConfig } from '../model/properties.ts';

const REPLICATION_FACTOR = /^(default|offsets\.topic|transaction\.state\.log)\.replication\.factor$/;

/** Kafka creates its own topics on first use, so too few brokers may go unnoticed until a client needs one. */
export function checkReplicationFactors(
  path: FieldPath,
  shared: KafkaConfig,
  nodes: DesiredNode[],
): Finding[] {
  const brokers = nodes.filter(({ isBroker }) => isBroker).length;
  return Object.entries(shared)
    .filter(([key, value]) => REPLICATION_FACTOR.test(key) && Number(value) > brokers)
    .map(([key]) =>
      warningAt(path, `${key} is more than the number of brokers, so such topics cannot be created`),
    );
}

/** An authorizer also binds the brokers and the operator, unless their listeners make them super users. */
export function checkAuthorizer(cluster: KafkaClusterModel, nodes: DesiredNode[]): Finding[] {
  const { interBrokerListener, adminListener, controllerListener } = cluster;
  const anonymous = [interBrokerListener, adminListener, controllerListener].find(
    (listener) => listener?.type === 'plaintext',
  );
  const isShutOut = nodes.some(
    ({ isBroker, properties }) =>
      isBroker &&
      properties['authorizer.class.name'] &&
      !properties['super.users']?.includes('User:ANONYMOUS') &&
      properties['allow.everyone.if.no.acl.found'] !== 'true',
  );
  if (anonymous && isShutOut)
    return [
      warningAt(
        anonymous.field,
        'brokers or the operator are User:ANONYMOUS here, whom the authorizer shuts out; use the type ssl',
      ),
    ];
  if (adminListener && isOperatorRestricted(cluster, nodes))
    return [
      warningAt(
        adminListener.field,
        'the operator is no super user here, and cannot see a topic that has ACLs, so no roll restarts a broker that holds one; add it to super.users, or use the type ssl',
      ),
    ];
  return [];
}
