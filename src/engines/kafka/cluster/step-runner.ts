import { planChildren, type ChildAction } from '../../../runtime/children/child-plan.ts';
import { isOwnedBy } from '../../../runtime/children/ownership.ts';
import type { ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import type { KubeObject } from '../../../schema/object.ts';

/** Runs the steps of one pass. A failed step stops no other, so a rejected Service never keeps a pod from coming back. */
export class StepRunner {
  /** The first error, which the pass reports at its end. */
  failure: unknown;
  readonly #owner: KubeObject;
  readonly #context: ReconcileContext;

  constructor(owner: KubeObject, context: ReconcileContext) {
    this.#owner = owner;
    this.#context = context;
  }

  /** The step's result, or undefined if it fails. */
  async attempt<T>(step: () => Promise<T>): Promise<T | undefined> {
    try {
      return await step();
    } catch (error) {
      this.failure ??= error;
      return undefined;
    }
  }

  /** A step that waits on Kafka, and gives up its place in the queue meanwhile. */
  ask<T>(step: () => Promise<T>): Promise<T | undefined> {
    return this.#context.yieldWorker(this.attempt(step));
  }

  /** Performs the actions in order, as far as the first failure. Returns whether all went well. */
  async perform(actions: ChildAction[]): Promise<boolean> {
    const done = await this.attempt(async () => {
      for (const action of actions) await this.#context.children.perform(this.#owner, action);
      return true;
    });
    return done ?? false;
  }

  /** Creates or updates the wanted children, and prunes none. Returns whether all of them are now in place. */
  async provide(live: KubeObject[], wanted: KubeObject[]): Promise<boolean> {
    const isWanted = ({ metadata }: KubeObject): boolean =>
      wanted.some((each) => each.metadata.name === metadata.name);
    const present = live.filter(isWanted);
    const done = await this.perform(planChildren(this.#owner, present, { wanted }));
    return (
      done && present.every((child) => isOwnedBy(child, this.#owner) && !child.metadata.deletionTimestamp)
    );
  }

  remove(children: KubeObject[], graceSeconds?: number): Promise<boolean> {
    const present = children.filter(({ metadata }) => !metadata.deletionTimestamp);
    return this.perform(present.map((live) => ({ type: 'delete', live, graceSeconds })));
  }
}
