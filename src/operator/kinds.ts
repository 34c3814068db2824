import type { Kind } from '../api/kind.ts';
import { flinkClusterKind } from '../engines/flink/cluster/kind.ts';
import { flinkJobKind } from '../engines/flink/session-job/kind.ts';
import { FLEET_KINDS } from '../fleet/model/kinds.ts';

/** The kinds that a member runs. A hub serves them too, as templates. */
export const ENGINE_KINDS: Kind[] = [flinkClusterKind, flinkJobKind];

/** Every kind that Spillway serves. */
export const KINDS: Kind[] = [...ENGINE_KINDS, ...FLEET_KINDS];
