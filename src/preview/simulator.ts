// Runs one resource's real reconciler against a cluster in memory, pass after pass, until nothing changes.
//
// The first passes see everything as it is. Only when a pass changes nothing does the world move: pods start,
// the engine catches up, or time passes. So what the operator would decide at once is decided on real facts.
import { pino } from 'pino';
import type { Readiness } from '../schema/conditions.ts';
import { withDefaults } from '../schema/defaults.ts';
import { keyOf, type KubeObject } from '../schema/object.ts';
import { Cache, type Source, type WatchScope } from '../kube/cache.ts';
import { hasCode } from '../kube/errors.ts';
import { SECRETS } from '../kube/resources.ts';
import { Children } from '../runtime/children/children.ts';
import { EventRecorder } from '../runtime/status/events.ts';
import { Metrics } from '../runtime/telemetry/metrics.ts';
import { ConditionError } from '../runtime/status/condition-error.ts';
import { PassRunner } from '../runtime/controller/pass-runner.ts';
import type { Previewer, SimulatedPass, Step, Trace, World } from '../contracts/preview.ts';
import type { Environment } from '../runtime/controller/reconciler.ts';
import { DEFAULT_SETTINGS } from '../runtime/settings/settings.ts';
import type { ManagedObject } from '../runtime/status/status.ts';
import { runControllers } from './controllers.ts';
import { MemoryClient, type Backend } from './memory-client.ts';

/** For caches that are filled by a list, and never watch. */
export const UNWATCHED: WatchScope = { namespaces: [], watchSeconds: 0, log: pino({ enabled: false }) };

/** A wait that has not ended after this much simulated time is reported as a wait. */
const HORIZON_MS = 3_600_000;
/** Only a reconciler that never settles gets here. A roll takes about four passes for each node. */
const RUNAWAY_PASSES = 5000;

class NoEvents extends EventRecorder {
  override record(): void {}
}

const unreachable = (): Promise<never> => Promise.reject(new Error('a plan does not ask it'));

function readinessIn({ status }: ManagedObject): Readiness {
  const conditions = status?.conditions ?? [];
  const { reason = '', message = '' } = conditions.find(({ type }) => type === 'Ready') ?? {};
  const holds = (wanted: string): boolean =>
    conditions.some((each) => each.type === wanted && each.status === 'True');
  return { type: ['Stalled', 'Ready'].find(holds) ?? 'Reconciling', reason, message } as Readiness;
}

interface SimulatorOptions {
  backend: Backend;
  /** The way to real Services. Absent offline. */
  route?: Environment['route'];
}

export class Simulator {
  readonly memory: MemoryClient;
  readonly world: World<ManagedObject>;
  /** The children's caches as they were before the last run. */
  cachesBefore: Cache[] = [];
  readonly #environment: Environment;
  readonly #isNew: boolean;
  #resource: ManagedObject;
  #children: KubeObject[] = [];
  #recorded: Step[] = [];
  #secretsRefusal: unknown;

  constructor(
    previewer: Previewer,
    before: ManagedObject | undefined,
    start: ManagedObject,
    options: SimulatorOptions,
  ) {
    const memory = new MemoryClient(options.backend);
    const [{ log }, metrics] = [UNWATCHED, new Metrics()];
    const environment = {
      client: memory,
      route: options.route ?? unreachable,
      isDirect: false,
      events: new NoEvents(memory, log, metrics),
      metrics,
      settings: { ...DEFAULT_SETTINGS },
      log,
      now: () => memory.now,
    };
    const filled = (resource: ManagedObject): ManagedObject =>
      withDefaults(previewer.definition.schema, resource);
    this.memory = memory;
    this.#isNew = !before;
    this.#resource = memory.put(start);
    this.world = previewer.createWorld({
      environment,
      isOffline: !options.route,
      before: before && filled(before),
      resource: () => filled(this.resource),
      children: () => this.#children,
      objects: () => memory.objects(),
      put: (object) => void memory.put(object),
      remove: (object) => memory.remove(object),
      runControllers: (message) => {
        const { version } = memory;
        runControllers(memory, this.#children, message);
        return memory.version !== version;
      },
      record: (step) => void this.#recorded.push(step),
      now: () => memory.now,
    });
    this.#environment = { ...environment, route: this.world.route ?? unreachable };
  }

  /** A resource that its reconciler has deleted stays as it last was. */
  get resource(): ManagedObject {
    return (this.#resource = this.memory.find(this.#resource) ?? this.#resource);
  }

  async run(): Promise<Trace<ManagedObject>> {
    const { memory, resource: start } = this;
    const passes: SimulatedPass<ManagedObject>[] = [];
    const startedAt = memory.now;
    this.#recorded = [];
    this.cachesBefore = await this.#loadChildren();
    const before = this.#children;
    let idleSince = startedAt;
    while (passes.length < RUNAWAY_PASSES) {
      const { version } = memory;
      await this.#runPass();
      const last: SimulatedPass<ManagedObject> = {
        resource: this.resource,
        readiness: readinessIn(this.resource),
      };
      passes.push(last);
      const isDeleted = !memory.find(start);
      const hasChanged = !isDeleted && memory.version !== version;
      const next = hasChanged ? 'changed' : isDeleted ? undefined : this.world.advance?.(last.readiness);
      if (next === 'changed') idleSince = memory.now;
      else if (next === 'wait' && memory.now - startedAt < HORIZON_MS) {
        last.hasWaited = true;
        // Steps that grow reach a distant deadline in few passes, and overshoot it by a quarter at most.
        memory.now += Math.max(1000, (memory.now - idleSince) / 4);
      } else {
        const children = { before, after: this.#children };
        return { start, passes, last, children, recorded: this.#recorded, isDeleted };
      }
    }
    throw new Error(`its reconciler had not settled after ${RUNAWAY_PASSES} passes`);
  }

  async #runPass(): Promise<void> {
    const { memory, resource, world } = this;
    const { reconciler } = world;
    const primary = this.#newCache({ resource: reconciler.definition.resource, groupOf: () => undefined });
    const children = new Children(memory, await this.#loadChildren());
    const runner = new PassRunner(reconciler, this.#environment, primary, children);
    const { failure } = await runner.run(
      resource,
      (work) => work,
      () => false,
    );
    // To a user who may not list Secrets they only seem to be missing, and all that follows would be wrong.
    if (this.#secretsRefusal && [...memory.sent.values()].some(({ whole }) => whole?.kind === SECRETS.kind))
      throw this.#secretsRefusal;
    if (failure && !(failure instanceof ConditionError)) throw failure;
  }

  #newCache(source: Source): Cache {
    return new Cache(this.memory, source, UNWATCHED, () => undefined);
  }

  async #loadChildren(): Promise<Cache[]> {
    const { metadata } = this.resource;
    const children = new Set<KubeObject>();
    const load = async (source: Source): Promise<Cache> => {
      const { resource, labelSelector, optional } = source;
      const cache = this.#newCache(source);
      const { items } = await this.memory
        .list(resource, metadata.namespace, { labelSelector })
        .catch((error: unknown) => {
          const isSecrets = resource.kind === SECRETS.kind && hasCode(error, 403);
          if (isSecrets && !this.#isNew) this.#secretsRefusal = error;
          if (isSecrets || (optional && hasCode(error, 403, 404))) return { items: [] };
          throw error;
        });
      for (const item of items.filter((each) => source.groupOf(each) === keyOf(metadata))) {
        children.add(item);
        cache.store.put(source.project?.(item) ?? item);
      }
      return cache;
    };
    const caches = await Promise.all(this.world.reconciler.sources.map(load));
    this.#children = [...children];
    return caches;
  }
}
