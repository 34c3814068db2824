// All that the fleet knows about a kind. Every hook is optional and pure: a kind with none is copied
// whole, and is healthy once it has been applied.
import type { IPodSpec } from 'kubernetes-models/v1';
import type { Finding } from '../schema/finding.ts';
import type { KubeObject } from '../schema/object.ts';

/** Marks a template whose copies share no state, so that it may run in several members at once. */
export const INDEPENDENT_COPIES_ANNOTATION = 'spillway.dev/independent-copies';

/**
 * On a template, `true` lets its workload leave any member without its data, and a list of members only those.
 * `false` says that the workload holds data, though its kind and spec do not show that.
 */
export const MAY_START_EMPTY_ANNOTATION = 'spillway.dev/may-start-empty';

/** Marks every copy that a hub makes in a member. */
export const MANAGED_LABEL = 'karmada.io/managed';

export const isFleetCopy = ({ metadata }: KubeObject): boolean => metadata.labels?.[MANAGED_LABEL] === 'true';

/** An object in the namespace of the one that refers to it. */
export interface ObjectReference {
  apiVersion: string;
  kind: string;
  name: string;
}

export type PodResources = Pick<Partial<IPodSpec>, 'containers' | 'initContainers' | 'overhead'>;

/** A number of identical pods. */
export interface PodSet {
  name: string;
  replicas: number;
  pod: PodResources;
}

export type CopyHealth = 'Healthy' | 'Unhealthy' | 'Unknown';

/** What one member reports of its copy. */
export interface CopyReport<Status> {
  cluster: string;
  status: Status | undefined;
  /** Whether that status describes the template as it is now. */
  isCurrent: boolean;
}

export interface Interpreted extends KubeObject {
  status?: object;
}

export interface Interpreter<T extends Interpreted = Interpreted> {
  /** Empty for the core group. */
  group: string;
  kind: string;

  /** The pods that the workload asks for. */
  podSets?(template: T): PodSet[];
  /** With this hook, the kind has one pod set, which may be divided between members. Edits `copy`. */
  setReplicas?(copy: T, replicas: number): void;
  /** Whether two copies at once would corrupt the workload's state or double its output. */
  isSingle?(template: T): boolean;
  /**
   * Whether every copy holds data that its template cannot bring back. Such a workload is moved only on request,
   * and even then the old copy stays, with its dependencies. Other kinds hold data if they have claims.
   */
  holdsData?: boolean;
  /**
   * Whether a copy stands for storage outside the member. The copy may be moved, but deleting it may destroy the
   * storage.
   */
  isStorage?: boolean;
  /** For a kind with `colocateWith`: whether a copy's status says that the copy has data in the member. */
  reportsData?(status: T['status']): boolean;
  /** For a kind with `colocateWith`: whether a copy's status says that it has never found a parent that it may use. */
  reportsNoColocation?(status: T['status']): boolean;
  /** Whether the copy's data is to be deleted even when the garbage collector, and not a user, deletes its template. */
  goesWithOwner?(copy: T): boolean;
  /** Whether the kind's data belongs to the workloads that use it, so that it may go wherever one of those may. */
  followsUsers?: boolean;
  /** Whether the workload's pods are reached through this Service. */
  isServedBy?(template: T, service: Interpreted): boolean;
  /** For a kind that `isSingle`, and whose copies follow their tenure annotation and answer in `status.tenure`. */
  handover?: {
    /** Why the job must not be started elsewhere while this copy is out of reach. */
    checkFencing(copy: T): Finding[];
    /**
     * Edits a copy whose policy has failover, where that makes `checkFencing` pass, which judges the copy as if edited.
     * Returns what it has set aside, in words.
     */
    adaptToFailover?(copy: T): string[];
    /** Edits a standby, so that even an operator that ignores the tenure annotation does not start it. */
    holdBack(copy: T): void;
  };
  dependencies?(template: T): ObjectReference[];
  /**
   * The template's parent, such as a topic's Kafka. The template is placed beside it where its policy allows,
   * but does not bring it along.
   */
  colocateWith?(template: T): { kind: string; name: string; namespace: string | undefined };
  /** What the template asks for that a hub cannot pass on. */
  review?(template: T): Finding[];

  /** Removes from `copy` what belongs to the hub alone. */
  prune?(copy: T): void;
  /** Carries over to `copy` what the member has decided for itself. */
  retain?(copy: T, live: T): void;
  /** Hides what a member quoted of the object, where no pattern could tell that it is secret. */
  redact?(copy: T, text: string): string;

  health?(live: T): CopyHealth;
  /** Whether the workload has run to its end, so that making it again would repeat its work. */
  isFinished?(live: T): boolean;
  /** Whether a new spec starts a finished object again. */
  runsAgainOnEdit?: boolean;

  /** Combines the copies' statuses into the template's. */
  aggregate?(template: T, copies: CopyReport<T['status']>[]): T['status'];
  /** Whether the hub may add a condition of its own to what `aggregate` gives. */
  takesConditions?: boolean;
  /**
   * In place of `aggregate`, for kinds with Spillway's common status: the template shows the status of its worst
   * copy.
   */
  mirrorsStatus?: boolean;
}
