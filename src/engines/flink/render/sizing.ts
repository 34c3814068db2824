import type { IResourceRequirements } from 'kubernetes-models/v1';
import { MIB, parseQuantity } from '../../../api/quantity.ts';
import type { Component } from '../model/names.ts';
import { propertyOf } from '../model/properties.ts';
import type { ClusterSpec, ManagerSpec, PodFields } from '../model/spec.ts';
import { isAtLeast, type FlinkVersion } from '../model/version.ts';

const DEFAULT_RESOURCES = { requests: { cpu: '200m', memory: '512Mi' }, limits: { cpu: '2', memory: '2Gi' } };
/** Flink will not start without a size, so a container with no memory figure gets its stock ones. */
const STOCK_PROCESS_MIB = { jobmanager: 1600, taskmanager: 1728 };
const SLOTS_KEY = 'taskmanager.numberOfTaskSlots';

export function managerOf(spec: ClusterSpec, component: Component): ManagerSpec {
  return component === 'jobmanager' ? spec.jobManager : spec.taskManager;
}

export function resourcesOf(pod: PodFields): IResourceRequirements {
  return pod.resources ?? DEFAULT_RESOURCES;
}

function amountOf(pod: PodFields, resource: 'cpu' | 'memory'): number | undefined {
  const { limits, requests } = resourcesOf(pod);
  return parseQuantity(limits?.[resource]) || parseQuantity(requests?.[resource]) || undefined;
}

export function usesProcessMemory(version: FlinkVersion, component: Component): boolean {
  return isAtLeast(version, 1, component === 'jobmanager' ? 11 : 10);
}

/** The key by which the user sizes the component in flinkProperties. A second size would conflict with it. */
export function ownMemoryKey(spec: ClusterSpec, component: Component): string | undefined {
  return ['memory.process.size', 'memory.flink.size']
    .map((key) => `${component}.${key}`)
    .find((key) => propertyOf(spec, key));
}

export function processMib(manager: ManagerSpec, component: Component): number {
  const bytes = amountOf(manager, 'memory');
  return bytes
    ? Math.ceil((bytes * (manager.memoryProcessRatio ?? 80)) / 100 / MIB)
    : STOCK_PROCESS_MIB[component];
}

export function memoryProperties(
  spec: ClusterSpec,
  version: FlinkVersion,
  component: Component,
): Record<string, string> {
  const manager = managerOf(spec, component);
  if (usesProcessMemory(version, component)) {
    return ownMemoryKey(spec, component) || (component === 'jobmanager' && spec.nativeJobClusterJob?.heapSize)
      ? {}
      : { [`${component}.memory.process.size`]: `${processMib(manager, component)}m` };
  }
  const bytes = amountOf(manager, 'memory') ?? 0;
  const offHeap = Math.max(
    parseQuantity(manager.memoryOffHeapMin ?? '600M') ?? 0,
    (bytes * (manager.memoryOffHeapRatio ?? 25)) / 100,
  );
  return bytes > offHeap ? { [`${component}.heap.size`]: `${Math.ceil((bytes - offHeap) / MIB)}m` } : {};
}

/** The user's figure, or else one slot for every two CPUs. */
export function slotsOf(spec: ClusterSpec): number {
  const cpus = Math.ceil(amountOf(spec.taskManager, 'cpu') ?? 0);
  return (
    Number(propertyOf(spec, SLOTS_KEY)) ||
    spec.nativeJobClusterJob?.numberOfTaskSlots ||
    Math.max(1, Math.floor(cpus / 2))
  );
}

export function parallelismOf(spec: ClusterSpec): number {
  return spec.job?.parallelism ?? (spec.nativeJobClusterJob ? 1 : spec.taskManager.replicas) * slotsOf(spec);
}
