import { Cache } from '../../../kube/cache.ts';
import { hasCode } from '../../../kube/errors.ts';
import type { ConfigMap } from '../../../kube/objects.ts';
import { CONFIG_MAPS } from '../../../kube/resources.ts';
import { KeyedController } from '../../../runtime/controller/keyed-controller.ts';
import type { YieldWorker } from '../../../runtime/controller/queue.ts';
import type { Environment } from '../../../runtime/controller/reconciler.ts';
import type { Runnable } from '../../../runtime/controller/runnable.ts';
import { watchScopeOf } from '../../../runtime/controller/watch-scope.ts';
import { keyOf } from '../../../schema/object.ts';
import type { UserAdapter } from '../adapter.ts';
import { hasPrefix } from '../model/allowed-namespaces.ts';
import { boundClusterOf } from '../model/user.ts';
import { driftCheckMs } from '../requeue.ts';
import {
  hasExcess,
  hasTenantCertificate,
  isObsolete,
  isWithdrawn,
  revokeExcess,
  type UserDependencies,
} from './grants.ts';
import { USER_NAMESPACE_LABEL, type UserRecord } from './records.ts';
import { includesSuperUser, namesOf, readPrivileges } from './reserved-names.ts';

const userKeyOf = ({ metadata, data }: ConfigMap): string =>
  keyOf({ namespace: metadata.labels?.[USER_NAMESPACE_LABEL], name: data?.user ?? '' });

/**
 * Revokes the ACLs of users that have gone or are no longer allowed. It works from their records, so it also
 * reaches a user that is paused, that lost its finalizer, or that was deleted while its cluster was away.
 */
export class Revoker implements Runnable {
  readonly #users: UserAdapter;
  readonly #environment: Environment;
  readonly #dependencies: UserDependencies;
  readonly #cache: Cache<ConfigMap>;
  readonly #controller: KeyedController;
  /** The UIDs of the records whose cluster has had its Warning. */
  readonly #warned = new Set<string | undefined>();

  constructor(users: UserAdapter, environment: Environment, dependencies: UserDependencies) {
    this.#users = users;
    const { client, settings } = environment;
    this.#environment = environment;
    this.#dependencies = dependencies;
    this.#controller = new KeyedController(
      'KafkaUserRecord',
      settings.concurrency,
      environment,
      (key, _, yieldWorker) => this.#pass(key, yieldWorker),
    );
    const source = {
      resource: CONFIG_MAPS,
      labelSelector: USER_NAMESPACE_LABEL,
      groupOf: userKeyOf,
      // A pass reads its record afresh, so the cache needs only the user's name.
      project: (map: ConfigMap) => ({ ...map, data: { user: map.data?.user ?? '' } }),
    };
    this.#cache = new Cache(client, source, watchScopeOf(environment), (key) => this.wakeUser(key));
  }

  get problems(): string[] {
    return this.#cache.problems;
  }

  get failure(): string | undefined {
    return this.#cache.failure;
  }

  run(signal: AbortSignal): Promise<void> {
    return this.#cache.run(signal, () => undefined);
  }

  probe(namespaces: readonly string[]): Promise<string[]> {
    return this.#cache.probe(namespaces);
  }

  reconfigure(): void {
    this.#cache.followScope();
    this.#cache.prune();
    this.#controller.queue.resize(this.#environment.settings.concurrency);
  }

  drain(): Promise<void> {
    return this.#controller.queue.stop();
  }

  wakeUser(key: string): void {
    this.#controller.queue.add(key);
  }

  wakeNamespace(namespace: string): void {
    for (const key of this.#cache.store.values().map(userKeyOf))
      if (key.startsWith(`${namespace}/`)) this.wakeUser(key);
  }

  /** Users of one name may have had several clusters in turn, and so have several records. */
  async #pass(key: string, yieldWorker: YieldWorker): Promise<number | undefined> {
    const { settings } = this.#environment;
    const results = [];
    for (const map of this.#cache.store.inGroup(key))
      results.push(
        ...(await Promise.allSettled([this.#settle(this.#dependencies.records.parse(map), yieldWorker)])),
      );
    if (results.length === 0) return undefined;
    for (const result of results) if (result.status === 'rejected') throw result.reason;
    const isSettled = results.every((result) => result.status === 'fulfilled' && result.value);
    return isSettled ? driftCheckMs(settings) : settings.pollSeconds * 1000;
  }

  /** Returns false while there are ACLs that could not be revoked. */
  async #settle(cached: UserRecord, yieldWorker: YieldWorker): Promise<boolean> {
    const { records, access: reader } = this.#dependencies;
    const unlock = await yieldWorker(records.lock(cached));
    try {
      const stored = await records.read(cached);
      if (!stored?.namespace) return true;
      const isDeleted = stored.isDeleted || (await this.#hasGone(stored));
      const access = await reader.of(stored.cluster, stored.namespace);
      const { record } = await yieldWorker(
        revokeExcess({ ...stored, isDeleted }, access, this.#dependencies),
      );
      if ((isDeleted || isWithdrawn(record, access)) && isObsolete(record, Date.now()))
        await records.remove(record);
      if (isDeleted || !hasPrefix(record.name, access.prefixes)) await this.#warnOfSuperUser(record);
      return !hasExcess(record, access);
    } finally {
      unlock();
    }
  }

  /** No ACL binds a super user, so only the cluster's owner can end such a certificate's access. */
  async #warnOfSuperUser(record: UserRecord): Promise<void> {
    const { client, events } = this.#environment;
    const { name, namespace, certificateExpiry, stored } = record;
    if (!hasTenantCertificate(record, Date.now()) || this.#warned.has(stored?.metadata.uid)) return;
    const { cluster } = (await this.#dependencies.pool.locate(record.cluster)) ?? {};
    if (!cluster) return;
    const privileges = await readPrivileges(cluster, client);
    if (!includesSuperUser(namesOf(name, privileges), privileges)) return;
    this.#warned.add(stored?.metadata.uid);
    const message = `KafkaUser ${namespace}/${name} was given a super user's certificate, valid until ${certificateExpiry}; remove the name from super.users, or change the CA`;
    events.record(cluster.owner, { type: 'Warning', reason: 'SuperUserExposed', message });
  }

  async #hasGone({ cluster, namespace, name }: UserRecord): Promise<boolean> {
    try {
      const user = await this.#environment.client.get(this.#users.definition.resource, { namespace, name });
      return !user || boundClusterOf(this.#users.toModel(user)) !== cluster;
    } catch (error) {
      if (hasCode(error, 403)) return false;
      throw error;
    }
  }
}
