import { serveDashboard } from '../dashboard/server.ts';
import { ENGINE_KINDS } from '../operator/kinds.ts';
import { Lookout } from '../view/live/lookout.ts';
import { print } from './output.ts';
import { viewing, type ViewFlags } from './viewing.ts';

export interface DashboardFlags extends ViewFlags {
  port: number;
}

export function dashboardCommand(flags: DashboardFlags, signal: AbortSignal): Promise<void> {
  return viewing(flags, async (clients, { access, namespace: home }) => {
    const namespace = flags.namespace && !flags.allNamespaces ? home : undefined;
    const lookout = new Lookout({
      ...clients,
      kinds: ENGINE_KINDS.map(({ resource }) => resource),
      namespace,
      fallbackNamespace: flags.allNamespaces ? undefined : home,
    });
    const cluster = access.context ?? new URL(access.server).host;
    const dashboard = await serveDashboard(lookout, { cluster, namespace }, flags.port);
    print(process.stdout, `The dashboard is at ${dashboard.url}\n`);
    await lookout.run(signal).finally(() => dashboard.close());
  });
}
