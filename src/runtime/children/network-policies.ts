// Keeps the NetworkPolicies that close the private ports of one kind's workloads. They are apart from a
// workload's other children, so that a running workload gains them with no restart, even while its spec stalls.
import { kindLabelOf } from '../../schema/group-kind.ts';
import { PRIVATE_PORTS_LABEL } from '../../schema/network-policy.ts';
import { keyOf, type KubeObject, type Resource } from '../../schema/object.ts';
import {
  closedPortsOf,
  planNetworkPolicies,
  type NetworkPolicy,
  type PrivatePortsOf,
} from '../../schema/private-ports.ts';
import { Cache, type Source } from '../../kube/cache.ts';
import { ENDPOINT_SLICES, NETWORK_POLICIES, PODS } from '../../kube/resources.ts';
import { planChildren } from './child-plan.ts';
import { Children } from './children.ts';
import { ConditionError } from '../status/condition-error.ts';
import { operatorPeersOf, type EndpointSlice } from './operator-peers.ts';
import { OWNER_KIND_LABEL, ownerKeyOf } from './ownership.ts';
import { checkPeers } from './private-ports-kind.ts';
import type { Environment, Reconciler } from '../controller/reconciler.ts';
import { specErrorIn, type ManagedObject } from '../status/status.ts';
import { watchScopeOf } from '../controller/watch-scope.ts';

const API_SERVERS = { namespace: 'default', name: 'kubernetes' };
const API_SERVER_SLICES: Source<EndpointSlice> = {
  resource: ENDPOINT_SLICES,
  labelSelector: `kubernetes.io/service-name=${API_SERVERS.name}`,
  optional: true,
  groupOf: ({ metadata }) => keyOf(metadata),
};

interface WakeCallbacks {
  /** Gives the object with this key a pass. */
  one: (key: string) => void;
  /** Gives a pass to every object of the namespace, or of all. */
  many: (namespace?: string) => void;
}

export class NetworkPolicies<T extends ManagedObject> {
  readonly caches: Omit<Cache, 'store' | 'write' | 'edit'>[];
  /** Absent for an operator that is confined to some namespaces, which has no rights in `default`. */
  #apiServers: Cache<EndpointSlice> | undefined;
  readonly #wake: WakeCallbacks;
  readonly #others: Cache<NetworkPolicy>;
  readonly #ours: Children;
  readonly #env: Environment;
  readonly #privatePortsOf: PrivatePortsOf<T>;

  constructor(resource: Resource, privatePortsOf: PrivatePortsOf<T>, env: Environment, wake: WakeCallbacks) {
    const { client } = env;
    const scope = watchScopeOf(env);
    const ours = new Cache(
      client,
      {
        resource: NETWORK_POLICIES,
        labelSelector: `${PRIVATE_PORTS_LABEL}=${kindLabelOf(resource)}`,
        groupOf: (policy) => ownerKeyOf(policy, resource),
      },
      scope,
      wake.one,
    );
    this.#others = new Cache<NetworkPolicy>(
      client,
      {
        resource: NETWORK_POLICIES,
        labelSelector: `!${OWNER_KIND_LABEL},!${PRIVATE_PORTS_LABEL}`,
        groupOf: ({ metadata }) => metadata.namespace,
        project: ({ spec, metadata: { annotations, ...metadata }, ...policy }) => ({
          ...policy,
          metadata,
          spec: { podSelector: spec.podSelector, policyTypes: spec.policyTypes },
        }),
      },
      scope,
      wake.many,
    );
    this.#wake = wake;
    this.caches = [ours, this.#others];
    this.#ours = new Children(client, [ours], resource);
    this.#env = env;
    this.#privatePortsOf = privatePortsOf;
  }

  get isSynced(): boolean {
    return this.#apiServers?.isSynced(API_SERVERS.namespace) ?? true;
  }

  /** Watches the API server's addresses. */
  async run(signal: AbortSignal, onSynced: () => void): Promise<void> {
    // Decided here and not in the constructor, since only now have the live overrides been read.
    if (this.#env.settings.namespaces.length > 0) return;
    const scope = watchScopeOf(this.#env, [API_SERVERS.namespace]);
    this.#apiServers = new Cache(this.#env.client, API_SERVER_SLICES, scope, () => this.#wake.many());
    await this.#apiServers.run(signal, onSynced);
  }

  /**
   * Wraps a reconciler, to update the policies after each pass. A policy that cannot be written is reported, and
   * holds up no running workload.
   */
  around(reconciler: Reconciler<T>): Reconciler<T> {
    return {
      ...reconciler,
      reconcile: async (owner, context) => {
        const result = await reconciler.reconcile(owner, context);
        const children = context.children.of(owner);
        if (owner.metadata.deletionTimestamp || children.length + this.#ours.of(owner).length === 0)
          return result;
        try {
          await this.#update(
            { ...owner, status: result.status },
            children,
            result.readiness.type === 'Ready',
          );
          return result;
        } catch (failure) {
          if (result.readiness.type !== 'Stalled') return { ...result, failure: result.failure ?? failure };
          return {
            ...result,
            requeueAfterMs: Math.min(result.requeueAfterMs ?? Infinity, context.settings.pollSeconds * 1000),
          };
        }
      },
    };
  }

  /** Called before the owner's first child is made, so that no pod starts with its ports open. */
  async create(owner: T): Promise<void> {
    if (this.#ours.of(owner).length === 0) await this.#update(owner, [], false);
  }

  /** Until the owner `isSettled`, pods of an earlier spec may run, and so the ports that were closed stay closed. */
  async #update(owner: T, children: KubeObject[], isSettled: boolean): Promise<void> {
    const { settings, ownNamespace } = this.#env;
    const live = this.#ours.of(owner);
    const privatePorts = this.#privatePortsOf(owner);
    const specError = specErrorIn(checkPeers(privatePorts?.field));
    if (specError) throw new ConditionError(specError);
    const wanted = planNetworkPolicies(owner, privatePorts, {
      operatorPeers: operatorPeersOf(settings, ownNamespace, this.#apiServers?.store.get(keyOf(API_SERVERS))),
      otherPolicies: this.#others.store.inGroup(owner.metadata.namespace ?? ''),
      isDefaultDeny: settings.podIngress === 'denied',
      pods: children.filter(({ kind }) => kind === PODS.kind),
      formerPorts: isSettled ? [] : live.flatMap(closedPortsOf),
    });
    // Deletions come last, so that a pod that moves from one policy to the other always has one.
    const actions = planChildren(owner, live, { wanted });
    for (const action of actions.toReversed()) await this.#ours.perform(owner, action);
  }

  forget(key: string): void {
    this.#ours.forget(key);
  }
}
