import type { Kind } from '../api/kind.ts';
import { flinkClusterKind } from '../engines/flink/cluster/kind.ts';
import { flinkJobKind } from '../engines/flink/session-job/kind.ts';

/** Every kind that Spillway serves. */
export const KINDS: Kind[] = [flinkClusterKind, flinkJobKind];
