// How a command finds its cluster and its object, with kubectl's habits.
import { apiGroupOf } from '../schema/group-kind.ts';
import { apiVersionsOf, type ResourceDefinition } from '../schema/resource-definition.ts';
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
  /** The namespace of `-n`, or else the context's. */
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

/** Whether what follows a kind's name is its group or the start of that, with or without a version before it. */
function isQualifiedBy(kind: ResourceDefinition, qualifier: string): boolean {
  const group = apiGroupOf(kind.resource);
  const versioned = apiVersionsOf(kind).map((apiVersion) => `${apiVersion.split('/').at(-1)}.${group}`);
  return [group, ...versioned].some((full) => `${full}.`.startsWith(`${qualifier}.`));
}

/** Reads `KIND[.VERSION][.GROUP][/NAME]`, as kubectl does. With no group, the first kind of that name is meant. */
export function parseReference(
  text: string,
  kinds: ResourceDefinition[],
): { kind: ResourceDefinition; name?: string } | undefined {
  const [, written = '', qualifier, name] = /^([^/.]+)(?:\.([^/]*))?(?:\/([^/]+))?$/.exec(text) ?? [];
  const kind = kinds.find((each) => {
    const names = [each.resource.kind.toLowerCase(), each.resource.plural, ...each.shortNames];
    return (
      names.includes(written.toLowerCase()) && (!qualifier || isQualifiedBy(each, qualifier.toLowerCase()))
    );
  });
  return kind && { kind, name };
}
