import type { KubeObject } from '../../../schema/object.ts';
import { planChildren, type ChildAction } from '../../../runtime/children/child-plan.ts';
import type { ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import { isOwnedBy } from '../../../runtime/children/ownership.ts';
import type { KafkaCluster } from '../model/cluster.ts';

/** The steps of one pass. One that fails stops no other, so that a rejected Service never keeps a pod from coming back. */
export class StepRunner {
  /** The first. */
  failure: unknown;
  readonly #cluster: KafkaCluster;
  readonly #context: ReconcileContext;

  constructor(cluster: KafkaCluster, context: ReconcileContext) {
    this.#cluster = cluster;
    this.#context = context;
  }

  /** Undefined if it fails. */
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

  /** In order, as far as the first failure. Returns whether all went well. */
  async perform(actions: ChildAction[]): Promise<boolean> {
    const done = await this.attempt(async () => {
      for (const action of actions) await this.#context.children.perform(this.#cluster, action);
      return true;
    });
    return done ?? false;
  }

  /** Brings these children about, and deletes none that is no longer wanted. */
  async provide(live: KubeObject[], wanted: KubeObject[]): Promise<boolean> {
    const isWanted = ({ metadata }: KubeObject): boolean =>
      wanted.some((each) => each.metadata.name === metadata.name);
    const present = live.filter(isWanted);
    const done = await this.perform(planChildren(this.#cluster, present, { wanted }));
    return (
      done && present.every((child) => isOwnedBy(child, this.#cluster) && !child.metadata.deletionTimestamp)
    );
  }

  remove(children: KubeObject[], graceSeconds?: number): Promise<boolean> {
    const present = children.filter(({ metadata }) => !metadata.deletionTimestamp);
    return this.perform(present.map((live) => ({ type: 'delete', live, graceSeconds })));
  }
}
