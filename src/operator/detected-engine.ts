// Which engines a member runs. Kafka's and Spark's kinds have the names that other operators use too, so
// an engine that nobody named runs only while those kinds come from Spillway's own CRDs.
import { CATEGORY } from '../schema/crd.ts';
import { aborted, childStop, pause } from '../kube/backoff.ts';
import { discoverCategories } from '../kube/discovery.ts';
import { messageOf } from '../kube/errors.ts';
import type { Environment } from '../runtime/controller/reconciler.ts';
import type { Engine, Runnable } from '../runtime/controller/runnable.ts';

/** Runs an engine while its CRDs are Spillway's. Its troubles are logged, and hold up nothing else. */
export class DetectedEngine implements Runnable {
  readonly #engine: Engine;
  readonly #env: Environment;
  #active: { controllers: Runnable[]; stop: AbortController } | undefined;
  #hasLooked = false;
  #hasSettled = false;
  #isDraining = false;
  #lastLogged: string | undefined;

  constructor(engine: Engine, environment: Environment) {
    this.#engine = engine;
    this.#env = environment;
  }

  /** Only at start, and only until the first lists have arrived or one has failed. */
  get problems(): string[] {
    if (!this.#hasLooked) return [`${this.#engine.name}: its CRDs have not been looked for yet`];
    const problems = this.#controllers.flatMap((controller) => controller.problems);
    this.#hasSettled ||= problems.length === 0 || this.failure !== undefined;
    return this.#hasSettled ? [] : problems;
  }

  get failure(): string | undefined {
    return this.#controllers.find(({ failure }) => failure)?.failure;
  }

  async run(signal: AbortSignal): Promise<void> {
    const { settings, log } = this.#env;
    while (!signal.aborted && !this.#isDraining) {
      try {
        const absence = await this.#whyOff();
        if (absence) await this.#stop();
        else if (!this.#active) await this.#start(signal);
        this.#logChange(absence ? 'engine is off' : 'engine is on', absence);
      } catch (error) {
        // No answer is no reason to start or stop anything.
        if (!signal.aborted && this.#lastLogged !== messageOf(error))
          log.warn({ engine: this.#engine.name, error: messageOf(error) }, 'cannot look for CRDs; retrying');
        this.#lastLogged = messageOf(error);
      }
      this.#hasLooked = true;
      await pause(Math.min(settings.pollSeconds, 10) * 1000, signal);
    }
    await aborted(signal);
  }

  reconfigure(): void {
    for (const controller of this.#controllers) controller.reconfigure?.();
  }

  async drain(): Promise<void> {
    this.#isDraining = true;
    await Promise.all(this.#controllers.map((controller) => controller.drain()));
  }

  get #controllers(): Runnable[] {
    return this.#active?.controllers ?? [];
  }

  async #whyOff(): Promise<string | undefined> {
    const { name, kinds } = this.#engine;
    for (const { resource } of kinds) {
      const categories = await discoverCategories(this.#env.client, resource);
      if (!categories)
        return `${resource.kind} has no CRD; "spillway install-crds --role member --engines ${name}" installs it`;
      if (!categories.includes(CATEGORY))
        return `the CRD of ${resource.kind} is not Spillway's; docs/migration.md says how to move from that operator`;
    }
    return undefined;
  }

  async #start(signal: AbortSignal): Promise<void> {
    const log = this.#env.log.child({ engine: this.#engine.name });
    const controllers = await this.#engine.controllers({ ...this.#env, log });
    if (this.#isDraining) return;
    const stop = childStop(signal);
    this.#active = { controllers, stop };
    for (const controller of controllers) void controller.run(stop.signal);
  }

  async #stop(): Promise<void> {
    const drained = this.#controllers.map((controller) => controller.drain());
    this.#active?.stop.abort();
    await Promise.all(drained);
    this.#active = undefined;
  }

  #logChange(message: string, why: string | undefined): void {
    if (this.#lastLogged !== (why ?? message))
      this.#env.log.info({ engine: this.#engine.name, why }, message);
    this.#lastLogged = why ?? message;
  }
}
