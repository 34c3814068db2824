// A hub and three members, all bare API servers, and the clock that the hub and its floor share.
import { startApiServer, type ApiServer } from '../sandbox/api-server.ts';
import { run } from '../sandbox/command.ts';
import { CLI, installCrds } from '../sandbox/operator.ts';
import type { KubeObject } from '../src/schema/object.ts';
import { KubeClient } from '../src/kube/client.ts';
import { accessFromKubeconfig } from '../src/kube/kubeconfig.ts';
import { DEPLOYMENTS } from '../src/kube/resources.ts';
import { follow } from './rig.ts';

interface Site {
  name: string;
  server: ApiServer;
  client: KubeClient;
}

export interface Fleet {
  hub: Site;
  members: Site[];
}

export async function withFleet<T>(work: (fleet: Fleet) => Promise<T>): Promise<T> {
  const sites: Site[] = [];
  const start = async (name: string): Promise<Site> => {
    const server = await startApiServer();
    const client = new KubeClient(await accessFromKubeconfig(server.kubeconfig, undefined), {
      timeoutMs: 60_000,
    });
    sites.push({ name, server, client });
    return { name, server, client };
  };
  try {
    const [hub, ...members] = await Promise.all([start('hub'), start('m1'), start('m2'), start('m3')]);
    await installCrds(hub.server.kubeconfig, 'hub');
    for (const { name, server } of members)
      await run(process.execPath, [
        CLI,
        'join',
        name,
        '--kubeconfig',
        hub.server.kubeconfig,
        '--member-kubeconfig',
        server.kubeconfig,
      ]);
    return await work({ hub, members });
  } finally {
    await Promise.all(sites.map(({ client, server }) => client.close().then(() => server.stop())));
  }
}

/** Seconds from calling `start` until every member has that many Deployments. */
export async function timeUntilCopied(
  { members }: Fleet,
  count: number,
  start: () => Promise<unknown>,
): Promise<number> {
  const seen = new Set<string>();
  let finish!: () => void;
  const finished = new Promise<void>((resolve) => (finish = resolve));
  const watches = await Promise.all(
    members.map((member) =>
      follow<KubeObject>(member, DEPLOYMENTS, ({ metadata }) => {
        if (seen.add(`${member.name} ${metadata.name}`).size === count * members.length) finish();
      }),
    ),
  );
  try {
    const startedAt = performance.now();
    await Promise.race([finished, start().then(() => finished), ...watches.map(({ failed }) => failed)]);
    return (performance.now() - startedAt) / 1000;
  } finally {
    await Promise.all(watches.map(({ close }) => close()));
  }
}
