// The Apache operator's own names, which users' selectors and dashboards rely on.
import type { Labels } from '../../schema/object.ts';

export const GROUP = 'spark.apache.org';

export const APPLICATION_LABEL = 'spark.operator/spark-app-name';
export const CLUSTER_LABEL = 'spark.operator/spark-cluster-name';
export const OPERATOR_LABELS: Labels = { 'spark.operator/name': 'spark-kubernetes-operator' };

/** Marks the Apache operator's health probe: a resource that must start nothing. */
export const SENTINEL_LABEL = 'spark.operator/sentinel';
