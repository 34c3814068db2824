// Whether Flink's processes have the memory to start, and the job has the slots to run.
import type { Finding } from '../../../schema/finding.ts';
import { MIB } from '../../../schema/quantity.ts';
import { unused, warning } from '../../../schema/spec-findings.ts';
import { hasLauncher, managerOf, type ClusterModel, type Component } from '../model/cluster.ts';
import { fieldName } from '../model/fields.ts';
import { resolveProperties, SLOTS_KEY } from '../model/own-properties.ts';
import { propertyOf } from '../model/properties.ts';
import {
  ownMemoryKey,
  PARALLELISM_KEY,
  parallelismOf,
  processMib,
  slotLimitOf,
  slotsOf,
  usesProcessMemory,
} from '../render/sizing.ts';

/** With Flink's default shares, the fixed parts of the process do not fit in less. */
const LEAST_PROCESS_MIB = { jobmanager: 577, taskmanager: 982 };
const TASK_HEAP_KEY = 'taskmanager.memory.task.heap.size';
const MANAGED_KEY = 'taskmanager.memory.managed.size';

/** Reads Flink's notation, such as `512m` or `2 gb`. */
function parseMib(size = ''): number {
  const [, amount, unit = ''] = /^(\d+)\s*([kmgt]?)[a-z]*$/.exec(size.toLowerCase()) ?? [];
  return (Number(amount) * 1024 ** (unit ? 'kmgt'.indexOf(unit) + 1 : 0)) / MIB;
}

/** What Flink's default shares leave of a TaskManager's process for task heap or managed memory, whichever is set. */
function roomMib(key: string, processSize: number): number {
  const overhead = Math.min(1024, Math.max(192, processSize / 10));
  const flink = processSize - overhead - 256;
  // The framework takes 256 MiB. Beside a fixed heap the network gets the rest, and at least 64 MiB.
  return Math.floor(key === TASK_HEAP_KEY ? flink * 0.6 - 256 - 64 : flink - 256 - Math.max(64, flink / 10));
}

/** Task heap or managed memory alone does not size a TaskManager, so it must fit into what the container gives. */
function* partShortage(model: ClusterModel, tuned: string[], mib: number): Generator<Finding> {
  const [key = ''] = tuned;
  if (tuned.length > 1 || (key !== TASK_HEAP_KEY && key !== MANAGED_KEY)) return;
  const room = roomMib(key, mib);
  const other = key === TASK_HEAP_KEY ? MANAGED_KEY : TASK_HEAP_KEY;
  if (parseMib(propertyOf(model, key)) > room)
    yield warning(
      resolveProperties(model).properties.get(key)?.path ?? [],
      `Flink does not start, since its process of ${mib} MiB has room for ${Math.max(0, room)}; lower this, raise the memory, or set ${other} too`,
    );
}

/** One finding, if Flink is sure to refuse to start the component. */
export function* memoryShortage(model: ClusterModel, component: Component): Generator<Finding> {
  const manager = managerOf(model, component);
  const tuned = [...resolveProperties(model).properties.keys()].filter((key) =>
    key.startsWith(`${component}.memory.`),
  );
  const mib = processMib(manager, component);
  if (
    (hasLauncher(model) && model.job) ||
    !usesProcessMemory(model.version, component) ||
    ownMemoryKey(model, component)
  )
    return;
  if (tuned.length > 0) return yield* partShortage(model, tuned, mib);
  if (mib >= LEAST_PROCESS_MIB[component]) return;
  const remedy = `raise ${model.fields.phrases.processMemory}, or shrink the parts with ${component}.memory.* properties`;
  yield warning(
    manager.fields.resources,
    `Flink's process gets ${mib} MiB, and does not start in less than ${LEAST_PROCESS_MIB[component]}; ${remedy}`,
  );
}

/** One finding, if the job would wait for ever for slots, unless its code asks for fewer. */
export function* slotShortage(model: ClusterModel): Generator<Finding> {
  const limit = slotLimitOf(model);
  const parallelism = model.job?.parallelism ?? 0;
  if (limit === undefined || parallelism <= limit) return;
  const { autoscaler, fields } = model.taskManager;
  const field = fieldName(autoscaler ? fields.maxReplicas : fields.replicas);
  const remedy = `raise ${field} to ${Math.ceil(parallelism / slotsOf(model))}, raise ${SLOTS_KEY}, or lower the parallelism`;
  yield warning(
    model.fields.parallelism,
    `the job needs ${parallelism} slots, and the TaskManagers have ${limit}, so it cannot start; ${remedy}`,
  );
}

export function* checkSlots(model: ClusterModel): Generator<Finding> {
  yield* slotShortage(model);
  const own = resolveProperties(model).properties.get(PARALLELISM_KEY);
  const used = parallelismOf(model);
  if (!model.job || !own || own.isOpen || Number(own.value) === used) return;
  yield unused(
    own.path,
    model.job.parallelism
      ? `${fieldName(model.fields.parallelism)} is used in place of ${PARALLELISM_KEY}; keep one of them`
      : `${PARALLELISM_KEY} must be a number that the slots can hold, so ${used} is used; add slots, or lower it`,
  );
}
