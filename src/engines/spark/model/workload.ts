// What the models of a Spark application and of a standalone Spark cluster have in common.
import type { CommonStatus } from '../../../schema/conditions.ts';
import { formatPath, type FieldPath } from '../../../schema/finding.ts';
import type { NetworkPolicyField } from '../../../schema/network-policy.ts';
import type { KubeObject, Labels } from '../../../schema/object.ts';
import type { SecretSetting } from '../../../schema/secrets/secret-settings.ts';

/** Where the user wrote each part of the model, below the spec, so that a message can name the user's field. */
export interface SparkFieldPaths {
  sparkVersion: FieldPath;
  conf: FieldPath;
  /** The field that sets one property. In some APIs, a property has a dedicated field outside `conf`. */
  property: (key: string) => FieldPath;
  confFromSecrets: FieldPath;
  suspend: FieldPath;
}

export interface SparkNaming {
  /** The labels that tell this workload's pods and children from any other's. */
  selector: Labels;
  /** Further labels that the API puts on every child. */
  labels: Labels;
  /** The name of the NetworkPolicy that closes Spark's unauthenticated ports to other namespaces. */
  portsPolicy: string;
}

export interface SparkModel {
  /** The user's resource. The engine reads only its metadata and conditions, and redacts its secrets. */
  owner: KubeObject & { status?: CommonStatus };
  naming: SparkNaming;
  fields: SparkFieldPaths;
  sparkVersion: string;
  /** Spark's properties, exactly as the user wrote them. */
  rawConf: Record<string, string>;
  /** The same properties with trimmed values, for the operator to read. */
  conf: Record<string, string>;
  /** Properties whose values are in the user's Secrets. */
  confFromSecrets: SecretSetting[];
  networkPolicy?: NetworkPolicyField;
  /** Nothing new may start. What runs already is left running. */
  isSuspended: boolean;
}

/** A field's name from the top of the manifest, for a message. */
export const fullName = (path: FieldPath): string => formatPath(['spec', ...path]);
