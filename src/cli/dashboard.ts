// `spillway dashboard`: watches the cluster, and serves the page on loopback until it is interrupted.
import { serveDashboard } from '../dashboard/server.ts';
import { ENGINE_KINDS } from '../operator/kinds.ts';
import { ReportWatcher } from '../view/live/report-watcher.ts';
import { print } from './output.ts';
import { withViewClients, type ViewFlags } from './view-clients.ts';

export interface DashboardFlags extends ViewFlags {
  port: number;
}

export function dashboardCommand(flags: DashboardFlags, signal: AbortSignal): Promise<void> {
  return withViewClients(flags, async (clients, { access, namespace: home }) => {
    const namespace = flags.namespace && !flags.allNamespaces ? home : undefined;
    const watcher = new ReportWatcher({
      ...clients,
      kinds: ENGINE_KINDS.map(({ resource }) => resource),
      namespace,
      fallbackNamespace: flags.allNamespaces ? undefined : home,
    });
    const cluster = access.context ?? new URL(access.server).host;
    const dashboard = await serveDashboard(watcher, { cluster, namespace }, flags.port);
    print(process.stdout, `The dashboard is at ${dashboard.url}\n`);
    await watcher.run(signal).finally(() => dashboard.close());
  });
}
