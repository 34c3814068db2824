// A hub, and two real members that have joined it over links that can be cut.
import { startApiServer, type ApiServer } from './api-server.ts';
import { startSandbox, type Cluster } from './cluster.ts';
import { run } from './command.ts';
import { kubectl } from './kubectl.ts';
import { startLink, type Link } from './link.ts';
import { CLI, installCrds } from './operator.ts';
import { silent, step, type Progress } from './progress.ts';

export const MEMBER_NAMES = ['east', 'west'] as const;
export type MemberName = (typeof MEMBER_NAMES)[number];

interface Member extends Cluster {
  link: Link;
}

export interface RealFleet<Name extends string = MemberName> {
  hub: ApiServer;
  members: Record<Name, Member>;
  stop(): Promise<void>;
}

async function joinMember(name: string, cluster: Cluster, hub: ApiServer): Promise<Member> {
  const { kubeconfig } = cluster;
  await installCrds(kubeconfig);
  const link = await startLink(
    await kubectl(kubeconfig, ['config', 'view', '-o', 'jsonpath={.clusters[0].cluster.server}']),
  );
  const flags = [
    '--kubeconfig',
    hub.kubeconfig,
    '--member-kubeconfig',
    kubeconfig,
    '--api-endpoint',
    link.url,
  ];
  await run(process.execPath, [CLI, 'join', name, ...flags]);
  return { ...cluster, link };
}

/** Starts the hub, which is an API server with no nodes, and joins both members. No operator runs yet. */
export function startRealFleet(images: string[], progress: Progress = silent): Promise<RealFleet> {
  return startFleetOf(MEMBER_NAMES, images, progress);
}

export async function startFleetOf<Name extends string>(
  names: readonly Name[],
  images: string[],
  progress: Progress = silent,
): Promise<RealFleet<Name>> {
  const sandbox = await startSandbox({ clusters: names.length, images, progress });
  let hub: ApiServer | undefined;
  const members: Record<string, Member> = {};
  const stop = async (): Promise<void> => {
    for (const member of Object.values(members)) member.link.stop();
    await Promise.all([hub?.stop(), sandbox.stop()]);
  };
  try {
    const server = (hub = await step(progress, 'Starting the hub', () =>
      startApiServer({ canBackUp: true }),
    ));
    await installCrds(hub.kubeconfig, 'hub');
    await step(progress, `Joining ${names.join(' and ')}`, () =>
      Promise.all(
        names.map(
          async (name, index) =>
            (members[name] = await joinMember(name, sandbox.clusters[index] as Cluster, server)),
        ),
      ),
    );
    return { hub, members: members as Record<Name, Member>, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
