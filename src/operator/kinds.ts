import type { ResourceDefinition } from '../schema/resource-definition.ts';
import { flink } from '../engines/flink/engine.ts';
import { kafka } from '../engines/kafka/engine.ts';
import { spark } from '../engines/spark/engine.ts';
import { FLEET_KINDS } from '../fleet/model/kinds.ts';
import type { Engine } from '../runtime/controller/runnable.ts';
import type { Settings } from '../runtime/settings/settings.ts';

export const ENGINES: Engine[] = [flink, kafka, spark];

/** The kinds that a member runs. A hub serves them too, as templates. */
export const ENGINE_KINDS: ResourceDefinition[] = ENGINES.flatMap(({ kinds }) => kinds);

/** Every kind that Spillway serves. */
export const KINDS: ResourceDefinition[] = [...ENGINE_KINDS, ...FLEET_KINDS];

/** The engines that `--engines` names, or all of them if it names none. */
export function enginesNamed(names: string[]): Engine[] {
  const known = ENGINES.map(({ name }) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new Error(`--engines names "${unknown}", but the engines are ${known.join(', ')}`);
  return ENGINES.filter(({ name }) => names.length === 0 || names.includes(name));
}

/** Whether a member runs this engine only while its CRDs are Spillway's. */
export const isDetected = (engine: Engine, { engines }: Settings): boolean =>
  engines.length === 0 && engine !== flink;
