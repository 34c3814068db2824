// A Spark application as the engine sees it, whichever API described it, and what an API supplies for that.
import type { IServiceSpec } from 'kubernetes-models/v1';
import type { CommonStatus } from '../../../schema/conditions.ts';
import type { PodTemplate } from '../../../schema/embedded.ts';
import type { FieldPath } from '../../../schema/finding.ts';
import type { Resource } from '../../../schema/object.ts';
import type { ResourceDefinition } from '../../../schema/resource-definition.ts';
import type { ChildMetadata } from './objects.ts';
import type { PhaseNames, SparkApplicationState } from './state.ts';
import type { SparkFieldPaths, SparkModel, SparkNaming } from './workload.ts';

export type ApplicationRole = 'driver' | 'executor';

/** What the driver runs, in the terms of spark-submit's command line. */
export interface MainApplication {
  type: 'java' | 'python' | 'r';
  /** The URI of the jar or the script. */
  resource: string;
  mainClass?: string;
  args: string[];
  jars: string[];
  files: string[];
  /** Python files besides the script. */
  pyFiles: string[];
  proxyUser?: string;
}

export interface SparkRestartPolicy {
  when: 'never' | 'always' | 'onFailure' | 'onInfrastructureFailure';
  maxRestarts: number;
  /** The most restarts after failures in a row. */
  maxFailures: number;
  /** If set, it replaces `maxFailures` for attempts that the API server rejected. */
  maxRejections?: number;
  /** The wait before the next attempt, by how the last one ended. */
  backoffMs: Record<'succeeded' | 'failed' | 'rejected', number>;
  /** A driver that lasts this long resets the counts. */
  resetAfterMs: number;
}

export type StartTimeout = 'driverStart' | 'driverReady' | 'executorStart';

export interface ApplicationFieldPaths extends SparkFieldPaths {
  args: FieldPath;
  /** The field that holds each role's settings, and the pod template within it. */
  roles: Record<ApplicationRole, FieldPath>;
  podTemplates: Record<ApplicationRole, FieldPath>;
  configMaps: FieldPath;
  restartPolicy: FieldPath;
  timeouts: Record<StartTimeout, FieldPath>;
  forceDeletion: FieldPath;
}

/** Digests of the part of the spec that only a new driver can apply. */
export interface SpecDigests {
  /** Leaves secret values out, since a reader of the digest could test guesses against it. */
  public: string;
  /** Covers secret values too, so only the attempt's Secret may hold it. */
  whole: string;
}

/** A time or a count that has no limit is `Infinity`. */
export interface SparkApplicationModel extends SparkModel {
  /** `appId` gives Spark's application id. An attempt's children are named after it, as spark-submit names them. */
  naming: SparkNaming & { appId: (attempt: number) => string };
  fields: ApplicationFieldPaths;
  main: MainApplication;
  /** The fields that `main` has its URIs from, as written. A URI may hold a password. */
  rawUris: (string | undefined)[];
  podTemplates: Partial<Record<ApplicationRole, PodTemplate>>;
  /** Made for each attempt. Another's ConfigMap with the same name and data is used in place of one. */
  configMaps: { metadata: ChildMetadata; data?: Record<string, string> }[];
  /** The Services that open the driver to the outside. With no selector, a Service selects the driver. */
  services: { metadata: ChildMetadata; spec: IServiceSpec }[];
  /** The Ingresses and routes that lead to those Services. */
  routes: {
    resource: Resource;
    metadata: ChildMetadata;
    spec: object;
    tlsSecrets?: (string | undefined)[];
  }[];
  restartPolicy: SparkRestartPolicy;
  timeoutsMs: Record<StartTimeout, number>;
  /** How many ready executors end the start-up, are enough, and are all. With `initial` 0, none are counted. */
  executorThresholds: Record<'initial' | 'min' | 'max', number | bigint>;
  /** When a deleted pod that has not stopped is deleted by force. `caveat` ends the advice to turn this on. */
  forceDeletion: { afterMs: number; caveat?: string };
  /** When and how long the last attempt's children are kept, and how long the resource itself is. */
  retention: { when: 'never' | 'always' | 'onFailure'; keepMs: number; ttlMs: number };
  /** A function, since most passes need no digest. */
  digests: () => SpecDigests;
}

/** The adapter through which an API has the engine run its kind of Spark application. */
export interface SparkApplicationAdapter<T extends SparkModel['owner'] = SparkModel['owner']> {
  definition: ResourceDefinition<T>;
  /** The label that has the application's name, on its pods and its other children. */
  nameLabel: string;
  phaseNames: PhaseNames;
  /** Fills the defaults, so the resource may be as it is stored. */
  toModel(resource: T): SparkApplicationModel;
  readState(resource: T): SparkApplicationState;
  /** The resource's status with this state in it. What the state has no place for is kept. */
  toStatus(resource: T, state: SparkApplicationState): CommonStatus;
}
