// `spillway join` and `unjoin`: add a member cluster to a hub, or remove it.
import { MAY_START_EMPTY_ANNOTATION } from '../contracts/interpreter.ts';
import { bindingsIn } from '../fleet/handover/drain.ts';
import { join, unjoin, type ClusterConnection } from '../fleet/membership.ts';
import { hasDataIn } from '../fleet/model/data-record.ts';
import { titleOf } from '../fleet/model/names.ts';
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

const atMember = (flags: AccessFlags, work: (member: ClusterConnection) => Promise<void>): Promise<void> =>
  connected({ kubeconfig: flags.memberKubeconfig, context: flags.memberContext }, work);

export async function joinCommand(name: string, flags: JoinFlags): Promise<void> {
  await connected(flags, (hub) => atMember(flags, (member) => join(name, hub, member, flags)));
  print(
    process.stdout,
    `${name} has joined; "kubectl get clusters.cluster.karmada.io" shows whether the hub reaches it\n`,
  );
}

async function workloadsTiedTo(name: string, { client }: ClusterConnection): Promise<string[]> {
  const bindings = await bindingsIn(client, name);
  return bindings.filter((binding) => hasDataIn(binding, name)).map(({ spec }) => titleOf(spec.resource));
}

export async function unjoinCommand(name: string, flags: UnjoinFlags): Promise<void> {
  let tied: string[] = [];
  await connected(flags, async (hub) => {
    // This list is only for the closing message: unjoining needs no permission to list bindings, and explains an unreachable hub itself.
    tied = await workloadsTiedTo(name, hub).catch(() => []);
    const leave = (member?: ClusterConnection): Promise<void> => unjoin(name, hub, member, flags);
    return flags.memberKubeconfig ? atMember(flags, leave) : leave();
  });
  const rest = flags.memberKubeconfig
    ? ''
    : "; repeat this with --member-kubeconfig to remove the hub's service account from it";
  print(process.stdout, `${name} is not a member${rest}\n`);
  const lead =
    `These hold data in ${name}, so they were left running there and are started nowhere else. ` +
    `Join it again, or annotate them on the hub with ${MAY_START_EMPTY_ANNOTATION}=${name}:`;
  if (tied.length > 0) print(process.stdout, `${[lead, ...tied].join('\n  ')}\n`);
}
