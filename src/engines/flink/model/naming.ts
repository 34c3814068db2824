// The names and labels of a cluster's children. Each API has its own, and they are data because selectors cannot be
// changed: workloads that another operator made can be adopted with no restart only under the names that they have.
import type { KubeObject, Labels } from '../../../schema/object.ts';
import { managerOf, type ClusterModel, type Component, type PortRole } from './cluster.ts';

export interface ClusterNaming {
  /** On every child, and in the selectors of the workloads that Spillway makes. */
  labels: Labels;
  /** The same labels as the running pods have them. They differ in a native cluster, where Flink sets `app` itself. */
  podLabels: Labels;
  /** The key of the label, in both sets, whose value is the cluster's name. */
  clusterLabel: string;
  /** Labels that hold the name of a launch's revisions, and the id of an Application-mode job. */
  revisionLabel: string;
  jobIdLabel?: string;

  workloads: Record<Component, string>;
  /** TaskManagers reach the JobManager through `jobmanager`. If `rest` is another Service, only that is exposed. */
  services: { jobmanager: string; rest: string; taskmanager?: string };
  /** The names of ports in containers and Services. A port that is not listed is named after its role. */
  ports: Partial<Record<Component, Partial<Record<PortRole, string>>>>;
  ingress: string;
  configMap: string;
  /** The Job that runs Flink's client: the submitter of a job, or the launcher of a native cluster. */
  client: string;
  /** The name of the disruption budget, the autoscaler and the PodGroup. */
  group: string;
}

export const LAUNCH_LABEL = 'spillway.dev/launch';
/** On a Job that only prepares a launch: `guard` or `preflight`. */
export const HELPER_JOB_LABEL = 'spillway.dev/errand';
export const SKIP_PREFLIGHT_ANNOTATION = 'spillway.dev/skip-preflight';

/** The annotation is for pods whose needs are met in a way that no check can see, such as by an admission webhook. */
export const skipsPreflight = ({ metadata }: KubeObject): boolean =>
  metadata.annotations?.[SKIP_PREFLIGHT_ANNOTATION] === 'true';

export const launchOf = ({ metadata }: KubeObject): string | undefined => metadata.labels?.[LAUNCH_LABEL];

// No other operator has these children, so every API names them alike.
export const PERMIT_SUFFIX = '-launch-permit';
export const permitName = ({ owner }: ClusterModel): string => `${owner.name}${PERMIT_SUFFIX}`;
export const preflightName = ({ owner }: ClusterModel): string => `${owner.name}-preflight`;

/** What the revisions of one spec have in common: their name, less the launch's number. */
export const withoutNumber = (revision: string): string => revision.replace(/-\d+$/, '');

/** Only these go into a workload's selector, which can never be changed. */
export function selectorLabels({ naming }: ClusterModel, component?: Component): Labels {
  return { ...naming.labels, ...(component && { component }) };
}

/** Selects the running pods, whoever made them. */
export function podSelector({ naming }: ClusterModel, component?: Component): Labels {
  return { ...naming.podLabels, ...(component && { component }) };
}

export function portName({ naming }: ClusterModel, component: Component, role: PortRole): string {
  return naming.ports[component]?.[role] ?? role;
}

/** The ports that Flink listens on in that component's pods. */
export function namedPorts(
  model: ClusterModel,
  component: Component,
): { name: string; containerPort: number }[] {
  return Object.entries(managerOf(model, component).ports).map(([role, containerPort]) => ({
    name: portName(model, component, role as PortRole),
    containerPort,
  }));
}
