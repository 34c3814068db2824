// Other operators define kinds of the same groups and names, so an API that no setting asks for runs only while
// its kinds come from Spillway's own CRDs.
import type { Api } from '../contracts/api.ts';
import { CATEGORY } from '../schema/crd.ts';
import { aborted, childStop, pause } from '../kube/backoff.ts';
import { discoverCategories } from '../kube/discovery.ts';
import { messageOf } from '../kube/errors.ts';
import type { Environment } from '../runtime/controller/reconciler.ts';
import type { Runnable } from '../runtime/controller/runnable.ts';
import { flagsFor } from './api-selection.ts';

/** Runs an API's controllers while its CRDs are Spillway's. Their problems are logged, and hold up nothing else. */
export class DetectedApi implements Runnable {
  readonly #api: Api;
  readonly #env: Environment;
  #active: { controllers: Runnable[]; stop: AbortController } | undefined;
  #hasChecked = false;
  #hasStarted = false;
  #isDraining = false;
  #lastLogged: string | undefined;

  constructor(api: Api, environment: Environment) {
    this.#api = api;
    this.#env = { ...environment, log: environment.log.child({ engine: api.engine, api: api.group }) };
  }

  /** Problems count against readiness only at start, until the first lists have arrived or one has failed. */
  get problems(): string[] {
    if (!this.#hasChecked) return [`${this.#api.engine}: its CRDs have not been looked for yet`];
    const problems = this.#controllers.flatMap((controller) => controller.problems);
    this.#hasStarted ||= problems.length === 0 || this.failure !== undefined;
    return this.#hasStarted ? [] : problems;
  }

  get failure(): string | undefined {
    return this.#controllers.find(({ failure }) => failure)?.failure;
  }

  async run(signal: AbortSignal): Promise<void> {
    const { settings, log } = this.#env;
    while (!signal.aborted && !this.#isDraining) {
      try {
        const whyOff = await this.#whyOff();
        if (whyOff) await this.#stop();
        else if (!this.#active) await this.#start(signal);
        this.#logChange(whyOff ? 'engine is off' : 'engine is on', whyOff);
      } catch (error) {
        // A failed look-up says nothing about the CRDs, so the API stays as it is.
        if (!signal.aborted && this.#lastLogged !== messageOf(error))
          log.warn({ error: messageOf(error) }, 'cannot look for CRDs; retrying');
        this.#lastLogged = messageOf(error);
      }
      this.#hasChecked = true;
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
    for (const { definition } of this.#api.kinds) {
      const { resource } = definition;
      const categories = await discoverCategories(this.#env.client, resource);
      if (!categories)
        return `${resource.kind} has no CRD; "spillway install-crds --role member ${flagsFor([this.#api])}" installs it`;
      if (!categories.includes(CATEGORY))
        return `the CRD of ${resource.kind} is not Spillway's; docs/migration.md says how to move from that operator`;
    }
    return undefined;
  }

  async #start(signal: AbortSignal): Promise<void> {
    const controllers = await this.#api.controllers(this.#env);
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
    if (this.#lastLogged !== (why ?? message)) this.#env.log.info({ why }, message);
    this.#lastLogged = why ?? message;
  }
}
