import type { Labels } from '../../../api/object.ts';

export type Component = 'jobmanager' | 'taskmanager';

export const REVISION_LABEL = 'flinkoperator.k8s.io/revision-name';
export const JOB_ID_LABEL = 'flinkoperator.k8s.io/job-id';
export const LAUNCH_LABEL = 'spillway.dev/launch';
export const CONTROL_ANNOTATION = 'flinkclusters.flinkoperator.k8s.io/user-control';

export const configMapName = (cluster: string): string => `${cluster}-configmap`;
/** Of the workload and of its Service. */
export const componentName = (cluster: string, component: Component): string => `${cluster}-${component}`;
export const submitterName = (cluster: string): string => `${cluster}-job-submitter`;
export const permitName = (cluster: string): string => `${cluster}-launch-permit`;
/** Of the disruption budget, the autoscaler and the PodGroup. */
export const groupName = (cluster: string): string => `flink-${cluster}`;

/** What launches of the same spec have in common. */
export const withoutNumber = (revision: string): string => revision.replace(/-\d+$/, '');

/** These alone go into selectors, which can never be changed. */
export function selectorLabels(cluster: string, component?: Component): Labels {
  return { app: 'flink', cluster, ...(component && { component }) };
}
