// Opens the clients that `status` and `dashboard` read with: one for the cluster, and one for each named member.
import { findAccess } from '../kube/access.ts';
import { KubeClient } from '../kube/client.ts';
import type { ReportSource } from '../view/live/source.ts';
import { connected, type ClusterFlags, type Connection } from './connection.ts';

export interface ViewFlags extends ClusterFlags {
  allNamespaces?: boolean;
  memberContext?: string[];
}

const MEMBER_TIMEOUT_MS = 10_000;

async function memberClient(pair: string, { kubeconfig }: ViewFlags): Promise<[string, KubeClient]> {
  const [, member, context] = /^([^=]+)=(.+)$/.exec(pair) ?? [];
  if (!member || !context)
    throw new Error(`--member-context takes MEMBER=CONTEXT, such as east=prod-east, and not "${pair}"`);
  return [member, new KubeClient(await findAccess(kubeconfig, context), { timeoutMs: MEMBER_TIMEOUT_MS })];
}

export async function withViewClients<T>(
  flags: ViewFlags,
  work: (clients: Pick<ReportSource, 'client' | 'members'>, connection: Connection) => Promise<T>,
): Promise<T> {
  // The API server takes an empty namespace for all namespaces, while kubectl takes it for no flag.
  const namespace = flags.namespace || undefined;
  if (namespace && !/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(namespace))
    throw new Error(`"${namespace}" is not the name of a namespace`);
  const members = new Map(
    await Promise.all((flags.memberContext ?? []).map((pair) => memberClient(pair, flags))),
  );
  return connected({ ...flags, namespace }, (connection) =>
    work({ client: connection.client, members }, connection),
  ).finally(() => Promise.all([...members.values()].map((client) => client.close())));
}
