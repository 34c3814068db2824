// The process behind `spillway run`: it connects, takes the lease, runs the controllers, and shuts down in order.
import { randomBytes } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { hostname } from 'node:os';
import type { Logger } from 'pino';
import { findAccess, type Access } from '../kube/access.ts';
import { aborted, pause } from '../kube/backoff.ts';
import { KubeClient, type ClientOptions } from '../kube/client.ts';
import { Lease } from '../kube/lease.ts';
import { routeDirectly, routeThroughApiServer } from '../kube/service-route.ts';
import { Watchdog } from '../kube/watchdog.ts';
import type { Environment } from '../runtime/controller/reconciler.ts';
import type { Runnable } from '../runtime/controller/runnable.ts';
import { EventRecorder } from '../runtime/status/events.ts';
import { serveHealth } from '../runtime/telemetry/health-server.ts';
import { Metrics } from '../runtime/telemetry/metrics.ts';
import type { Settings } from '../runtime/settings/settings.ts';
import { selectApis } from './api-selection.ts';
import { DetectedApi } from './detected-api.ts';
import { interpretersOf } from './kinds.ts';
import { checkRole, createReloader } from './live-configuration.ts';
import { checkAtStartup } from './startup-check.ts';

/** How long passes and Events under way may take to finish at shutdown. Cutting them off is safe too. */
const SHUTDOWN_GRACE_MS = 3000;
/** A missing permission can be why live ConfigMaps never load, so the check waits only this long for them. */
const LIVE_CONFIG_WAIT_MS = 5000;

function createLease(access: Access, settings: Settings, log: Logger): Lease {
  const client = new KubeClient(access, { timeoutMs: (settings.leaseSeconds * 1000) / 3 });
  return new Lease(client, {
    namespace: settings.leaseNamespace ?? access.namespace,
    name: settings.leaseName,
    identity: `${hostname()}_${randomBytes(4).toString('hex')}`,
    durationSeconds: settings.leaseSeconds,
    log,
  });
}

/** A hub runs no engine, so a template never starts there, even before it has a policy. */
async function controllersFor(environment: Environment, options: ClientOptions): Promise<Runnable[]> {
  const selected = selectApis(environment.settings);
  if (environment.settings.role === 'member') {
    const started = selected.map(async ({ api, isRequired }) =>
      isRequired ? api.controllers(environment) : [new DetectedApi(api, environment)],
    );
    return (await Promise.all(started)).flat();
  }
  const { Hub } = await import('../fleet/hub.ts');
  return [new Hub(environment, options, interpretersOf(selected.map(({ api }) => api)))];
}

/** The check has its own client: its access reviews are POSTs, which the main client refuses without the lease. */
async function checkSetup(
  access: Access,
  { settings, isDirect, log }: Environment,
  firstLoad: Promise<void> | undefined,
  signal: AbortSignal,
): Promise<void> {
  const timeout = settings.dynamicConfigSelector ? [pause(LIVE_CONFIG_WAIT_MS, signal)] : [];
  await Promise.race([firstLoad, ...timeout]);
  const client = new KubeClient(access, { timeoutMs: settings.requestSeconds * 1000, signal });
  await checkAtStartup(client, { settings, isDirect, ownNamespace: access.namespace }, log, signal);
  await client.close();
}

/** Runs until `stop` is aborted. Throws if it cannot start, or if it loses the lease. */
export async function runOperator(atStart: Settings, log: Logger, stop: AbortSignal): Promise<void> {
  checkRole(atStart);
  const settings = { ...atStart };
  const access = await findAccess(settings.kubeconfig, settings.context);
  const metrics = new Metrics();
  const lease = settings.leaderElect ? createLease(access, settings, log) : undefined;
  const halt = new AbortController();
  setMaxListeners(0, halt.signal);

  const options: ClientOptions = {
    timeoutMs: settings.requestSeconds * 1000,
    signal: halt.signal,
    beforeWrite: () => {
      if (lease && !lease.held) throw new Error('this process no longer holds the lease');
    },
    onReply: (method, code) => metrics.requests.inc({ method, code }),
  };
  const client = new KubeClient(access, options);
  const isDirect = settings.serviceRoute === 'auto' ? access.inCluster : settings.serviceRoute === 'direct';
  const route = isDirect ? routeDirectly(settings.clusterDomain, options) : routeThroughApiServer(client);
  const events = new EventRecorder(client, log, metrics);
  const watchdog = new Watchdog();
  const ownNamespace = isDirect ? access.namespace : undefined;
  const environment = { client, route, isDirect, ownNamespace, events, metrics, settings, log, watchdog };
  const controllers = await controllersFor(environment, options);
  const reloader = createReloader(environment, controllers, access.namespace);

  const isActing = (): boolean => lease?.held ?? true;
  // A standby that can read the lease is ready, or a rolling update would wait for ever.
  const problems = (): string[] => {
    if (reloader?.problem) return [reloader.problem];
    return isActing()
      ? controllers.flatMap((controller) => controller.problems)
      : [lease?.problem ?? []].flat();
  };
  metrics.onScrape(() => metrics.leader.set(Number(isActing())));
  if (settings.httpPort !== undefined) {
    metrics.includeProcess();
    const host = settings.httpHost ?? (access.inCluster ? undefined : '127.0.0.1');
    const server = await serveHealth({ host, port: settings.httpPort }, metrics, {
      '/healthz': () => watchdog.problems,
      '/readyz': problems,
    });
    halt.signal.addEventListener('abort', () => server.close());
    log.info({ address: server.address() }, 'listening');
  }

  try {
    void reloader?.run(halt.signal);
    void checkSetup(access, environment, reloader?.firstLoad, halt.signal);
    // Wait for the live overrides: a start-up value, above all "every namespace", must not apply even briefly.
    await Promise.race([reloader?.firstLoad, aborted(stop)]);
    if (stop.aborted) return;
    if (lease) log.info({ lease: settings.leaseName }, 'waiting for the lease');
    await Promise.race([lease?.acquire(stop), aborted(stop)]);
    if (stop.aborted) return;
    // Caches start only now, so that they hold everything that the last leader wrote.
    log.info(
      { role: settings.role, server: new URL(access.server).origin, namespaces: settings.namespaces },
      'started',
    );
    const watching = Promise.all(controllers.map((controller) => controller.run(halt.signal)));
    const renewing = lease?.keep(halt.signal);
    await Promise.race([aborted(stop), watching, renewing ?? watching]);
    if (!stop.aborted) throw new Error('lost the lease; exiting so that no two operators act at once');

    log.info('stopping');
    const finished = Promise.all(controllers.map((controller) => controller.drain())).then(() =>
      events.flush(),
    );
    await Promise.race([finished, pause(SHUTDOWN_GRACE_MS, halt.signal)]);
    halt.abort();
    await renewing;
    await lease?.release();
  } finally {
    halt.abort();
    await client.close();
  }
}
