// How a command finds its cluster and its object, with kubectl's habits.
import type { ResourceDefinition } from '../schema/resource-definition.ts';
import { findAccess, type Access } from '../kube/access.ts';
import { KubeClient } from '../kube/client.ts';

export interface ClusterFlags {
  kubeconfig?: string;
  context?: string;
  namespace?: string;
}

export interface Connection {
  access: Access;
  client: KubeClient;
  /** That of `-n`, or else the context's. */
  namespace: string;
}

const REQUEST_TIMEOUT_MS = 30_000;

/** Closes the connection when the work ends, however it ends. */
export async function connected<T>(
  flags: ClusterFlags,
  work: (connection: Connection) => Promise<T>,
): Promise<T> {
  const access = await findAccess(flags.kubeconfig, flags.context);
  const client = new KubeClient(access, { timeoutMs: REQUEST_TIMEOUT_MS });
  return work({ access, client, namespace: flags.namespace ?? access.namespace }).finally(() =>
    client.close(),
  );
}

/** Reads `KIND` or `KIND/NAME`, with the kind written in any way that kubectl takes. */
export function parseReference(
  text: string,
  kinds: ResourceDefinition[],
): { kind: ResourceDefinition; name?: string } | undefined {
  const [, written = '', name] = /^([^/.]+)[^/]*(?:\/([^/]+))?$/.exec(text) ?? [];
  const kind = kinds.find(({ resource, shortNames }) =>
    [resource.kind.toLowerCase(), resource.plural, ...shortNames].includes(written.toLowerCase()),
  );
  return kind && { kind, name };
}
