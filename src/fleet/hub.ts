// The hub role: three controllers (members, policies, bindings) over one shared state, and a dispatcher for each member.
import type { Interpreter } from '../contracts/interpreter.ts';
import { keyOf, type KubeObject } from '../schema/object.ts';
import { backoffMs, pause } from '../kube/backoff.ts';
import type { ClientOptions } from '../kube/client.ts';
import { messageOf } from '../kube/errors.ts';
import type { KindName } from '../kube/kind-watches.ts';
import type { Environment } from '../runtime/controller/reconciler.ts';
import { KeyedController } from '../runtime/controller/keyed-controller.ts';
import { watchScopeOf } from '../runtime/controller/watch-scope.ts';
import { BindingReconciler } from './binding/reconciler.ts';
import type { HubContext } from './context.ts';
import { ensureDeletionProtection, isProtected } from './deletion-protection.ts';
import { EncryptingWriter } from './encryption/encrypting-writer.ts';
import { EncryptionMigration } from './encryption/migration.ts';
import { interpretersWith } from './interpreters/registry.ts';
import { MemberReconciler } from './member/reconciler.ts';
import { bindingKey, clusterOfWork, isReserved, namedAs } from './model/names.ts';
import type { PropagationPolicy } from './model/policies.ts';
import { policyKey, reconcilePolicy } from './policy/reconciler.ts';
import { EVICTION_REASONS } from './scheduling/eviction.ts';
import { sumOf } from './scheduling/spread.ts';
import { HubState } from './state.ts';
import { clusterIdOf } from './writes.ts';

type ControllerName = 'Cluster' | 'Policy' | 'ResourceBinding';

const WATCH_REVIEW_MS = 5000;

export class Hub {
  readonly #context: HubContext;
  readonly #state: HubState;
  readonly #members: MemberReconciler;
  readonly #controllers: Record<ControllerName, KeyedController>;
  #hubId = '';
  #problem: string | undefined;
  /** Unset until the API server has answered the check. */
  #protection: { problem?: string } | undefined;

  /** `clientOptions` are for the members' clients, which must stop writing with the hub's. */
  constructor(environment: Environment, clientOptions: ClientOptions, engines: Interpreter[]) {
    const { client, events, settings } = environment;
    this.#state = new HubState(client, watchScopeOf(environment), {
      onCluster: (name) => this.#wake('Cluster', name),
      onPolicy: (kind, key) => this.#onPolicy(kind, key),
      onBinding: (key) => this.#wake('ResourceBinding', key),
      onWork: (work) => this.#context.wakeWork(work),
      onKindSettled: (watch) => this.#onKindSettled(watch),
    });
    this.#context = {
      ...environment,
      state: this.#state,
      writer: new EncryptingWriter(client, events, this.#state.workKey),
      interpreterOf: interpretersWith(engines),
      members: () => this.#members.views(),
      protectionProblem: () => this.#protection?.problem,
      wakeBinding: (key) => this.#wake('ResourceBinding', key),
      wakeWork: (work) => this.#members.dispatcherOf(clusterOfWork(work))?.wake(work),
      isBindingPending: (key) => this.#controllers.ResourceBinding.queue.has(key),
      isBacklogged: () => this.#controllers.ResourceBinding.queue.isBacklogged,
    };
    const bindings = new BindingReconciler(this.#context);
    const migration = new EncryptionMigration(this.#context);
    this.#members = new MemberReconciler(this.#context, {
      onMember: (name) => this.#wake('Cluster', name),
      onFleet: () => this.#wakeBindings(),
      onCapacity: () => bindings.waitingForRoom.forEach((key) => this.#wake('ResourceBinding', key)),
    });
    const { concurrency } = settings;
    this.#controllers = {
      Cluster: new KeyedController('Cluster', concurrency, environment, (name) =>
        this.#members.pass(name, { clientOptions, hubId: this.#hubId }),
      ),
      Policy: new KeyedController('Policy', concurrency, environment, (key) =>
        reconcilePolicy(this.#context, key),
      ),
      ResourceBinding: new KeyedController('ResourceBinding', concurrency, environment, async (key) => {
        await this.#prepareForLazyPolicies();
        const requeueAfterMs = await bindings.pass(key);
        return Math.min(requeueAfterMs ?? Infinity, (await migration.pass(key)) ?? Infinity);
      }),
    };
    this.#publishMetrics();
  }

  /** Why the hub is not ready. An unreachable member does not count. */
  get problems(): string[] {
    return this.#problem ? [this.#problem] : this.#state.problems;
  }

  /** Runs until aborted. */
  async run(signal: AbortSignal): Promise<void> {
    await this.#prepare(signal);
    const watching = this.#state.run(signal, () => this.#wakeAll());
    while (!signal.aborted) {
      await pause(WATCH_REVIEW_MS, signal);
      if (this.#state.isSynced) this.#state.watchWantedKinds();
      if (!this.#protection || (this.#protection.problem && this.#state.bindings.values().some(isProtected)))
        await this.#checkProtection();
    }
    this.#members.close();
    await watching;
  }

  reconfigure(): void {
    const { concurrency } = this.#context.settings;
    for (const { queue } of Object.values(this.#controllers)) queue.resize(concurrency);
    for (const dispatcher of this.#members.dispatchers) dispatcher.resize(concurrency);
  }

  /** Starts no more passes, and waits for those under way. */
  async drain(): Promise<void> {
    await Promise.all([
      ...Object.values(this.#controllers).map(({ queue }) => queue.stop()),
      ...this.#members.dispatchers.map((each) => each.drain()),
    ]);
  }

  /** Finds the hub's id, loads its key and checks deletion protection. It retries, since no pass can start without them. */
  async #prepare(signal: AbortSignal): Promise<void> {
    const { client, settings, log } = this.#context;
    for (let tries = 1; !signal.aborted; tries++) {
      try {
        this.#hubId = settings.hubId ?? (await clusterIdOf(client));
        await Promise.all([this.#state.workKey.load(), this.#checkProtection()]);
        this.#problem = undefined;
        return;
      } catch (error) {
        const failure = this.#hubId ? 'cannot prepare the hub' : 'cannot identify the hub';
        this.#problem = `${failure}: ${messageOf(error)}`;
        log.warn({ error: messageOf(error) }, `${failure}; retrying`);
        await pause(backoffMs(tries, 100, 10_000), signal);
      }
    }
  }

  /** Never rejects: the fleet runs without deletion protection, and its bindings then say so. */
  async #checkProtection(): Promise<void> {
    const { client, log } = this.#context;
    const known = this.#protection?.problem;
    try {
      this.#protection = { problem: await ensureDeletionProtection(client, log) };
    } catch (error) {
      log.warn({ error: messageOf(error) }, 'cannot check deletion protection; retrying');
      return;
    }
    const { problem } = this.#protection;
    if (problem === known) return;
    if (problem) log.error({ error: problem }, 'deletion protection is not enforced');
    this.#wakeBindings();
  }

  /** A Lazy policy records a digest of each template, which must be keyed from the first if that holds secrets. */
  async #prepareForLazyPolicies(): Promise<void> {
    const { workKey, propagation } = this.#state;
    if (workKey.isLoaded || !propagation.values().some(({ spec }) => spec.activationPreference)) return;
    // A binding with secret values reports this failure when it writes its Works.
    await workKey.ensure().catch(() => undefined);
  }

  #wake(controller: ControllerName, key: string): void {
    if (this.#state.isSynced) this.#controllers[controller].queue.add(key);
  }

  #wakeAll(): void {
    this.#wakeClusters();
    for (const [kind, { cache }] of this.#state.policies)
      for (const { metadata } of cache.store.values()) this.#wake('Policy', policyKey(kind, keyOf(metadata)));
    this.#wakeBindings();
    this.#wakeTemplates(this.#state.allTemplates());
  }

  #wakeClusters(): void {
    for (const { metadata } of this.#state.clusters.store.values()) this.#wake('Cluster', metadata.name);
  }

  #wakeBindings(): void {
    for (const { metadata } of this.#state.bindings.values()) this.#wake('ResourceBinding', keyOf(metadata));
  }

  #wakeTemplates(templates: KubeObject[]): void {
    for (const template of templates)
      if (!isReserved(template)) this.#wake('ResourceBinding', bindingKey(namedAs(template)));
  }

  #wakePropagation(isConcerned: (policy: PropagationPolicy) => boolean): void {
    for (const policy of this.#state.propagation.values().filter(isConcerned))
      this.#wake('Policy', policyKey(policy.kind, keyOf(policy.metadata)));
  }

  #onPolicy(kind: string, key: string): void {
    if (!this.#state.isSynced) return;
    this.#wake('Policy', policyKey(kind, key));
    if (kind === 'ClusterTaintPolicy') this.#wakeClusters();
    if (kind.endsWith('OverridePolicy'))
      this.#wakePropagation(({ spec }) => spec.dependentOverrides !== undefined);
  }

  #onKindSettled({ kind }: KindName): void {
    this.#wakePropagation(({ spec }) => spec.resourceSelectors.some((selector) => selector.kind === kind));
    this.#wakeTemplates(this.#state.allTemplates().filter((template) => template.kind === kind));
    for (const { metadata, spec } of this.#state.bindings.values())
      if (spec.resource.kind === kind) this.#wake('ResourceBinding', keyOf(metadata));
  }

  #publishMetrics(): void {
    const { metrics } = this.#context;
    for (const reason of EVICTION_REASONS) metrics.evictions.inc({ reason }, 0);
    for (const type of ['Failover', 'Planned', 'Return']) metrics.moves.inc({ type }, 0);
    metrics.onScrape(() => {
      for (const [kind, { queue }] of Object.entries(this.#controllers))
        metrics.queueDepth.set({ kind }, queue.depth);
      metrics.queueDepth.set(
        { kind: 'Work' },
        sumOf(this.#members.dispatchers, ({ depth }) => depth),
      );
      const members = this.#members.views();
      for (const ready of [true, false])
        metrics.members.set(
          { ready: String(ready) },
          members.filter(({ isReady }) => isReady === ready).length,
        );
      const stages = this.#state.bindings.values().map(({ status }) => status?.move?.stage);
      for (const stage of ['Checking', 'Stopping', 'Placing', 'Starting', 'Restoring'])
        metrics.movesUnderWay.set({ stage }, stages.filter((each) => each === stage).length);
      metrics.countConditions('ResourceBinding', this.#state.bindings.values());
    });
  }
}
