// The contract between an engine and `spillway plan`. The command runs a kind's real reconciler against a
// cluster in memory. The engine supplies the world around that reconciler, and the words for what it did.
import type { Readiness } from '../schema/conditions.ts';
import type { KubeObject } from '../schema/object.ts';
import type { ResourceDefinition } from '../schema/resource-definition.ts';
import type { Environment, Reconciler } from '../runtime/controller/reconciler.ts';

export interface Step {
  /** For the one-line summary, such as "roll 3 brokers". A step without one is left out of that. */
  brief?: string;
  detail: string;
  /** Whether the step stops or replaces something that runs. */
  isDisruptive?: boolean;
}

export interface Preview {
  steps: Step[];
  /** Stalled if the operator would refuse to go on after the steps, and Reconciling if it would wait. */
  blockedBy?: Readiness;
  notes?: string[];
}

export interface Change<T> {
  /** Absent if the object is new. */
  before?: T;
  /** As the API server would store it, with the present status. */
  after: T;
}

/** What a world may do with the cluster in memory. */
export interface Simulation<T> {
  /** The client writes to memory only. The route leads to real Services, and refuses all but a GET. */
  environment: Environment;
  /** Nothing can be read: the simulation starts from the old spec and its status. */
  isOffline: boolean;
  /** The resource before the edit, with its defaults. Absent if it is new. */
  before: T | undefined;
  /** The resource as the last pass left it, with its defaults. */
  resource(): T;
  children(): KubeObject[];
  /** Every object that a pass has read or written. */
  objects(): KubeObject[];
  put(object: KubeObject): void;
  remove(object: KubeObject): void;
  /**
   * Does Kubernetes' part for the children: workloads get ready pods, Services get addresses, and Jobs succeed
   * with this termination message. Returns whether there was anything to do.
   */
  runControllers(terminationMessage?: string): boolean;
  /** Notes a write that the reconciler sent to the engine. */
  record(step: Step): void;
  now(): number;
}

export interface SimulatedPass<T> {
  /** As the pass left it. */
  resource: T;
  readiness: Readiness;
  /** Whether the clock had to move before anything changed again. */
  hasWaited?: boolean;
}

/** What the reconciler did, from the edit until it had nothing left to do. */
export interface Trace<T> {
  /** The resource with the edit, before the first pass. */
  start: T;
  passes: SimulatedPass<T>[];
  last: SimulatedPass<T>;
  children: Required<Change<KubeObject[]>>;
  recorded: Step[];
  /** Whether the reconciler deleted the resource itself. */
  isDeleted: boolean;
}

/** One resource's surroundings, which answer as they do when all goes well. */
export interface World<T extends KubeObject> {
  reconciler: Reconciler<T>;
  /** Answers the reconciler's HTTP calls. With none, no Service answers. */
  route?: Environment['route'];
  /** Offline only: puts in place what the status says is running. */
  seed?(): void;
  /** Offline only: the data of a Secret that cannot be read, besides the keys that the spec names. */
  secretData?(): Promise<Record<string, string>>;
  /** Lets happen what the reconciler waits for, after a pass that changed nothing. With `wait`, time passes. */
  advance?(readiness: Readiness): 'changed' | 'wait' | undefined;
  /** The kinds of children whose updates follow the workload's health, and so are no edit's doing. */
  volatileKinds?: string[];
  /** `isUnanswered`: the engine was not there to be asked, so an offline simulation says more. */
  describe(trace: Trace<T>): Preview & { isUnanswered?: boolean };
}

export interface Previewer<T extends KubeObject = KubeObject> {
  definition: ResourceDefinition<T>;
  createWorld(simulation: Simulation<T>): World<T>;
  /** Closes the connections that its worlds share. */
  close?(): void;
}

/** The real cluster, through a client that refuses every write. */
export type PreviewContext = Pick<Environment, 'client' | 'isDirect'>;

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export function summarize({ steps, blockedBy }: Preview): string {
  if (blockedBy?.type === 'Stalled') return `refused: ${blockedBy.message}`;
  const briefs = steps.flatMap(({ brief }) => brief ?? []).join(', then ');
  if (blockedBy) return `${briefs && `${briefs}, then `}wait: ${blockedBy.message}`;
  if (steps.some(({ isDisruptive }) => isDisruptive)) return briefs;
  return briefs ? `${briefs}; no restart` : 'no restart';
}
