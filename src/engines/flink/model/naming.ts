import type { KubeObject, Labels } from '../../../schema/object.ts';

export type Component = 'jobmanager' | 'taskmanager';

export const REVISION_LABEL = 'flinkoperator.k8s.io/revision-name';
export const JOB_ID_LABEL = 'flinkoperator.k8s.io/job-id';
export const LAUNCH_LABEL = 'spillway.dev/launch';
/** On a Job that only prepares a launch: `guard` or `preflight`. */
export const HELPER_JOB_LABEL = 'spillway.dev/errand';
export const CONTROL_ANNOTATION = 'flinkclusters.flinkoperator.k8s.io/user-control';

export const SKIP_PREFLIGHT_ANNOTATION = 'spillway.dev/skip-preflight';

/** For pods whose needs are met in a way that no check can see, such as by an admission webhook. */
export const skipsPreflight = ({ metadata }: KubeObject): boolean =>
  metadata.annotations?.[SKIP_PREFLIGHT_ANNOTATION] === 'true';

export const launchOf = ({ metadata }: KubeObject): string | undefined => metadata.labels?.[LAUNCH_LABEL];

export const configMapName = (cluster: string): string => `${cluster}-configmap`;
/** Of the workload and of its Service. */
export const componentName = (cluster: string, component: Component): string => `${cluster}-${component}`;
export const submitterName = (cluster: string): string => `${cluster}-job-submitter`;
export const launcherName = (cluster: string, hasJob: boolean): string =>
  `${cluster}-native-${hasJob ? 'per-job' : 'session'}-cluster-job`;
export const preflightName = (cluster: string): string => `${cluster}-preflight`;
export const permitName = (cluster: string): string => `${cluster}-launch-permit`;
/** Of the disruption budget, the autoscaler and the PodGroup. */
export const groupName = (cluster: string): string => `flink-${cluster}`;

/** What launches of the same spec have in common. */
export const withoutNumber = (revision: string): string => revision.replace(/-\d+$/, '');

/** Flink's own pods have the cluster's name as their `app`. */
export function podSelector(cluster: string, isNative: boolean, component?: Component): Labels {
  return { ...selectorLabels(cluster, component), ...(isNative && { app: cluster }) };
}

/** These alone go into selectors, which can never be changed. */
export function selectorLabels(cluster: string, component?: Component): Labels {
  return { app: 'flink', cluster, ...(component && { component }) };
}
