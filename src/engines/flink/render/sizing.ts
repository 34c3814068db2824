import type { IResourceRequirements } from 'kubernetes-models/v1';
import { MIB, parseQuantity } from '../../../schema/quantity.ts';
import { isNative } from '../model/mode.ts';
import type { Component } from '../model/naming.ts';
import { SLOTS_KEY } from '../model/own-properties.ts';
import { propertyOf } from '../model/properties.ts';
import type { ClusterSpec, ManagerSpec, PodFields } from '../model/spec.ts';
import { isAtLeast, versionOf, type FlinkVersion } from '../model/version.ts';

const DEFAULT_RESOURCES = { requests: { cpu: '200m', memory: '512Mi' }, limits: { cpu: '2', memory: '2Gi' } };
/** Flink will not start without a size, so a container with no memory figure gets its stock ones. */
const STOCK_PROCESS_MIB = { jobmanager: 1600, taskmanager: 1728 };
export const PARALLELISM_KEY = 'parallelism.default';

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

/** Flink's ways to size a process, each with the keys that it takes. Any one of them fixes the total. */
function waysToSize(version: FlinkVersion, component: Component): string[][] {
  const parts =
    component === 'jobmanager' ? ['memory.heap.size'] : ['memory.task.heap.size', 'memory.managed.size'];
  const older = version.major < 2 ? [['heap.size'], ['heap.mb']] : [];
  return [['memory.process.size'], ['memory.flink.size'], parts, ...older];
}

/** The key by which the user sizes the component. A second size would conflict with it. */
export function ownMemoryKey(spec: ClusterSpec, component: Component): string | undefined {
  return waysToSize(versionOf(spec), component)
    .map((way) => way.map((key) => `${component}.${key}`))
    .find((way) => way.every((key) => propertyOf(spec, key)))?.[0];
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

/** The highest parallelism that the cluster can run. Undefined where Flink fits the job or the cluster to the other. */
export function slotLimitOf(spec: ClusterSpec): number | undefined {
  const adapts =
    /^adaptive/i.test(propertyOf(spec, 'jobmanager.scheduler') ?? '') ||
    /^reactive$/i.test(propertyOf(spec, 'scheduler-mode') ?? '') ||
    /^(batch|automatic)$/i.test(propertyOf(spec, 'execution.runtime-mode') ?? '');
  if (adapts || isNative(spec)) return undefined;
  const { replicas, horizontalPodAutoscaler } = spec.taskManager;
  return Math.max(replicas, horizontalPodAutoscaler?.maxReplicas ?? 0) * slotsOf(spec);
}

/** The job's own, else `parallelism.default` if the job can start with that, else all slots. */
export function parallelismOf(spec: ClusterSpec): number {
  const slots = (spec.nativeJobClusterJob ? 1 : spec.taskManager.replicas) * slotsOf(spec);
  const own = Number(/^[1-9]\d{0,4}$/.exec(propertyOf(spec, PARALLELISM_KEY) ?? '')?.[0]);
  const fits = own <= (slotLimitOf(spec) === undefined ? Infinity : slots);
  return spec.job?.parallelism ?? (fits ? own : slots);
}
