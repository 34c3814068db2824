// Merges a FlinkDeployment's shared pod template with a role's own, as Apache's operator does, and tells where each
// part of the result was written.
import type { PodFields } from '../../../engines/flink/model/fields.ts';
import { NATIVE_CONTAINER } from '../../../engines/flink/render/manager-pods.ts';
import type { PodTemplate } from '../../../schema/embedded.ts';
import type { FieldPath } from '../../../schema/finding.ts';
import { isRecord } from '../../../schema/object.ts';
import type { DeploymentSpec, Role } from './schema.ts';

const nameOf = (item: unknown): unknown => Object(item).name;

function mergeLists(base: unknown[], over: unknown[], byName: boolean): unknown[] {
  if (!byName || ![...base, ...over].every(nameOf)) {
    // In a list of plain values, the base's item wins.
    const merged = base.map((item, i) => (isRecord(item) ? merge(item, over[i], byName) : item));
    return [...merged, ...over.slice(base.length)];
  }
  const index = (items: unknown[]): Map<unknown, unknown> =>
    new Map(items.map((item) => [nameOf(item), item]));
  const merged = index(base);
  for (const [name, item] of index(over)) merged.set(name, merge(merged.get(name), item, byName));
  return [...merged.values()];
}

function merge(base: unknown, over: unknown, byName: boolean): unknown {
  if (Array.isArray(base) && Array.isArray(over) && over.length > 0) return mergeLists(base, over, byName);
  if (Array.isArray(base)) return base;
  if (!isRecord(base) || !isRecord(over)) return over ?? base;
  const merged = Object.entries(over).map(([key, value]) => [
    key,
    Object.hasOwn(base, key) ? merge(base[key], value, byName) : value,
  ]);
  return { ...base, ...Object.fromEntries(merged) };
}

/** Maps merge by key. Lists merge by position, or with `byName` by their items' names if all have one. */
export function mergeTemplates(spec: DeploymentSpec, role: Role, byName: boolean): PodTemplate {
  return merge(spec.podTemplate ?? {}, spec[role]?.podTemplate, byName) as PodTemplate;
}

/** The field of a part of the pod, or of the container with that name: in the role's template if that has it. */
export function fieldOf(spec: DeploymentSpec, role: Role, path: FieldPath, container?: string): FieldPath {
  const within = (template: PodTemplate | undefined): FieldPath => {
    if (container === undefined) return path;
    const containers = template?.spec?.containers ?? [];
    const found = containers.findIndex(({ name = '' }) => name === container);
    return ['spec', 'containers', found < 0 ? containers.length : found, ...path];
  };
  const own = spec[role]?.podTemplate;
  return within(own).reduce<unknown>((parent, key) => Object(parent)[key], own) === undefined
    ? ['podTemplate', ...within(spec.podTemplate)]
    : [role, 'podTemplate', ...within(own)];
}

export function podFieldsOf(spec: DeploymentSpec, role: Role, sidecars: { name?: string }[]): PodFields {
  const inPod = (...path: string[]): FieldPath => fieldOf(spec, role, path);
  const inMain = (...path: string[]): FieldPath => fieldOf(spec, role, path, NATIVE_CONTAINER);
  return {
    root: [role],
    labels: inPod('metadata', 'labels'),
    annotations: inPod('metadata', 'annotations'),
    serviceAccount: ['serviceAccount'],
    pullSecrets: inPod('spec', 'imagePullSecrets'),
    volumes: inPod('spec', 'volumes'),
    claims: inPod('spec', 'volumes'),
    initContainers: inPod('spec', 'initContainers'),
    sidecars: sidecars.map(({ name = '' }) => fieldOf(spec, role, [], name)),
    container: inMain('volumeMounts').slice(0, -1),
    env: inMain('env'),
    envFrom: inMain('envFrom'),
    flinkPorts: ['flinkConfiguration'],
    extraPorts: inMain('ports'),
    replicas: [role, 'replicas'],
    maxReplicas: [role, 'replicas'],
    resources: [role, spec[role]?.resources ? 'resources' : 'resource'],
  };
}
