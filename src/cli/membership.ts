import { join, unjoin, type Site } from '../fleet/membership.ts';
import { connected, type ClusterFlags } from './connection.ts';
import { print } from './output.ts';

interface AccessFlags extends ClusterFlags {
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

const atMember = (flags: AccessFlags, work: (member: Site) => Promise<void>): Promise<void> =>
  connected({ kubeconfig: flags.memberKubeconfig, context: flags.memberContext }, work);

export async function joinCommand(name: string, flags: JoinFlags): Promise<void> {
  await connected(flags, (hub) => atMember(flags, (member) => join(name, hub, member, flags)));
  print(
    process.stdout,
    `${name} has joined; "kubectl get clusters.cluster.karmada.io" shows whether the hub reaches it\n`,
  );
}

export async function unjoinCommand(name: string, flags: UnjoinFlags): Promise<void> {
  await connected(flags, (hub) => {
    const leave = (member?: Site): Promise<void> => unjoin(name, hub, member, flags);
    return flags.memberKubeconfig ? atMember(flags, leave) : leave();
  });
  const rest = flags.memberKubeconfig
    ? ''
    : "; repeat this with --member-kubeconfig to remove the hub's service account from it";
  print(process.stdout, `${name} is not a member${rest}\n`);
}
