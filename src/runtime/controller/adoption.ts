// Other operators serve the same kinds. Their objects are left exactly as they are, until someone asks
// Spillway to adopt them.
import { CATEGORY } from '../../schema/crd.ts';
import { ADOPT_REMEDY, asksForAdoption, hasForeignStatus, isReported } from '../../schema/foreign.ts';
import { keyOf } from '../../schema/object.ts';
import type { ResourceDefinition } from '../../schema/resource-definition.ts';
import { discoverCategories } from '../../kube/discovery.ts';
import { hasFinalizer } from './finalizer.ts';
import type { Environment } from './reconciler.ts';
import type { ManagedObject } from '../status/status.ts';

/** A burst of new objects shares one look at the CRD. */
const CRD_MAX_AGE_MS = 1000;

type Kind = Pick<ResourceDefinition, 'resource'>;

export class Adoption {
  readonly #kind: Kind;
  readonly #env: Environment;
  /** The keys of the objects that have had their warning Event. */
  readonly #warned = new Set<string>();
  #crd: { isOurs: Promise<boolean>; expiresAt: number } | undefined;

  constructor(kind: Kind, env: Environment) {
    this.#kind = kind;
    this.#env = env;
  }

  /**
   * Whether Spillway may act on the object. If not, the object gets an Event, since its status is another
   * operator's.
   */
  async admits(object: ManagedObject): Promise<boolean> {
    const reason = await this.#whyForeign(object);
    const key = keyOf(object.metadata);
    if (reason && !this.#warned.has(key) && !object.metadata.deletionTimestamp) {
      this.#warned.add(key);
      const message = `${reason}, so Spillway leaves it alone. ${ADOPT_REMEDY}`;
      this.#env.events.record(object, { type: 'Warning', reason: 'AnotherOperator', message });
    }
    return !reason;
  }

  forget(key: string): void {
    this.#warned.delete(key);
  }

  async #whyForeign(object: ManagedObject): Promise<string | undefined> {
    const isAsked = this.#env.settings.adopt === 'all' || asksForAdoption(object);
    if (isAsked || isReported(object) || hasFinalizer(object)) return undefined;
    if (hasForeignStatus(object)) return 'Another operator has run it';
    return (await this.#isCrdOurs()) ? undefined : `The ${object.kind} CRD is another operator's`;
  }

  #isCrdOurs(): Promise<boolean> {
    if (!this.#crd || performance.now() >= this.#crd.expiresAt) {
      const isOurs = discoverCategories(this.#env.client, this.#kind.resource).then(
        (found) => found?.includes(CATEGORY) ?? true,
      );
      this.#crd = { isOurs, expiresAt: performance.now() + CRD_MAX_AGE_MS };
    }
    return this.#crd.isOurs;
  }
}
