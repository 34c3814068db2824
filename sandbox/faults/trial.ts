// A trial of the fault tests: one scenario, run once, in a namespace of its own.
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject, Metadata, Resource } from '../../src/schema/object.ts';
import { ApiError, hasCode } from '../../src/kube/errors.ts';
import * as builtIn from '../../src/kube/resources.ts';
import { isNewer } from '../../src/kube/store.ts';
import { KINDS } from '../../src/operator/kinds.ts';
import type { FaultRule, ProxiedRequest } from '../fault-proxy.ts';
import { differences, holds, isAtRest, takeSnapshot, type Snapshot } from './snapshot.ts';
import { newTrialId } from './site.ts';
import { ROUND_LABEL, type Testbed } from './testbed.ts';

export interface Step {
  title: string;
  act(trial: Trial): Promise<unknown>;
  isDeletion?: boolean;
  /**
   * What the step waits for, by a snapshot's key: a condition's type or reason, whether the object exists, or a
   * pattern for its JSON. If absent, the next step follows at once.
   */
  until?: Record<string, string | boolean | RegExp>;
}

export interface Scenario {
  name: string;
  steps: Step[];
  /** Reads what Kafka holds for the trial. */
  observe?(trial: Trial): Promise<Snapshot>;
}

export interface TrialSpec {
  scenario: Scenario;
  /** What sets this trial apart, for its failure's message. */
  variation?: string;
  /** The write at which the fault strikes. A run may make a few less than the undisturbed one. */
  atWrite?: number;
  /** Called once, with everything settled and nothing deleted yet. */
  beforeDeletion?: (trial: Trial) => Promise<void>;
  /** An undisturbed run's snapshot after each step. */
  expected?: (Snapshot | undefined)[];
  /** Leaves out what may rightly differ from `expected`. */
  normalize?: (snapshot: Snapshot, trial: Trial) => Snapshot;
  /** Chooses the fault for each of the trial's requests, other than Events. A write is in `trial.writes` already. */
  rule?: (request: ProxiedRequest, trial: Trial) => ReturnType<FaultRule>;
  /** Returns true if it has injected something, so that the step must settle again. */
  afterStep?: (trial: Trial) => boolean;
  /** An existing namespace, to use in place of the trial's own. */
  namespace?: string;
  /** How long a snapshot may stay wrong, with nothing moving, once the step's conditions hold. */
  patienceMs?: number;
}

/** The round that a trial is part of. */
interface Host {
  name: string;
  /** How often the round's operator has answered a probe. */
  probesAnswered: number;
}

const RESOURCES: Resource[] = [...KINDS.map(({ resource }) => resource), ...Object.values(builtIn)];
const LOOK_MS = 500;
/** More than two of the operator's polls. */
const QUIET_MS = 2500;
/** On a busy machine, silence may only mean that the operator has had no CPU time. */
const QUIET_PROBES = 5;
const STANDSTILL_MS = 120_000;
/** Several times what any step needs. */
const MOST_WRITES = 200;

function resourceOf(kind: string): Resource {
  const resource = RESOURCES.find((each) => each.kind === kind);
  if (!resource) throw new Error(`${kind} is not a known kind`);
  return resource;
}

/** A user tries again while the API server restarts. The lost try may have been carried out. */
async function retrying(write: () => Promise<unknown>): Promise<void> {
  for (let tries = 0; ; tries++) {
    try {
      await write();
      return;
    } catch (error) {
      if (tries > 0 && hasCode(error, 409)) return;
      // For a moment, a server that is starting knows neither roles nor custom kinds.
      const isPassing = !(error instanceof ApiError) || error.code >= 500 || hasCode(error, 403, 404, 429);
      if (!isPassing || tries === 240) throw error;
      await sleep(500);
    }
  }
}

export const describeRequest = ({ method, path, status }: ProxiedRequest): string =>
  `${method} ${path.replace(/\?fieldManager=\w+/, '').replace(/.*namespaces\/[^/]+\//, '')} ${status ?? '-'}`;

export class Trial {
  readonly id = newTrialId();
  readonly testbed: Testbed;
  readonly trialSpec: TrialSpec;
  /** The operator's writes for this trial, without Events. */
  readonly writes: ProxiedRequest[] = [];
  readonly snapshots: (Snapshot | undefined)[] = [];
  /** True while a fault holds the operator's write. No timeout runs meanwhile. */
  isHeld = false;
  isOver = false;
  readonly #round: Host;
  #edited: Metadata | undefined;
  #lastSnapshot: { version: string; snapshot: Snapshot } | undefined;

  constructor(testbed: Testbed, trialSpec: TrialSpec, round: Host) {
    this.testbed = testbed;
    this.trialSpec = trialSpec;
    this.#round = round;
  }

  get namespace(): string {
    return this.trialSpec.namespace ?? this.id;
  }

  get hasMetItsFault(): boolean {
    return this.writes.length >= (this.trialSpec.atWrite ?? 0);
  }

  get objects(): KubeObject[] {
    return this.testbed.primary.objectsOf(this.id);
  }

  async create(...manifests: KubeObject[]): Promise<void> {
    for (const manifest of manifests) {
      const labels = { ...manifest.metadata.labels, [ROUND_LABEL]: this.#round.name };
      const metadata = { ...manifest.metadata, namespace: this.namespace, labels };
      await retrying(() =>
        this.testbed.primary.client.create(resourceOf(manifest.kind), { ...manifest, metadata }),
      );
    }
  }

  patch(kind: string, name: string, patch: object, subresource?: string): Promise<void> {
    const target = { namespace: this.namespace, name, subresource };
    return retrying(async () => {
      this.#edited = (await this.testbed.primary.client.patch(resourceOf(kind), target, patch)).metadata;
    });
  }

  remove(kind: string, name: string): Promise<void> {
    return retrying(() =>
      this.testbed.primary.client.delete(resourceOf(kind), { namespace: this.namespace, name }),
    );
  }

  /** Throws if a step does not come to what it should. */
  async run(): Promise<void> {
    const { scenario, variation = 'undisturbed', namespace, afterStep, beforeDeletion } = this.trialSpec;
    const firstDeletion = scenario.steps.find(({ isDeletion }) => isDeletion);
    let title = 'start';
    try {
      const own = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: this.id } };
      if (!namespace) await retrying(() => this.testbed.primary.client.create(builtIn.NAMESPACES, own));
      for (const [index, step] of scenario.steps.entries()) {
        title = step.title;
        if (step === firstDeletion) await beforeDeletion?.(this);
        await step.act(this);
        if (!step.until) continue;
        do this.snapshots[index] = await this.#settle(step, index);
        while (afterStep?.(this));
      }
    } catch (cause) {
      const writes = this.writes.slice(-30).map(describeRequest).join('\n  ');
      const where = `${scenario.name} (${variation}), in ${this.id}, at "${title}"`;
      throw new Error(`${where}: ${(cause as Error).message}\nIts last writes:\n  ${writes}`);
    } finally {
      this.isOver = true;
    }
  }

  /** How often the operator made each object: a second time means that it deleted the first. */
  #creations(): Record<string, number> {
    const counts: Record<string, number> = {};
    for (const { path, status } of this.writes) {
      if (status !== 201 || path.includes('dryRun')) continue;
      const plural = /(\w+)\?/.exec(path)?.[1] ?? path;
      counts[plural] = (counts[plural] ?? 0) + 1;
    }
    return counts;
  }

  /** Returns the same snapshot for as long as nothing has changed, since taking one is costly. */
  async #observe(): Promise<Snapshot> {
    const { primary, members, engines } = this.testbed;
    const sites = Object.entries({ '': primary, ...members }).map(
      ([name, site]) => [name, site.objectsOf(this.id)] as const,
    );
    const facts = {
      journal: engines?.kubelet.journalOf(this.id),
      creations: this.#creations(),
      ...(await this.trialSpec.scenario.observe?.(this).catch((error: Error) => ({ unseen: error.message }))),
    };
    const versions = sites.map(([, objects]) => objects.map(({ metadata }) => metadata.resourceVersion));
    const version = JSON.stringify([versions, facts]);
    if (this.#lastSnapshot?.version !== version)
      this.#lastSnapshot = { version, snapshot: takeSnapshot(this.id, Object.fromEntries(sites), facts) };
    return this.#lastSnapshot.snapshot;
  }

  #unmet({ until = {} }: Step, snapshot: Snapshot): string[] {
    const isMet = (key: string, want: string | boolean | RegExp): boolean => {
      if (want instanceof RegExp) return want.test(JSON.stringify(snapshot[key]));
      return typeof want === 'string' ? holds(snapshot[key], want) : Boolean(snapshot[key]) === want;
    };
    const unmet = Object.entries(until)
      .filter(([key, want]) => !isMet(key, want))
      .map(([key, want]) => `${key} is not ${want}: ${JSON.stringify((snapshot[key] as Snapshot)?.status)}`);
    const { uid, resourceVersion } = this.#edited ?? {};
    const isBehind = this.objects.some(
      ({ metadata }) => metadata.uid === uid && isNewer(resourceVersion, metadata.resourceVersion),
    );
    return isAtRest(this.objects) && !isBehind ? unmet : [...unmet, 'Kubernetes is still at work'];
  }

  /** Waits until the snapshot is right, has stopped changing, and the operator has stopped writing. */
  async #settle(step: Step, index: number): Promise<Snapshot> {
    const { expected, normalize = (snapshot: Snapshot) => snapshot, patienceMs = 30_000 } = this.trialSpec;
    const wanted = expected?.[index];
    const firstWrite = this.writes.length;
    let last = { snapshot: {}, writes: -1, since: 0, probesAnswered: 0 };
    for (; ; await sleep(LOOK_MS)) {
      const snapshot = await this.#observe();
      if (this.isHeld || last.writes !== this.writes.length || last.snapshot !== snapshot)
        last = {
          snapshot,
          writes: this.writes.length,
          since: performance.now(),
          probesAnswered: this.#round.probesAnswered,
        };
      const stillMs = performance.now() - last.since;
      const isEndless = this.writes.length - firstWrite > MOST_WRITES;
      if (stillMs < QUIET_MS && !isEndless) continue;
      const unmet = this.#unmet(step, snapshot);
      if (this.#round.probesAnswered < last.probesAnswered + QUIET_PROBES)
        unmet.push('the operator does not answer');
      const faults = [
        ...unmet,
        ...(wanted ? differences(normalize(wanted, this), normalize(snapshot, this)) : []),
      ];
      const details = faults.slice(0, 12).join('\n  ');
      if (isEndless) throw new Error(`writes do not stop\n  ${details}`);
      if (faults.length === 0) return snapshot;
      if (stillMs > (unmet.length > 0 ? STANDSTILL_MS : patienceMs))
        throw new Error(`it has come to something else\n  ${details}`);
    }
  }
}
