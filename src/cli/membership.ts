import { join, unjoin, type Site } from '../fleet/membership.ts';
import { findAccess, type Access } from '../kube/access.ts';
import { KubeClient } from '../kube/client.ts';
import { print } from './output.ts';

interface AccessFlags {
  kubeconfig?: string;
  context?: string;
  memberKubeconfig?: string;
  memberContext?: string;
}

export interface JoinFlags extends AccessFlags {
  memberKubeconfig: string;
  apiEndpoint?: string;
  tokenSeconds: number;
}

export interface UnjoinFlags extends AccessFlags {
  force?: boolean;
  waitSeconds: number;
}

const REQUEST_TIMEOUT_MS = 30_000;

const siteAt = (access: Access): Site => ({
  access,
  client: new KubeClient(access, { timeoutMs: REQUEST_TIMEOUT_MS }),
});

export async function joinCommand(name: string, flags: JoinFlags): Promise<void> {
  const hub = siteAt(await findAccess(flags.kubeconfig, flags.context));
  const member = siteAt(await findAccess(flags.memberKubeconfig, flags.memberContext));
  await join(name, hub, member, flags).finally(() =>
    Promise.all([hub.client.close(), member.client.close()]),
  );
  print(
    process.stdout,
    `${name} has joined; "kubectl get clusters.cluster.karmada.io" shows whether the hub reaches it\n`,
  );
}

export async function unjoinCommand(name: string, flags: UnjoinFlags): Promise<void> {
  const hub = siteAt(await findAccess(flags.kubeconfig, flags.context));
  const member = flags.memberKubeconfig
    ? siteAt(await findAccess(flags.memberKubeconfig, flags.memberContext))
    : undefined;
  await unjoin(name, hub, member, flags).finally(() =>
    Promise.all([hub.client.close(), member?.client.close()]),
  );
  const rest = member
    ? ''
    : "; repeat this with --member-kubeconfig to remove the hub's service account from it";
  print(process.stdout, `${name} is not a member${rest}\n`);
}
