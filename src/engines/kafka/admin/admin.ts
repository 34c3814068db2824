// The calls that the operator makes to Kafka's admin API, in plain types. Nothing here decides anything.
import * as api from '@platformatic/kafka';
import type { KubeClient } from '../../../kube/client.ts';
import type { Pod } from '../../../kube/pods.ts';
import { describeFeaturesV3, describeQuorumV1 } from './codecs.ts';
import { BrokerConnections, errorIn, throwIfFailed, type BrokerRequest } from './connections.ts';
import { isRejection } from './types.ts';
import type * as kafka from './types.ts';

/** How long Kafka may work on a change, which is less than the deadline of the request. */
const WORK_MS = 15_000;
const UNKNOWN_TOPIC = 'UNKNOWN_TOPIC_OR_PARTITION';
const METADATA_VERSION = 'metadata.version';
const RESOURCES = { Topic: 2, Group: 3 } as const;
const PATTERNS = { LITERAL: 3, PREFIXED: 4 } as const;
const OPERATIONS = { Read: 3, Write: 4, Create: 5, Describe: 8, DescribeConfigs: 10 } as const;
const ALLOW = 3;
const ANY = 1;

function resourceOf(scope: kafka.ConfigScope): { resourceType: 2 | 4; resourceName: string } {
  return 'topic' in scope
    ? { resourceType: 2, resourceName: scope.topic }
    : { resourceType: 4, resourceName: String(scope.broker ?? '') };
}

/** Kafka's number for where a scope's own settings come from. */
const sourceOf = (scope: kafka.ConfigScope): number =>
  'topic' in scope ? 1 : scope.broker === undefined ? 3 : 2;

function byTopic<T extends { topic: string }>(items: T[]): [string, T[]][] {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const group = groups.get(item.topic);
    if (group) group.push(item);
    else groups.set(item.topic, [item]);
  }
  return [...groups];
}

const bindingOf = (acl: kafka.Acl): api.Acl => ({
  resourceType: RESOURCES[acl.resource],
  resourceName: acl.name,
  resourcePatternType: PATTERNS[acl.pattern],
  principal: acl.principal,
  host: '*',
  operation: OPERATIONS[acl.operation],
  permissionType: ALLOW,
});

const aclKeyOf = (target: api.AclTarget, { operation, host }: { operation: number; host: string }): string =>
  [target.resourceType, target.resourcePatternType, operation, host, target.resourceName].join();

const keyOfOwn = (acl: kafka.Acl): string =>
  aclKeyOf(bindingOf(acl), { operation: OPERATIONS[acl.operation], host: '*' });

/** Kafka sends zeros for a topic that has no id. */
const idOf = (uuid: string | undefined): string | undefined => (/[^0-]/.test(uuid ?? '') ? uuid : undefined);

export class Admin {
  readonly #client: KubeClient;
  readonly #connections: BrokerConnections;
  #isKRaft = true;

  constructor(client: KubeClient, isDirect: boolean, nodeIdOf: (pod: Pod) => number) {
    this.#client = client;
    this.#connections = new BrokerConnections(client, isDirect, nodeIdOf);
  }

  /** Sets the pods to connect to. With none, every connection closes. */
  use(pods: Pod[], isKRaft = this.#isKRaft): this {
    this.#connections.usePods(pods);
    this.#isKRaft = isKRaft;
    return this;
  }

  /** The brokers, and these topics. Null asks for all topics. */
  async topology(names: string[] | null): Promise<kafka.Topology> {
    const reply = await this.#connections.toAny((c) => api.metadataV12.api.async(c, names, false, false));
    throwIfFailed(reply.topics, UNKNOWN_TOPIC);
    const topics = reply.topics
      .filter(({ errorCode }) => errorCode === 0)
      .map(({ name, partitions }): [string, kafka.Partition[]] => [
        name ?? '',
        partitions
          .map(({ partitionIndex: index, leaderId: leader, replicaNodes: replicas, isrNodes: isr }) => ({
            topic: name ?? '',
            index,
            leader,
            replicas,
            isr,
          }))
          .sort((a, b) => a.index - b.index),
      ]);
    return {
      clusterId: reply.clusterId ?? '',
      controllerId: reply.controllerId,
      racks: new Map(reply.brokers.map(({ nodeId, rack }) => [nodeId, rack ?? ''])),
      topics: new Map(topics.sort(([a], [b]) => (a < b ? -1 : 1))),
      topicIds: new Map(reply.topics.map(({ name, topicId }) => [name ?? '', idOf(topicId)])),
    };
  }

  /** Of these topics, the ones that the operator may not describe. */
  async forbiddenTopics(names: string[]): Promise<string[]> {
    if (names.length === 0) return [];
    const { topics } = await this.#connections.toAny((c) =>
      api.metadataV12.api.async(c, names, false, false),
    );
    return topics.flatMap(
      (topic) => (errorIn(topic)?.code === 'TOPIC_AUTHORIZATION_FAILED' && topic.name) || [],
    );
  }

  async quorum(): Promise<kafka.Quorum> {
    const reply = await this.#connections.toAny((c) => describeQuorumV1.async(c));
    throwIfFailed([reply, ...reply.partitions]);
    const { leaderId: leader = -1, voters = [] } = reply.partitions[0] ?? {};
    const now = voters.find(({ id }) => id === leader)?.caughtUpAt ?? Infinity;
    return {
      leader,
      voters: voters.map(({ id, caughtUpAt }) => ({
        id,
        lagMs: caughtUpAt < 0 ? Infinity : now - caughtUpAt,
      })),
    };
  }

  /** Reads the settings of topics, or of one broker. A topic that does not exist gives undefined. */
  async settings(
    scopes: kafka.ConfigScope[],
    keys?: string[],
  ): Promise<(Map<string, kafka.Setting> | undefined)[]> {
    if (scopes.length === 0) return [];
    const resources = scopes.map((scope) => ({ ...resourceOf(scope), configurationKeys: keys }));
    const { results } = await this.#toOwner(scopes, (c) =>
      api.describeConfigsV4.api.async(c, resources, false, false),
    );
    throwIfFailed(results, UNKNOWN_TOPIC);
    const found = new Map(results.map((result) => [result.resourceName, result]));
    return scopes.map((scope) => {
      const result = found.get(resourceOf(scope).resourceName);
      if (result?.errorCode !== 0) return undefined;
      return new Map(
        result.configs.map(({ name, value, configSource }) => [
          name,
          { value: value ?? null, isOwn: configSource === sourceOf(scope) },
        ]),
      );
    });
  }

  /** Changes the settings of topics, or of one broker. A topic that has gone is no error. */
  async configure(edits: [kafka.ConfigScope, kafka.ConfigChanges][]): Promise<void> {
    if (edits.length === 0) return;
    const resources = edits.map(([scope, changes]) => ({
      ...resourceOf(scope),
      configs: Object.entries(changes).map(([name, value]) =>
        value === null ? { name, configOperation: 1 as const } : { name, configOperation: 0 as const, value },
      ),
    }));
    this.#client.assertMayWrite();
    const scopes = edits.map(([scope]) => scope);
    const { responses } = await this.#toOwner(scopes, (c) =>
      api.incrementalAlterConfigsV1.api.async(c, resources, false),
    );
    throwIfFailed(responses, UNKNOWN_TOPIC);
  }

  async createTopics(wanted: kafka.NewTopic[]): Promise<kafka.Creation[]> {
    const topics = wanted.map(({ name, partitions, replicationFactor, config }) => ({
      name,
      numPartitions: partitions,
      replicationFactor,
      assignments: [],
      configs: Object.entries(config).map(([key, value]) => ({ name: key, value })),
    }));
    const reply = await this.#change((c) => api.createTopicsV7.api.async(c, topics, WORK_MS, false));
    const results = new Map(reply.topics.map((topic) => [topic.name, topic]));
    return wanted.map(({ name }) => {
      const result = results.get(name);
      return { id: idOf(result?.topicId), error: errorIn(result ?? { errorCode: -1 }) };
    });
  }

  /** Asks by a creation that is only validated, since brokers answer other questions from their own copy. */
  async controllerHasTopic(name: string): Promise<boolean> {
    const topic = { name, numPartitions: 1, replicationFactor: 1, assignments: [], configs: [] };
    const { topics } = await this.#toController((c) =>
      api.createTopicsV7.api.async(c, [topic], WORK_MS, true),
    );
    const error = errorIn(topics[0] ?? { errorCode: -1 });
    if (error?.code === 'TOPIC_ALREADY_EXISTS') return true;
    // Kafka checks for the name before it checks the rest.
    if (!error || isRejection(error)) return false;
    throw error;
  }

  async growTopic(name: string, count: number): Promise<void> {
    const reply = await this.#change((c) =>
      api.createPartitionsV3.api.async(c, [{ name, count }], WORK_MS, false),
    );
    throwIfFailed(reply.results);
  }

  async deleteTopic(name: string): Promise<void> {
    const reply = await this.#change((c) => api.deleteTopicsV6.api.async(c, [{ name }], WORK_MS));
    throwIfFailed(reply.responses, UNKNOWN_TOPIC);
  }

  async reassignments(): Promise<kafka.OngoingReassignment[]> {
    // The protocol takes null for all topics, which the library's types leave out.
    const reply = await this.#toController((c) =>
      api.listPartitionReassignmentsV0.api.async(c, WORK_MS, null as never),
    );
    throwIfFailed([reply]);
    return reply.topics.flatMap(({ name: topic, partitions }) =>
      partitions.map(({ partitionIndex: index, replicas, addingReplicas: adding }) => ({
        topic,
        index,
        replicas,
        adding,
      })),
    );
  }

  /** Starts reassignments. An empty list of replicas cancels the one that is under way. */
  async reassign(moves: kafka.Replicas[]): Promise<void> {
    const topics = byTopic(moves).map(([name, partitions]) => ({
      name,
      partitions: partitions.map(({ index, replicas }) => ({
        partitionIndex: index,
        replicas: replicas.length > 0 ? replicas : (null as never),
      })),
    }));
    const reply = await this.#change((c) =>
      api.alterPartitionReassignmentsV0.api.async(c, WORK_MS, false, topics),
    );
    throwIfFailed(
      [reply, ...reply.responses.flatMap(({ partitions }) => partitions)],
      UNKNOWN_TOPIC,
      'NO_REASSIGNMENT_IN_PROGRESS',
    );
  }

  async logDirs(broker: number): Promise<kafka.LogDir[]> {
    const reply = await this.#connections.to(broker, (c) =>
      api.describeLogDirsV4.api.async(c, null as never),
    );
    throwIfFailed([reply]);
    return reply.results.map(({ logDir, errorCode, usableBytes, topics }) => ({
      path: logDir,
      isOffline: errorCode !== 0,
      usableBytes: Number(usableBytes),
      replicas: topics.flatMap(({ name: topic, partitions }) =>
        partitions.map(({ partitionIndex: index, partitionSize, isFutureKey }) => ({
          topic,
          index,
          bytes: Number(partitionSize),
          isFuture: isFutureKey,
        })),
      ),
    }));
  }

  async moveToDirs(broker: number, moves: { topic: string; index: number; path: string }[]): Promise<void> {
    const dirs = [...new Set(moves.map(({ path }) => path))].map((path) => ({
      path,
      topics: byTopic(moves.filter((move) => move.path === path)).map(([name, each]) => ({
        name,
        partitions: each.map(({ index }) => index),
      })),
    }));
    this.#client.assertMayWrite();
    const { results } = await this.#connections.to(broker, (c) =>
      api.alterReplicaLogDirsV2.api.async(c, dirs),
    );
    throwIfFailed(
      results.flatMap(({ partitions }) => partitions),
      'REPLICA_NOT_AVAILABLE',
      UNKNOWN_TOPIC,
    );
  }

  async unregister(broker: number): Promise<void> {
    throwIfFailed(
      [await this.#change((c) => api.unregisterBrokerV0.api.async(c, broker))],
      'BROKER_ID_NOT_REGISTERED',
    );
  }

  async metadataLevels(broker: number): Promise<{ supported: number; finalized: number }> {
    const reply = await this.#connections.to(broker, (c) => describeFeaturesV3.async(c));
    throwIfFailed([reply]);
    return {
      supported: reply.supported.get(METADATA_VERSION) ?? 0,
      finalized: reply.finalized.get(METADATA_VERSION) ?? 0,
    };
  }

  async raiseMetadataLevel(level: number): Promise<void> {
    const update = { feature: METADATA_VERSION, maxVersionLevel: level, upgradeType: 1 };
    const reply = await this.#change((c) => api.updateFeaturesV1.api.async(c, WORK_MS, [update], false));
    throwIfFailed([reply, ...reply.results]);
  }

  /** Of these ACLs, which are all of one principal, the ones that Kafka lacks. */
  async missingAcls(principal: string, acls: kafka.Acl[]): Promise<kafka.Acl[]> {
    const live = await this.#aclsOf(principal);
    return acls.filter((acl) => !live.has(keyOfOwn(acl)));
  }

  /** Whether the principal is allowed anything besides these. */
  async hasOtherAcls(principal: string, acls: kafka.Acl[]): Promise<boolean> {
    const known = new Set(acls.map(keyOfOwn));
    return [...(await this.#aclsOf(principal))].some((key) => !known.has(key));
  }

  async grant(acls: kafka.Acl[]): Promise<void> {
    if (acls.length > 0)
      throwIfFailed((await this.#change((c) => api.createAclsV3.api.async(c, acls.map(bindingOf)))).results);
  }

  async revoke(acls: kafka.Acl[]): Promise<void> {
    if (acls.length === 0) return;
    const { filterResults } = await this.#change((c) => api.deleteAclsV3.api.async(c, acls.map(bindingOf)));
    throwIfFailed([...filterResults, ...filterResults.flatMap(({ matchingAcls }) => matchingAcls)]);
  }

  async #aclsOf(principal: string): Promise<Set<string>> {
    const filter = {
      resourceType: ANY,
      resourceName: null,
      resourcePatternType: ANY,
      principal,
      host: null,
      operation: ANY,
      permissionType: ALLOW,
    } as const;
    const reply = await this.#connections.toAny((c) => api.describeAclsV3.api.async(c, filter));
    throwIfFailed([reply]);
    return new Set(reply.resources.flatMap((target) => target.acls.map((acl) => aclKeyOf(target, acl))));
  }

  #toOwner<T>([scope]: kafka.ConfigScope[], request: BrokerRequest<T>): Promise<T> {
    const broker = scope && 'broker' in scope ? scope.broker : undefined;
    return broker === undefined ? this.#connections.toAny(request) : this.#connections.to(broker, request);
  }

  /** Under KRaft any broker forwards to the controller. */
  async #toController<T>(request: BrokerRequest<T>): Promise<T> {
    if (this.#isKRaft) return this.#connections.toAny(request);
    return this.#connections.to((await this.topology([])).controllerId, request);
  }

  #change<T>(request: BrokerRequest<T>): Promise<T> {
    this.#client.assertMayWrite();
    return this.#toController(request);
  }
}
