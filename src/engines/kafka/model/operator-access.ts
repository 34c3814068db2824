import type { KafkaClusterModel } from './cluster.ts';
import { usesSasl } from './listeners.ts';
import type { DesiredNode } from './nodes.ts';
import { findLogin } from './sasl.ts';

/** Whether the nodes have an authorizer, and the operator is no super user. Kafka then hides topics from it. */
export function isOperatorRestricted(cluster: KafkaClusterModel, nodes: DesiredNode[]): boolean {
  const listener = cluster.adminListener;
  // The operator's certificate is always made a super user's.
  if (!listener || (listener.type === 'ssl' && listener.clientAuth !== 'none')) return false;
  return nodes.some(({ isBroker, properties }) => {
    if (!isBroker || !properties['authorizer.class.name']) return false;
    const superUsers = properties['super.users']?.split(';') ?? [];
    // The username in that Secret is not known here, and may be any of the super users.
    if (usesSasl(listener) && cluster.operatorSaslSecret) return superUsers.length === 0;
    const name = usesSasl(listener) ? findLogin(properties, listener.name)?.username : 'ANONYMOUS';
    return !superUsers.includes(`User:${name}`);
  });
}
