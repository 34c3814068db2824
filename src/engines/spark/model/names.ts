// Spark's own labels, which users' selectors and dashboards rely on, and Spillway's annotations.

export const ROLE_LABEL = 'spark-role';
export const VERSION_LABEL = 'spark-version';
export const APP_ID_LABEL = 'spark-app-selector';
export const APP_NAME_LABEL = 'spark-app-name';

/** A digest of the part of the spec that an object was made from. */
export const SPEC_ANNOTATION = 'spillway.dev/spec';
/** On a pod that reads its properties from a Secret: that Secret's name. */
export const CONF_SECRET_ANNOTATION = 'spillway.dev/conf-secret';
export const ATTEMPT_ANNOTATION = 'spillway.dev/attempt';
/** The scheduling gate that keeps a driver from starting until status names it. */
export const RECORD_GATE = 'spillway.dev/recorded';
/** A variable that the entrypoint of Spark's images reads, so it marks Spark's container among a driver's. */
export const BIND_ADDRESS = 'SPARK_DRIVER_BIND_ADDRESS';

export function isServiceName(name: string): boolean {
  return /^[a-z]([-a-z\d]{0,61}[a-z\d])?$/.test(name);
}
