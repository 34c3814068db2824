// Builds the pod of one role from a FlinkDeployment's two templates, which merge as they do under Apache's operator.
import type { IContainer, IResourceRequirements } from 'kubernetes-models/v1';
import type { PodModel, Properties } from '../../engines/flink/model/cluster.ts';
import type { PodTemplate } from '../../schema/embedded.ts';
import type { FieldPath } from '../../schema/finding.ts';
import { isRecord } from '../../schema/object.ts';
import { MIB, parseQuantity } from '../../schema/quantity.ts';
import type { DeploymentSpec } from './schema.ts';

export type Role = 'jobManager' | 'taskManager';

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

/** Flink's notation comes first, so `2048m` is 2048 MiB and `1G` is 1 GiB. Kubernetes' `2Gi` works too. */
export function parseMemory(size = ''): number | undefined {
  const [, amount, unit = ''] = /^(\d+)\s*([kmgt]?)b?$/i.exec(size.trim()) ?? [];
  return amount
    ? Number(amount) * 1024 ** ['', 'k', 'm', 'g', 't'].indexOf(unit.toLowerCase())
    : parseQuantity(size);
}

export const cpuLimitKey = (role: Role): string => `kubernetes.${role.toLowerCase()}.cpu.limit-factor`;

function toResources(spec: DeploymentSpec, role: Role, properties: Properties): IResourceRequirements {
  const { cpu = 1, memory, ephemeralStorage } = spec[role]?.resource ?? {};
  const millicores = (factor: number): string => `${Math.ceil(cpu * factor * 1000)}m`;
  const requests = {
    cpu: millicores(1),
    memory: `${Math.ceil((parseMemory(memory) ?? 0) / MIB)}Mi`,
    ...(ephemeralStorage && { 'ephemeral-storage': ephemeralStorage }),
  };
  return { requests, limits: { ...requests, cpu: millicores(Number(properties[cpuLimitKey(role)]) || 1) } };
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
