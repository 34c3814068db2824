import { pause } from '../../kube/backoff.ts';
import type { Environment } from '../../runtime/controller/reconciler.ts';
import type { Runnable } from '../../runtime/controller/runnable.ts';
import { AccessReader, fingerprintOf, type NamespaceAccess } from './access.ts';
import type { KafkaClusterAdapter } from './adapter.ts';
import { isTenant } from './model/allowed-namespaces.ts';
import { driftCheckMs } from './requeue.ts';

interface CachedAccess {
  cluster: string;
  namespace: string;
  fingerprint: string;
  askedAt: number;
}

/**
 * Notices when a namespace's access to a cluster changes. It polls, since the operator may read namespaces
 * but not watch them, and a cluster may be in a namespace that it does not manage.
 */
export class AccessPoller extends AccessReader implements Runnable {
  readonly problems = [];
  readonly #settings: Environment['settings'];
  readonly #answers = new Map<string, CachedAccess>();
  readonly #listeners: ((namespace: string) => void)[] = [];

  constructor(clusters: KafkaClusterAdapter, { client, settings }: Pick<Environment, 'client' | 'settings'>) {
    super(clusters, client);
    this.#settings = settings;
  }

  /** The listener is given each namespace whose access to some cluster has changed. */
  onChange(listener: (namespace: string) => void): void {
    this.#listeners.push(listener);
  }

  override async of(cluster: string, namespace = ''): Promise<NamespaceAccess> {
    const access = await super.of(cluster, namespace);
    if (isTenant(cluster, namespace))
      this.#note({ cluster, namespace, fingerprint: fingerprintOf(access), askedAt: Date.now() });
    return access;
  }

  /** Polls at once, with fresh reads. */
  recheck(): void {
    this.expire();
    void this.#poll();
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.#poll();
      await pause(this.#settings.pollSeconds * 1000, signal);
    }
  }

  drain(): Promise<void> {
    return Promise.resolve();
  }

  #note(answer: CachedAccess): void {
    const key = `${answer.cluster} ${answer.namespace}`;
    const earlier = this.#answers.get(key);
    this.#answers.set(key, { ...answer, askedAt: Math.max(answer.askedAt, earlier?.askedAt ?? 0) });
    if (earlier && earlier.fingerprint !== answer.fingerprint)
      for (const listener of this.#listeners) listener(answer.namespace);
  }

  async #poll(): Promise<void> {
    // Every topic and user asks at least once for each drift check, so an older answer concerns nobody.
    const oldest = Date.now() - 2 * driftCheckMs(this.#settings);
    for (const [key, answer] of this.#answers) {
      if (answer.askedAt < oldest) {
        this.#answers.delete(key);
        continue;
      }
      // The resources' own passes meet the same failure, and report it.
      const access = await super.of(answer.cluster, answer.namespace).catch(() => undefined);
      if (access) this.#note({ ...answer, fingerprint: fingerprintOf(access) });
    }
  }
}
