import type { Kind } from '../api/kind.ts';
import { flinkClusterKind } from '../engines/flink/kind.ts';

/** Every kind that Spillway serves. */
export const KINDS: Kind[] = [flinkClusterKind];
