// The CPU and memory of Flink's container.
import type { IResourceRequirements } from 'kubernetes-models/v1';
import type { Properties } from '../../../engines/flink/model/cluster.ts';
import { MIB, parseQuantity } from '../../../schema/quantity.ts';
import type { DeploymentSpec, Role } from './schema.ts';

/** Flink's notation comes first, so `2048m` is 2048 MiB and `1G` is 1 GiB. Kubernetes' `2Gi` works too. */
export function parseMemory(size = ''): number | undefined {
  const [, amount, unit = ''] = /^(\d+)\s*([kmgt]?)b?$/i.exec(size.trim()) ?? [];
  return amount
    ? Number(amount) * 1024 ** ['', 'k', 'm', 'g', 't'].indexOf(unit.toLowerCase())
    : parseQuantity(size);
}

export const cpuLimitKey = (role: Role): string => `kubernetes.${role.toLowerCase()}.cpu.limit-factor`;

export function toResources(spec: DeploymentSpec, role: Role, properties: Properties): IResourceRequirements {
  const { cpu = 1, memory, ephemeralStorage } = spec[role]?.resource ?? {};
  const millicores = (factor: number): string => `${Math.ceil(cpu * factor * 1000)}m`;
  const requests = {
    cpu: millicores(1),
    memory: `${Math.ceil((parseMemory(memory) ?? 0) / MIB)}Mi`,
    ...(ephemeralStorage && { 'ephemeral-storage': ephemeralStorage }),
  };
  return { requests, limits: { ...requests, cpu: millicores(Number(properties[cpuLimitKey(role)]) || 1) } };
}
