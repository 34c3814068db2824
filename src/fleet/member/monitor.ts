// The hub's connection to one member: it probes it, reads its status, renews its token and runs its dispatcher.
// Each member has its own connections, timers and queue, so a slow one holds up no other.
import { setMaxListeners } from 'node:events';
import { ready, reconciling, stalled, type Readiness } from '../../schema/conditions.ts';
import type { Access } from '../../kube/access.ts';
import { pause } from '../../kube/backoff.ts';
import { KubeClient, type ClientOptions } from '../../kube/client.ts';
import { ApiError, hasCode, messageOf } from '../../kube/errors.ts';
import { SECRETS } from '../../kube/resources.ts';
import { readText } from '../../kube/transport.ts';
import type { HubContext } from '../context.ts';
import { isReportedReady, readyConditionOf, type Cluster, type MemberView } from '../model/cluster.ts';
import { accessTo, renewalDue, requestToken, tokenIn, withToken, type TokenSecret } from './credentials.ts';
import { Dispatcher } from './dispatcher.ts';
import { watchLeftovers, type Leftovers } from './leftovers.ts';
import { readMemberStatus, type MemberStatus } from './member-status.ts';

const PROBE_TIMEOUT_MS = 3000;
const PROBES_PER_STATUS_READ = 5;
const PROBES_UNTIL_STEADY = 3;
/** A large member's status is read less often, so that listing its pods stays a small load. */
const STATUS_PAUSE_FACTOR = 20;
const MAX_PROBE_BYTES = 2 ** 16;

export interface MonitorOptions {
  context: HubContext;
  clientOptions: ClientOptions;
  hubId: string;
  /** Called when the member's readiness, status or leftovers may have changed. */
  onChange(): void;
}

export class MemberMonitor {
  /** Unset until the first probe has ended. */
  readiness: Readiness | undefined;
  memberStatus: MemberStatus | undefined;
  leftovers: Leftovers | undefined;
  /** Why the last read of the member's status, or the last renewal of its token, failed. */
  statusProblem: string | undefined;
  tokenProblem: string | undefined;
  dispatcher: Dispatcher | undefined;
  readonly #cluster: Cluster;
  readonly #options: MonitorOptions;
  readonly #access: Access;
  readonly #stop = new AbortController();
  #secret: TokenSecret | undefined;
  #session: { client: KubeClient; stop: AbortController } | undefined;
  /** Set if the hub's own API server keeps the Secret from us. */
  #denial: Readiness | undefined;
  #lastGoodAt: number;
  #steadyAt: number | undefined;

  constructor(cluster: Cluster, options: MonitorOptions) {
    const stored = readyConditionOf(cluster);
    this.#cluster = cluster;
    this.#options = options;
    this.#access = accessTo(cluster, () => this.#secret);
    // An outage that began before this process did is not counted afresh.
    const wasDown = stored?.reason === 'ClusterNotReachable' || stored?.reason === 'ClusterNotReady';
    this.#lastGoodAt = wasDown ? Date.parse(stored.lastTransitionTime) : Date.now();
    void this.#probeForEver();
  }

  /** Until the first probe has ended, the stored status stands, and nothing is evicted. */
  viewOf(cluster: Cluster): MemberView {
    const { readiness } = this;
    return {
      name: cluster.metadata.name,
      cluster,
      isReady: readiness ? readiness.type === 'Ready' : isReportedReady(cluster),
      isProbed: readiness !== undefined,
      downSince: readiness?.type === 'Reconciling' ? this.#lastGoodAt : undefined,
      steadyAt: this.#steadyAt,
    };
  }

  close(): void {
    this.#stop.abort();
    this.#endSession();
  }

  get #probeMs(): number {
    return this.#options.context.settings.probeSeconds * 1000;
  }

  /** Never rejects. */
  async #probeForEver(): Promise<void> {
    const { signal } = this.#stop;
    const connect = (): KubeClient => new KubeClient(this.#access, { timeoutMs: PROBE_TIMEOUT_MS, signal });
    let client = connect();
    while (!signal.aborted) {
      const startedAt = performance.now();
      const isFirst = !this.#secret;
      let readiness = this.#secret && (await this.#probe(client));
      if (readiness?.type !== 'Ready') {
        // The probe is repeated on a new connection, with what the Secret holds now, since the fault may have been ours.
        await client.close();
        client = connect();
        const isKnown = await Promise.race([this.#readSecret(), pause(PROBE_TIMEOUT_MS, signal)]);
        readiness = isKnown || this.#secret ? await this.#probe(client) : undefined;
      }
      // The first probe gets a second try too, since a hub that has just started is at its busiest.
      if (isFirst && readiness?.type === 'Reconciling') readiness = await this.#probe(client);
      readiness ??= this.#denial;
      if (readiness && !signal.aborted) this.#recordProbe(readiness);
      await pause(startedAt + this.#probeMs - performance.now(), signal);
    }
    await client.close();
  }

  /** Returns whether the hub answered. If it did not, the last credentials stand. */
  async #readSecret(): Promise<boolean> {
    try {
      this.#secret = await this.#options.context.client.get<TokenSecret>(
        SECRETS,
        this.#cluster.spec.secretRef ?? {},
      );
      return true;
    } catch (error) {
      // The hub is stopping.
      if (error instanceof Error && error.name === 'AbortError') return false;
      if (hasCode(error, 403))
        this.#denial = stalled('NoCredentials', `spec.secretRef: ${error.message}; grant that`);
      this.#options.context.log.warn(
        { cluster: this.#cluster.metadata.name, error: messageOf(error) },
        "cannot read the member's Secret",
      );
      return false;
    }
  }

  async #probe(client: KubeClient): Promise<Readiness> {
    const { metadata, spec } = this.#cluster;
    const remedy = `run "spillway join ${metadata.name}" again`;
    if (!/^[!-~]+$/.test(tokenIn(this.#secret)))
      return stalled(
        'NoCredentials',
        `spec.secretRef: there is no token in Secret ${spec.secretRef?.namespace}/${spec.secretRef?.name}; ${remedy}`,
      );
    const ask = (path: string): Promise<number> =>
      client.exchange({ method: 'GET', path, timeoutMs: PROBE_TIMEOUT_MS }, ({ statusCode, body }) =>
        readText(body, MAX_PROBE_BYTES).then(() => statusCode),
      );
    try {
      const code = await ask('/readyz').then((first) => (first === 404 ? ask('/healthz') : first));
      // A server that is only throttling us is alive.
      if (code === 200 || code === 429) return ready('ClusterReady', 'The API server is ready');
      if (code === 401 || code === 403)
        return stalled('CredentialsRefused', `The member refuses the hub's token; ${remedy}`);
      return reconciling('ClusterNotReady', `The API server answers ${code}`);
    } catch (error) {
      const { code = '' } = error as { code?: unknown };
      return /CERT|UNABLE_TO_VERIFY/.test(String(code))
        ? stalled(
            'CertificateRefused',
            `The member's certificate does not fit the Secret's caBundle (${String(code)}); ${remedy}`,
          )
        : reconciling('ClusterNotReachable', `The API server cannot be reached: ${messageOf(error)}`);
    }
  }

  #recordProbe(readiness: Readiness): void {
    const old = this.readiness;
    const wasReady = old ? old.type === 'Ready' : !this.#cluster.status || isReportedReady(this.#cluster);
    // A member that refuses the hub has still answered, so a later outage is counted from now.
    if (readiness.type !== 'Reconciling') this.#lastGoodAt = Date.now();
    // A new message with the same reason is not reported, so that status does not flap.
    if (old?.reason === readiness.reason) return;
    this.readiness = readiness;
    if (readiness.type === 'Ready' && !wasReady)
      this.#steadyAt = Date.now() + PROBES_UNTIL_STEADY * this.#probeMs;
    this.#endSession();
    this.#options.onChange();
    if (readiness.type === 'Ready') this.#startSession();
  }

  /** Connections and watches start afresh after an outage, so none of them can be stalled or behind. */
  #startSession(): void {
    const { context, clientOptions, hubId } = this.#options;
    const stop = new AbortController();
    setMaxListeners(0, stop.signal);
    const client = new KubeClient(this.#access, { ...clientOptions, signal: stop.signal });
    this.#session = { client, stop };
    const { name } = this.#cluster.metadata;
    const connection = { client, hubId, signal: stop.signal };
    this.dispatcher = new Dispatcher(name, context, connection);
    void this.#readStatusForEver(client, stop.signal);
    void watchLeftovers(context, name, connection, (found) => {
      this.leftovers = found;
      this.#options.onChange();
    });
  }

  #endSession(): void {
    void this.dispatcher?.drain();
    this.#session?.stop.abort();
    this.#session?.client.close().catch(() => undefined);
    this.#session = this.dispatcher = undefined;
  }

  /** Never rejects. */
  async #readStatusForEver(client: KubeClient, signal: AbortSignal): Promise<void> {
    // Only the API server's refusals are recorded here. A member that falls silent is reported by the probe.
    const problemOf = (old: string | undefined) => (error: unknown) =>
      error instanceof ApiError && error.code !== 409 ? error.message : old;
    while (!signal.aborted) {
      const startedAt = performance.now();
      this.statusProblem = await readMemberStatus(client).then(
        (found) => void (this.memberStatus = found),
        problemOf(this.statusProblem),
      );
      const waitMs = this.memberStatus
        ? STATUS_PAUSE_FACTOR * Math.min(performance.now() - startedAt - 1000, 30_000)
        : 0;
      if (signal.aborted) return;
      this.#options.onChange();
      this.dispatcher?.dropUnusedWatches();
      this.tokenProblem = await this.#renewToken(client).then(() => undefined, problemOf(this.tokenProblem));
      await pause(Math.max(waitMs, PROBES_PER_STATUS_READ * this.#probeMs), signal);
    }
  }

  async #renewToken(member: KubeClient): Promise<void> {
    await this.#readSecret();
    const secret = this.#secret;
    const due = secret && renewalDue(secret, Date.now());
    if (!due) return;
    const { client, log } = this.#options.context;
    this.#secret = await client.replace(
      SECRETS,
      withToken(secret, await requestToken(member, due.account, due.seconds)),
    );
    log.info({ cluster: this.#cluster.metadata.name }, "renewed the member's token");
  }
}
