// The labels and names that are the same for every API, and the selectors and port names that follow from a model.
import type { KubeObject, Labels } from '../../../schema/object.ts';
import { managerOf, type ClusterModel, type Component, type PortRole } from './cluster.ts';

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
  return naming.ports[component]?.[role] || role;
}

/** The ports that Flink's container declares in that component's pods. */
export function namedPorts(
  model: ClusterModel,
  component: Component,
): { name: string; containerPort: number }[] {
  const ports = Object.entries(managerOf(model, component).ports) as [PortRole, number][];
  return ports
    .filter(([role]) => model.naming.ports[component]?.[role] !== false)
    .map(([role, containerPort]) => ({ name: portName(model, component, role), containerPort }));
}
