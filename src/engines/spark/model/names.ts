// The Apache operator's and Spark's own names, which users' selectors and dashboards rely on.
import type { Labels } from '../../../schema/object.ts';

export const GROUP = 'spark.apache.org';

export const APPLICATION_LABEL = 'spark.operator/spark-app-name';
export const CLUSTER_LABEL = 'spark.operator/spark-cluster-name';
export const ROLE_LABEL = 'spark-role';
export const VERSION_LABEL = 'spark-version';
export const APP_ID_LABEL = 'spark-app-selector';
export const APP_NAME_LABEL = 'spark-app-name';
export const OPERATOR_LABELS: Labels = { 'spark.operator/name': 'spark-kubernetes-operator' };

/** The Apache operator's health probe: a resource that must start nothing. */
export const SENTINEL_LABEL = 'spark.operator/sentinel';

/** A digest of the part of the spec that an object was made from. */
export const SPEC_ANNOTATION = 'spillway.dev/spec';
/** On a pod that reads its properties from a Secret: that Secret's name. */
export const CONF_SECRET_ANNOTATION = 'spillway.dev/conf-secret';
export const ATTEMPT_ANNOTATION = 'spillway.dev/attempt';
/** Keeps a driver from starting until status names it. */
export const RECORD_GATE = 'spillway.dev/recorded';
/** The entrypoint of Spark's images reads it, so it marks Spark's container among a driver's. */
export const BIND_ADDRESS = 'SPARK_DRIVER_BIND_ADDRESS';

export function isServiceName(name: string): boolean {
  return /^[a-z]([-a-z\d]{0,61}[a-z\d])?$/.test(name);
}
