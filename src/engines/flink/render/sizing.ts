// Works out Flink's memory, slots and parallelism from the containers' resources and the user's properties.
import type { IResourceRequirements } from 'kubernetes-models/v1';
import { MIB, parseQuantity } from '../../../schema/quantity.ts';
import {
  isNative,
  isNativeJob,
  mainContainerOf,
  managerOf,
  type ClusterModel,
  type Component,
  type ManagerModel,
  type PodModel,
  type Properties,
} from '../model/cluster.ts';
import { SLOTS_KEY } from '../model/own-properties.ts';
import { propertyOf } from '../model/properties.ts';
import { isAtLeast, type FlinkVersion } from '../model/version.ts';

const DEFAULT_RESOURCES = { requests: { cpu: '200m', memory: '512Mi' }, limits: { cpu: '2', memory: '2Gi' } };
/** Flink will not start without a size, so a container with no memory figure gets Flink's stock ones. */
const STOCK_PROCESS_MIB = { jobmanager: 1600, taskmanager: 1728 };
export const PARALLELISM_KEY = 'parallelism.default';

/** The resources of Flink's container. */
export function resourcesOf(pod: PodModel): IResourceRequirements {
  return mainContainerOf(pod).resources ?? DEFAULT_RESOURCES;
}

/** The limit, or else the request, in cores or bytes. */
export function amountOf(pod: PodModel, resource: 'cpu' | 'memory'): number | undefined {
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
export function ownMemoryKey(model: ClusterModel, component: Component): string | undefined {
  return waysToSize(model.version, component)
    .map((way) => way.map((key) => `${component}.${key}`))
    .find((way) => way.every((key) => propertyOf(model, key)))?.[0];
}

export function processMib(manager: ManagerModel, component: Component): number {
  const bytes = amountOf(manager, 'memory');
  return bytes
    ? Math.ceil((bytes * manager.memory.processPercent) / 100 / MIB)
    : STOCK_PROCESS_MIB[component];
}

export function memoryProperties(model: ClusterModel, component: Component): Properties {
  const manager = managerOf(model, component);
  if (usesProcessMemory(model.version, component)) {
    const isSized =
      ownMemoryKey(model, component) ?? model.impliedProperties?.[`${component}.memory.heap.size`];
    return isSized ? {} : { [`${component}.memory.process.size`]: `${processMib(manager, component)}m` };
  }
  const { offHeapPercent = 0, offHeapMinBytes = 0 } = manager.memory;
  const bytes = amountOf(manager, 'memory') ?? 0;
  const offHeap = Math.max(offHeapMinBytes, (bytes * offHeapPercent) / 100);
  return bytes > offHeap ? { [`${component}.heap.size`]: `${Math.ceil((bytes - offHeap) / MIB)}m` } : {};
}

/** The slots of each TaskManager: the user's figure, or else one for every two CPUs. */
export function slotsOf(model: ClusterModel): number {
  const cpus = Math.ceil(amountOf(model.taskManager, 'cpu') ?? 0);
  return Number(propertyOf(model, SLOTS_KEY)) || model.taskManager.slots || Math.max(1, Math.floor(cpus / 2));
}

/** The highest parallelism that the cluster can run. Undefined if Flink fits the job to the slots, or adds slots. */
export function slotLimitOf(model: ClusterModel): number | undefined {
  const adapts =
    /^adaptive/i.test(propertyOf(model, 'jobmanager.scheduler') ?? '') ||
    /^reactive$/i.test(propertyOf(model, 'scheduler-mode') ?? '') ||
    /^(batch|automatic)$/i.test(propertyOf(model, 'execution.runtime-mode') ?? '');
  if (adapts || isNative(model)) return undefined;
  const { replicas, autoscaler } = model.taskManager;
  return Math.max(replicas, autoscaler?.maxReplicas ?? 0) * slotsOf(model);
}

/** The job's own parallelism, else `parallelism.default` if the job can start with that, else all slots. */
export function parallelismOf(model: ClusterModel): number {
  const slots = (isNativeJob(model) ? 1 : model.taskManager.replicas) * slotsOf(model);
  const own = Number(/^[1-9]\d{0,4}$/.exec(propertyOf(model, PARALLELISM_KEY) ?? '')?.[0]);
  const fits = own <= (slotLimitOf(model) === undefined ? Infinity : slots);
  return model.job?.parallelism ?? (fits ? own : slots);
}
