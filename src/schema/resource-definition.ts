import type { Condition } from './conditions.ts';
import type { Finding } from './finding.ts';
import type { KubeObject, Resource } from './object.ts';
import type { PrivatePorts } from './private-ports.ts';
import type { Protection } from './protection.ts';
import type { Reason } from './reasons.ts';
import type { Schema } from './builders.ts';

export interface PrinterColumn {
  name: string;
  type: 'string' | 'integer' | 'date';
  jsonPath: string;
  priority?: number;
}

/** A custom kind, and everything that can be said about one of its objects with no cluster at hand. */
export interface ResourceDefinition<T extends KubeObject = KubeObject> {
  resource: Resource;
  /** Versions that are served besides the stored one, with the same schema. */
  olderVersions?: string[];
  shortNames: string[];
  categories?: string[];
  /** Other projects use the name too, so a namesake in another group is no typo. */
  hasCommonName?: boolean;
  /** The root object, with `spec` and `status`; `apiVersion`, `kind` and `metadata` are implied. */
  schema: Schema;
  /**
   * Fields, by name, whose members the CRD leaves out to stay small enough for `kubectl apply`. The API server
   * then keeps whatever they hold, so `check` must look for typos.
   */
  abridged?: string[];
  columns: PrinterColumn[];
  scale?: { specReplicasPath: string; statusReplicasPath: string; labelSelectorPath: string };
  /**
   * Support marks, and the rules that a schema cannot state. The object has its defaults. The operator keeps the
   * result until the spec, a label or an annotation changes, so it must not depend on status.
   */
  check(object: T): Finding[];
  /** Whether nothing is to be run for the object. It then gets no children, and no status. */
  isInert?(this: void, object: T): boolean;
  /** The objects of a first launch. The object has passed `check`. */
  render(object: T): KubeObject[];
  /** Conditions that follow from the rest of a status. The runtime sets them after every pass, even a failed one. */
  conditionsOf?(status: object): (Pick<Condition, 'type' | 'status' | 'message'> & { reason: Reason })[];
  /** The ports that the runtime closes with a NetworkPolicy. */
  privatePorts?(this: void, object: T): PrivatePorts | undefined;
  /** The finalizers of the operator that first defined the kind. With that operator gone they would block deletion. */
  foreignFinalizers?: {
    pattern: RegExp;
    /** Remove them even from an object whose deletion began before Spillway had a finalizer on it. */
    removeWhileDeleting?: boolean;
  };
  /** The rendered NetworkPolicy for `privatePorts`. `withPrivatePorts` adds this hook. */
  networkPolicyOf?(object: T): KubeObject | undefined;
  /**
   * What the job's state would survive, if the object runs one. `others` are applied with it, and all have
   * passed `check`.
   */
  protectionOf?(object: T, context: { others: KubeObject[]; hasFailover: boolean }): Protection | undefined;
}

/** Every `apiVersion` under which a kind is served, the stored one first. */
export function apiVersionsOf({
  resource: { apiVersion },
  olderVersions = [],
}: ResourceDefinition): string[] {
  return [apiVersion, ...olderVersions.map((version) => apiVersion.replace(/[^/]*$/, version))];
}
