import type { Logger } from 'pino';
import type { Resource } from '../../schema/object.ts';
import type { KubeClient } from '../../kube/client.ts';
import { hasCode, messageOf } from '../../kube/errors.ts';
import { FINALIZER, hasFinalizer, finalizerRemovalPatch } from './finalizer.ts';

/** How an object can leave a controller's watches without being deleted. */
type ScopeExit = 'selector' | 'namespace';

const REMEDY = `manage its namespace again, or remove the finalizer ${FINALIZER} by hand`;

/**
 * Removes our finalizer from objects that leave the operator's scope. They get no more passes, and could never
 * be deleted.
 */
export class FinalizerSweeper {
  readonly #client: KubeClient;
  readonly #resource: Resource;
  readonly #log: Logger;
  readonly #exits = new Map<string, ScopeExit>();

  constructor(resource: Resource, { client, log }: { client: KubeClient; log: Logger }) {
    this.#client = client;
    this.#resource = resource;
    this.#log = log;
  }

  /** Notes how an object that may have our finalizer could leave the scope. Undefined means that it cannot. */
  expect(key: string, exit: ScopeExit | undefined): void {
    if (exit) this.#exits.set(key, exit);
    else this.#exits.delete(key);
  }

  /**
   * Removes the finalizer from an object that has left the cache, if it left as noted. Resolves to false to be
   * tried again.
   */
  async release(key: string, isNamespaceManaged: boolean): Promise<boolean> {
    const exit = this.#exits.get(key);
    const about = this.#about(key);
    const { namespace, name } = about;
    try {
      const isDue = exit === 'selector' || (exit === 'namespace' && !isNamespaceManaged);
      const object = isDue ? await this.#client.get(this.#resource, { namespace, name }) : undefined;
      if (object && hasFinalizer(object)) {
        // Removing the finalizer now would end the object's job with no final savepoint.
        if (exit === 'namespace' && object.metadata.deletionTimestamp)
          this.#log.warn(about, `left in the middle of its deletion; ${REMEDY}`);
        else await this.#client.patch(this.#resource, object.metadata, finalizerRemovalPatch(object));
      }
    } catch (error) {
      if (exit !== 'namespace' || !hasCode(error, 403)) return this.#failed(key, error);
      this.#log.warn(
        { ...about, error: messageOf(error) },
        `cannot release it; before deleting it, ${REMEDY}`,
      );
    }
    this.#exits.delete(key);
    return true;
  }

  /** Runs a removal of finalizers. Resolves to false if it must be tried again. */
  attempt(key: string, release: () => Promise<void>): Promise<boolean> {
    return release().then(
      () => true,
      (error: unknown) => hasCode(error, 404) || this.#failed(key, error),
    );
  }

  #about(key: string): { kind: string; namespace?: string; name?: string } {
    const [namespace, name] = key.split('/');
    return { kind: this.#resource.kind, namespace, name };
  }

  #failed(key: string, error: unknown): false {
    this.#log[hasCode(error, 409) ? 'debug' : 'warn'](
      { ...this.#about(key), error: messageOf(error) },
      'cannot release it; retrying',
    );
    return false;
  }
}
