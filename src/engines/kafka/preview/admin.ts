// Kafka's admin API in a simulation. Reads start from the real Kafka, if it answers. No write is passed on:
// each is recorded as a step, succeeds at once, and shows in later reads.
import { counted, type Simulation } from '../../../contracts/preview.ts';
import { messageOf } from '../../../kube/errors.ts';
import { isPodReady } from '../../../kube/pods.ts';
import type { KubeObject } from '../../../schema/object.ts';
import type { Admin } from '../admin/admin.ts';
import type { NodeLabelReader } from '../model/names.ts';
import type { KafkaConfig } from '../model/properties.ts';
import { logDirOf } from '../render/config.ts';
import { subtract } from '../user/acls.ts';
import { dataMountsOf } from './steps.ts';
import type * as kafka from '../admin/types.ts';

/** An old spec may be invalid, and must not fill the memory with two billion partitions or replicas. */
const bounded = (count: number): number => Math.min(Math.max(1, count), 100_000);
const IS_THROTTLE = /\.replication\.throttled\./;

const scopeKeyOf = (scope: kafka.ConfigScope): string =>
  'topic' in scope ? `topic ${scope.topic}` : `broker ${scope.broker}`;

/** Where the brokers' default decides, no partition is wholly in sync, so that the factor reads as unknown. */
function newPartitions(topic: string, count: number, factor: number): kafka.Partition[] {
  const replicas = Array.from({ length: bounded(factor) }, (_, id) => id);
  const isr = factor > 0 ? replicas : [];
  return Array.from({ length: bounded(count) }, (_, index) => ({ topic, index, leader: 0, replicas, isr }));
}

export class SimulatedAdmin implements Omit<Admin, 'use'> {
  /** The real Kafka, if a broker was ready when the simulation began. */
  real: Admin | undefined;
  /** Why the real Kafka gave no answer about the whole cluster. */
  lastError: string | undefined;
  /** The names of the brokers' dynamic settings that have been changed. */
  readonly changedKeys = new Set<string>();
  readonly #labels: NodeLabelReader;
  readonly #simulation: Simulation<unknown>;
  readonly #answers = new Map<string, Promise<unknown>>();
  readonly #topics = new Map<string, kafka.Partition[]>();
  readonly #settings = new Map<string, kafka.ConfigChanges>();
  readonly #assumed = new Map<string, KafkaConfig>();
  #granted: kafka.Acl[] = [];
  #hasCaughtUp = false;
  /** Which replicas go where is not shown, so the first move stands for all, and leaves none to move. */
  #hasMoved = false;
  #hasNews = true;

  constructor(labels: NodeLabelReader, simulation: Simulation<unknown>) {
    this.#labels = labels;
    this.#simulation = simulation;
  }

  /** What the old spec set. It stands in for a value that Kafka hides, or cannot be asked for. */
  assume(scope: kafka.ConfigScope, properties: KafkaConfig): void {
    this.#assumed.set(scopeKeyOf(scope), properties);
  }

  /** Brings every replica in sync. Returns whether a pass would now get other answers than the last did. */
  catchUp(): boolean {
    const hadNews = this.#hasNews;
    [this.#hasCaughtUp, this.#hasNews] = [true, false];
    return hadNews;
  }

  async topology(names: string[] | null): Promise<kafka.Topology> {
    const real = await this.#ask(['topology', names], (admin) => admin.topology(names)).catch(
      (error: unknown) => {
        if (names) throw error;
        return this.#giveUp(error);
      },
    );
    const topics = new Map([...(this.#hasMoved ? [] : (real?.topics ?? [])), ...this.#topics]);
    for (const [name, partitions] of this.#hasCaughtUp ? topics : [])
      topics.set(
        name,
        partitions.map((each) => ({ ...each, isr: each.replicas })),
      );
    const racks = this.#brokerPods()
      .filter(isPodReady)
      .map(this.#labels.nodeIdOf)
      .map((id) => [id, real?.racks.get(id) ?? ''] as const);
    return {
      clusterId: real?.clusterId ?? '',
      controllerId: real?.controllerId ?? -1,
      racks: real && !this.#hasCaughtUp ? real.racks : new Map(racks),
      topics: names ? new Map([...topics].filter(([name]) => names.includes(name))) : topics,
      topicIds: real?.topicIds ?? new Map(),
    };
  }

  async quorum(): Promise<kafka.Quorum> {
    const asking = this.#ask(['quorum'], (admin) => admin.quorum());
    const { leader = -1, voters = [] } = (await asking.catch((error: unknown) => this.#giveUp(error))) ?? {};
    return { leader, voters: voters.map(({ id, lagMs }) => ({ id, lagMs: this.#hasCaughtUp ? 0 : lagMs })) };
  }

  async settings(scopes: kafka.ConfigScope[], keys?: string[]): Promise<Map<string, kafka.Setting>[]> {
    const asking = this.#ask(['settings', scopes, keys], (admin) => admin.settings(scopes, keys));
    const real = await asking.catch((error: unknown) => {
      // The broker may be one that the simulation has started.
      if (scopes.some((scope) => 'topic' in scope) && !keys) throw error;
      return undefined;
    });
    return scopes.map((scope, i) => {
      const found = new Map(real?.[i]);
      const assumed = Object.entries(this.#assumed.get(scopeKeyOf(scope)) ?? {}).filter(
        ([key]) => !real || found.get(key)?.value === null,
      );
      for (const [key, value] of [...assumed, ...Object.entries(this.#settings.get(scopeKeyOf(scope)) ?? {})])
        found.set(key, { value, isOwn: value !== null });
      return found;
    });
  }

  async configure(edits: [kafka.ConfigScope, kafka.ConfigChanges][]): Promise<void> {
    for (const [scope, changes] of edits) {
      const [known] = 'topic' in scope ? [] : await this.settings([scope]);
      const made = Object.entries(changes).filter(
        ([key, value]) => !IS_THROTTLE.test(key) && (value !== null || (known?.get(key)?.isOwn ?? !known)),
      );
      this.#settings.set(scopeKeyOf(scope), { ...this.#settings.get(scopeKeyOf(scope)), ...changes });
      const words = made.map(([key, value]) => `${value === null ? 'reset' : 'set'} ${key}`);
      if (known) for (const [key] of made) this.changedKeys.add(key);
      else if (made.length > 0)
        this.#record(`change ${counted(made.length, 'setting')}`, `In the topic, ${words.join(', ')}`);
    }
  }

  async createTopics(topics: kafka.NewTopic[]): Promise<kafka.Creation[]> {
    for (const { name, partitions, replicationFactor, config } of topics) {
      this.#topics.set(name, newPartitions(name, partitions, replicationFactor));
      this.#settings.set(scopeKeyOf({ topic: name }), config);
      this.#record('create the topic', `Create topic ${name}`);
    }
    return topics.map(() => ({}));
  }

  async growTopic(name: string, count: number): Promise<void> {
    const old = (await this.topology([name])).topics.get(name) ?? [];
    this.#topics.set(name, [...old, ...newPartitions(name, count, -1).slice(old.length)]);
    this.#record(
      `grow to ${count} partitions`,
      `Grow the topic to ${count} partitions, for good; keys then map to other partitions`,
    );
  }

  async controllerHasTopic(name: string): Promise<boolean> {
    return (await this.#ask(['has', name], (admin) => admin.controllerHasTopic(name))) ?? false;
  }

  async missingAcls(principal: string, acls: kafka.Acl[]): Promise<kafka.Acl[]> {
    const real = await this.#ask(['missing', acls], (admin) => admin.missingAcls(principal, acls));
    return subtract(real ?? acls, this.#granted);
  }

  async hasOtherAcls(principal: string, acls: kafka.Acl[]): Promise<boolean> {
    return (await this.#ask(['other', principal], (admin) => admin.hasOtherAcls(principal, acls))) ?? false;
  }

  async grant(acls: kafka.Acl[]): Promise<void> {
    this.#granted = [...this.#granted, ...acls];
    this.#recordAcls('Grant', acls);
  }

  async revoke(acls: kafka.Acl[]): Promise<void> {
    this.#recordAcls('Revoke', acls);
  }

  /** Once Kafka has caught up every disk is empty, so that one which leaves the spec may go. */
  async logDirs(broker: number): Promise<kafka.LogDir[]> {
    const real = !this.#hasCaughtUp && (await this.#ask(['dirs', broker], (admin) => admin.logDirs(broker)));
    if (real) return real;
    const pod = this.#brokerPods().find((each) => this.#labels.nodeIdOf(each) === broker);
    const empty = { isOffline: false, usableBytes: 0, replicas: [] };
    return dataMountsOf(pod).map((mountPath) => ({ path: logDirOf(mountPath), ...empty }));
  }

  async forbiddenTopics(names: string[]): Promise<string[]> {
    return (await this.#ask(['forbidden', names], (admin) => admin.forbiddenTopics(names))) ?? [];
  }

  async reassign(): Promise<void> {
    this.#hasMoved = this.#hasNews = true;
  }

  reassignments = (): Promise<kafka.OngoingReassignment[]> => Promise.resolve([]);
  metadataLevels = (): ReturnType<Admin['metadataLevels']> => Promise.resolve({ supported: 0, finalized: 0 });
  // These writes change nothing that a later pass reads. Only a deletion, which is never planned, removes a topic.
  unregister = (): Promise<void> => Promise.resolve();
  moveToDirs = this.unregister;
  raiseMetadataLevel = this.unregister;
  deleteTopic = this.unregister;

  /** Each question goes to the real Kafka once. */
  #ask<T>(question: unknown[], ask: (admin: Admin) => Promise<T>): Promise<T | undefined> {
    const key = JSON.stringify(question);
    if (this.real && !this.#answers.has(key)) this.#answers.set(key, ask(this.real));
    return Promise.resolve(this.#answers.get(key) as Promise<T> | undefined);
  }

  #brokerPods(): KubeObject[] {
    return this.#simulation
      .children()
      .filter((each) => each.kind === 'Pod' && this.#labels.isBrokerPod(each));
  }

  #giveUp(error: unknown): undefined {
    this.lastError = messageOf(error);
    return (this.real = undefined);
  }

  #record(brief: string, detail: string): void {
    this.#simulation.record({ brief, detail });
  }

  #recordAcls(verb: 'Grant' | 'Revoke', acls: kafka.Acl[]): void {
    const each = acls.map(
      ({ operation, resource, name, pattern }) =>
        `${operation} on ${resource} ${name}${pattern === 'PREFIXED' ? '*' : ''}`,
    );
    if (acls.length > 0)
      this.#record(`${verb.toLowerCase()} ${counted(acls.length, 'ACL')}`, `${verb} ${each.join(', ')}`);
  }
}
