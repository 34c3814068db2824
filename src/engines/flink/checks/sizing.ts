// Memory and slots.
import type { Finding } from '../../../schema/finding.ts';
import { MIB, parseQuantity } from '../../../schema/quantity.ts';
import { invalid, unused, warning } from '../../../schema/spec-findings.ts';
import type { Component } from '../model/naming.ts';
import { resolveProperties } from '../model/own-properties.ts';
import { propertyOf } from '../model/properties.ts';
import type { ClusterSpec } from '../model/spec.ts';
import type { FlinkVersion } from '../model/version.ts';
import {
  managerOf,
  ownMemoryKey,
  PARALLELISM_KEY,
  parallelismOf,
  processMib,
  resourcesOf,
  slotLimitOf,
  slotsOf,
  usesProcessMemory,
} from '../render/sizing.ts';

/** With Flink's default shares, the fixed parts of the process do not fit in less. */
const LEAST_PROCESS_MIB = { jobmanager: 577, taskmanager: 982 };
const FIELD_OF = { jobmanager: 'jobManager', taskmanager: 'taskManager' };
const TASK_HEAP_KEY = 'taskmanager.memory.task.heap.size';
const MANAGED_KEY = 'taskmanager.memory.managed.size';

/** Flink's notation, such as `512m` or `2 gb`. */
function mibOf(size = ''): number {
  const [, amount, unit = ''] = /^(\d+)\s*([kmgt]?)[a-z]*$/.exec(size.toLowerCase()) ?? [];
  return (Number(amount) * 1024 ** (unit ? 'kmgt'.indexOf(unit) + 1 : 0)) / MIB;
}

/** What Flink's default shares leave of a TaskManager's process for task heap and managed memory, if one of them is set. */
function roomMib(key: string, processSize: number): number {
  const overhead = Math.min(1024, Math.max(192, processSize / 10));
  const flink = processSize - overhead - 256;
  // The framework takes 256 MiB. Beside a fixed heap the network gets the rest, and at least 64 MiB.
  return Math.floor(key === TASK_HEAP_KEY ? flink * 0.6 - 256 - 64 : flink - 256 - Math.max(64, flink / 10));
}

/** One of the two parts alone does not size a TaskManager, and must fit into the size that its container gives. */
function partShortage(spec: ClusterSpec, tuned: string[], mib: number): Finding | undefined {
  const [key = ''] = tuned;
  if (tuned.length > 1 || (key !== TASK_HEAP_KEY && key !== MANAGED_KEY)) return undefined;
  const room = roomMib(key, mib);
  const other = key === TASK_HEAP_KEY ? MANAGED_KEY : TASK_HEAP_KEY;
  return mibOf(propertyOf(spec, key)) > room
    ? warning(
        resolveProperties(spec).properties.get(key)?.path ?? [],
        `Flink does not start, since its process of ${mib} MiB has room for ${Math.max(0, room)}; lower this, raise the memory, or set ${other} too`,
      )
    : undefined;
}

/** Set if Flink is sure to refuse to start the component. */
export function memoryShortage(
  spec: ClusterSpec,
  version: FlinkVersion,
  component: Component,
): Finding | undefined {
  const tuned = [...resolveProperties(spec).properties.keys()].filter((key) =>
    key.startsWith(`${component}.memory.`),
  );
  const mib = processMib(managerOf(spec, component), component);
  if (spec.nativeJobClusterJob || !usesProcessMemory(version, component) || ownMemoryKey(spec, component))
    return undefined;
  if (tuned.length > 0) return partShortage(spec, tuned, mib);
  if (mib >= LEAST_PROCESS_MIB[component]) return undefined;
  const remedy = `raise the memory or memoryProcessRatio, or shrink the parts with ${component}.memory.* properties`;
  return warning(
    [FIELD_OF[component], 'resources'],
    `Flink's process gets ${mib} MiB, and does not start in less than ${LEAST_PROCESS_MIB[component]}; ${remedy}`,
  );
}

export function* checkMemory(
  spec: ClusterSpec,
  version: FlinkVersion,
  component: Component,
): Generator<Finding> {
  const manager = managerOf(spec, component);
  const field = FIELD_OF[component];
  const release = `Flink ${version.major}.${version.minor}`;
  if (usesProcessMemory(version, component)) {
    for (const name of ['memoryOffHeapRatio', 'memoryOffHeapMin'] as const) {
      if (manager[name] !== undefined)
        yield unused([field, name], `${release} divides its memory itself; use memoryProcessRatio`);
    }
    const key = ownMemoryKey(spec, component);
    if (key && manager.memoryProcessRatio !== undefined)
      yield unused([field, 'memoryProcessRatio'], `the property ${key} is used in its place`);
  } else if (manager.memoryProcessRatio !== undefined) {
    yield unused([field, 'memoryProcessRatio'], `${release} is sized by its heap; use memoryOffHeapRatio`);
  }
  if (
    (parseQuantity(manager.memoryOffHeapMin) ?? 0) >
    (parseQuantity(resourcesOf(manager).limits?.memory) ?? Infinity)
  ) {
    yield invalid([field, 'memoryOffHeapMin'], 'it is above the memory limit; lower it, or raise the limit');
  }
  if (version.major >= 2 && propertyOf(spec, `${component}.heap.size`)) {
    yield unused(
      ['flinkProperties', `${component}.heap.size`],
      `${release} no longer reads it; use memoryProcessRatio`,
    );
  }
  const shortage = memoryShortage(spec, version, component);
  if (shortage) yield shortage;
}

/** Set if the job would wait for ever for slots, unless its code asks for fewer. */
export function slotShortage(spec: ClusterSpec): Finding | undefined {
  const limit = slotLimitOf(spec);
  const parallelism = spec.job?.parallelism ?? 0;
  if (limit === undefined || parallelism <= limit) return undefined;
  const field = spec.taskManager.horizontalPodAutoscaler ? 'horizontalPodAutoscaler.maxReplicas' : 'replicas';
  const remedy = `raise spec.taskManager.${field} to ${Math.ceil(parallelism / slotsOf(spec))}, raise taskmanager.numberOfTaskSlots, or lower the parallelism`;
  return warning(
    ['job', 'parallelism'],
    `the job needs ${parallelism} slots, and the TaskManagers have ${limit}, so it cannot start; ${remedy}`,
  );
}

export function* checkSlots(spec: ClusterSpec): Generator<Finding> {
  const shortage = slotShortage(spec);
  if (shortage) yield shortage;
  const own = resolveProperties(spec).properties.get(PARALLELISM_KEY);
  const used = parallelismOf(spec);
  if (!spec.job || !own || own.isOpen || Number(own.value) === used) return;
  yield unused(
    own.path,
    spec.job.parallelism
      ? `spec.job.parallelism is used in place of ${PARALLELISM_KEY}; keep one of them`
      : `${PARALLELISM_KEY} must be a number that the slots can hold, so ${used} is used; add slots, or lower it`,
  );
}
