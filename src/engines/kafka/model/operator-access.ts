import type { ClusterSpec } from './cluster.ts';
import { adminListener, usesSasl } from './listeners.ts';
import type { DesiredNode } from './nodes.ts';
import { findLogin } from './sasl.ts';

/** Whether the spec sets an authorizer, and leaves the operator no super user. Kafka then hides topics from it. */
export function isOperatorRestricted(spec: ClusterSpec, nodes: DesiredNode[]): boolean {
  const listener = adminListener(spec);
  // Its certificate is always made a super user's.
  if (!listener || (listener.type === 'ssl' && listener.sslClientAuth !== 'none')) return false;
  return nodes.some(({ isBroker, properties }) => {
    if (!isBroker || !properties['authorizer.class.name']) return false;
    const superUsers = properties['super.users']?.split(';') ?? [];
    // The name in that Secret is not known here, and may be any of them.
    if (usesSasl(listener) && spec.clientSASLSecret?.name) return superUsers.length === 0;
    const name = usesSasl(listener) ? findLogin(properties, listener.name)?.username : 'ANONYMOUS';
    return !superUsers.includes(`User:${name}`);
  });
}
