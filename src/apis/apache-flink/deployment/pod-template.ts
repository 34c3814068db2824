// Builds the pod of one role from a FlinkDeployment's two templates, which merge as they do under Apache's operator.
import type { IContainer } from 'kubernetes-models/v1';
import type { PodModel, Properties } from '../../../engines/flink/model/cluster.ts';
import type { PodTemplate } from '../../../schema/embedded.ts';
import type { FieldPath } from '../../../schema/finding.ts';
import { isRecord } from '../../../schema/object.ts';
import { toResources } from './resources.ts';
import type { DeploymentSpec, Role } from './schema.ts';

export const MAIN_CONTAINER = 'flink-main-container';

/** Maps merge by key, and lists by position. In a list of plain values, the base's item wins. */
function merge(base: unknown, over: unknown): unknown {
  if (Array.isArray(base) && Array.isArray(over))
    return [
      ...base.map((item, i) => (isRecord(item) ? merge(item, over[i]) : item)),
      ...over.slice(base.length),
    ];
  if (!isRecord(base) || !isRecord(over)) return over ?? base;
  const merged = Object.entries(over).map(([key, value]) => [
    key,
    Object.hasOwn(base, key) ? merge(base[key], value) : value,
  ]);
  return { ...base, ...Object.fromEntries(merged) };
}

/** Where a part of the merged template was written: in the role's template if that has it, or else in the shared one. */
function fieldOf(spec: DeploymentSpec, role: Role, ...path: (string | number)[]): FieldPath {
  const own = path.reduce<unknown>((parent, key) => Object(parent)[key], spec[role]?.podTemplate);
  return [...(own === undefined ? [] : [role]), 'podTemplate', ...path];
}

export function toPod(spec: DeploymentSpec, role: Role, properties: Properties): PodModel {
  const { metadata = {}, spec: pod = {} } = merge(
    spec.podTemplate ?? {},
    spec[role]?.podTemplate,
  ) as PodTemplate;
  const containers = (pod.containers ?? []) as IContainer[];
  const found = containers.findIndex(({ name }) => name === MAIN_CONTAINER);
  const main = { ...containers[found], name: MAIN_CONTAINER, resources: toResources(spec, role, properties) };
  const sidecars = [...containers.entries()].filter(([i]) => i !== found);
  const inPod = (...path: (string | number)[]): FieldPath => fieldOf(spec, role, 'spec', ...path);
  const inMain = (...path: string[]): FieldPath =>
    inPod('containers', found < 0 ? containers.length : found, ...path);
  return {
    template: {
      metadata: { labels: metadata.labels, annotations: metadata.annotations },
      spec: {
        ...pod,
        serviceAccountName: spec.serviceAccount,
        containers: [main, ...sidecars.map(([, each]) => each)],
      },
    },
    fields: {
      root: [role],
      labels: fieldOf(spec, role, 'metadata', 'labels'),
      annotations: fieldOf(spec, role, 'metadata', 'annotations'),
      serviceAccount: ['serviceAccount'],
      pullSecrets: inPod('imagePullSecrets'),
      volumes: inPod('volumes'),
      claims: inPod('volumes'),
      initContainers: inPod('initContainers'),
      sidecars: sidecars.map(([i]) => inPod('containers', i)),
      container: inMain(),
      env: inMain('env'),
      envFrom: inMain('envFrom'),
      flinkPorts: ['flinkConfiguration'],
      extraPorts: inMain('ports'),
      replicas: [role, 'replicas'],
      maxReplicas: [role, 'replicas'],
      resources: [role, 'resource'],
    },
  };
}
