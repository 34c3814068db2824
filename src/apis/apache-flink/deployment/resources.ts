// The CPU and memory of Flink's container. Flink takes both from its properties, and a role's fields override those:
// `resource`, which most manifests have, or Apache's newer `resources`, which wins.
import type { IResourceRequirements } from 'kubernetes-models/v1';
import type { Properties } from '../../../engines/flink/model/cluster.ts';
import { SLOTS_KEY } from '../../../engines/flink/model/own-properties.ts';
import { presentProperties } from '../../../engines/flink/render/native.ts';
import { MIB, parseQuantity } from '../../../schema/quantity.ts';
import type { DeploymentSpec, Role } from './schema.ts';

/** Flink's notation comes first, so `2048m` is 2048 MiB and `1G` is 1 GiB. Kubernetes' `2Gi` works too. */
export function parseMib(size: string | number = ''): number | undefined {
  const text = String(size).replace(/\s/g, '').toUpperCase();
  const [, amount, unit = ''] = /^(\d+)(?:([KMGT])(?:B|[IE]BIBYTES)?|B|BYTES)?$/.exec(text) ?? [];
  const bytes = amount
    ? Number(amount) * 1024 ** ['', 'K', 'M', 'G', 'T'].indexOf(unit)
    : parseQuantity(text.replace(/B$/, '').replace(/I$/, 'i'));
  return bytes && bytes / MIB;
}

export function resourceKeysOf(
  role: Role,
): Record<'memory' | 'cpu' | 'olderCpu' | `${'cpu' | 'memory'}Factor`, string> {
  const component = role.toLowerCase();
  return {
    memory: `${component}.memory.process.size`,
    cpu: `kubernetes.${component}.cpu.amount`,
    olderCpu: `kubernetes.${component}.cpu`,
    cpuFactor: `kubernetes.${component}.cpu.limit-factor`,
    memoryFactor: `kubernetes.${component}.memory.limit-factor`,
  };
}

/** The keys that a role's fields stand for. */
export function resourceProperties(spec: DeploymentSpec, role: Role): Properties {
  const { resource, resources: { requests, limits } = {} } = spec[role] ?? {};
  const keys = resourceKeysOf(role);
  const mib = parseMib(requests?.memory ?? limits?.memory ?? resource?.memory);
  const cpu = parseQuantity(requests?.cpu ?? limits?.cpu ?? resource?.cpu);
  const [mibLimit, cpuLimit] = [parseMib(limits?.memory), parseQuantity(limits?.cpu)];
  return presentProperties({
    [keys.memory]: mib && `${Math.floor(mib)}m`,
    [keys.cpu]: cpu,
    [keys.memoryFactor]: mib && mibLimit && mibLimit / mib,
    [keys.cpuFactor]: cpu && cpuLimit && cpuLimit / cpu,
  });
}

/** The size of the whole process, which Flink works out from the smaller sizes if it is not given. */
export function processMibOf(role: Role, properties: Properties): number | undefined {
  const read = (part: string): string | undefined => properties[`${role.toLowerCase()}.memory.${part}`];
  const size = (part: string, usual = NaN): number => parseMib(read(part)) ?? usual;
  // Adds a part of memory that is a fraction of the resulting total, kept between its minimum and maximum.
  const plusShare = (rest: number, part: string, least: number, most: number): number => {
    const fraction = Number(read(`${part}.fraction`) ?? 0.1);
    const share = (rest * fraction) / (1 - fraction);
    return rest + Math.min(size(`${part}.max`, most), Math.max(size(`${part}.min`, least), share));
  };
  const framework = size('framework.heap.size', 128) + size('framework.off-heap.size', 128);
  const tasks = size('task.heap.size') + size('task.off-heap.size', 0) + size('managed.size');
  const fromParts =
    role === 'jobManager'
      ? size('heap.size', parseMib(properties['jobmanager.heap.size'])) + size('off-heap.size', 128)
      : plusShare(framework + tasks, 'network', 64, Infinity);
  const jvm = size('flink.size', fromParts) + size('jvm-metaspace.size', 256);
  return Math.floor(size('process.size', plusShare(jvm, 'jvm-overhead', 192, 1024))) || undefined;
}

function formatCpu(cpus: number): string {
  const millicores = Math.ceil(Number((cpus * 1000).toFixed(3)));
  return millicores % 1000 === 0 ? String(millicores / 1000) : `${millicores}m`;
}

/** `properties` include those of `resourceProperties`. Resources besides CPU and memory are copied as written. */
export function toResources(
  spec: DeploymentSpec,
  role: Role,
  properties: Properties,
  inTemplate: IResourceRequirements = {},
): IResourceRequirements {
  const { resource: { ephemeralStorage } = {}, resources = {} } = spec[role] ?? {};
  const keys = resourceKeysOf(role);
  const positive = (...names: string[]): number =>
    names.map((name) => Number(properties[name])).find((value) => value > 0) ?? 1;
  const cpu =
    role === 'jobManager'
      ? positive(keys.cpu, keys.olderCpu)
      : positive(keys.cpu, keys.olderCpu, 'taskmanager.cpu.cores', SLOTS_KEY);
  const mib = processMibOf(role, properties) ?? 0;
  const amounts = (
    side: 'requests' | 'limits',
    cpuFactor = 1,
    memoryFactor = 1,
  ): Record<string, string | number> => ({
    ...inTemplate[side],
    ...(ephemeralStorage && { 'ephemeral-storage': ephemeralStorage }),
    ...resources[side],
    cpu: formatCpu(cpu * cpuFactor),
    memory: `${Math.floor(Number((mib * memoryFactor).toFixed(3)))}Mi`,
  });
  return {
    requests: amounts('requests'),
    limits: amounts('limits', positive(keys.cpuFactor), positive(keys.memoryFactor)),
    claims: resources.claims ?? inTemplate.claims,
  };
}
