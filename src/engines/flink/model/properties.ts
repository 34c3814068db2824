// What a user's flinkProperties mean to the operator. Flink has renamed many keys; either name counts.
import type { ClusterSpec } from './spec.ts';

type Configured = Pick<ClusterSpec, 'flinkProperties'>;

export const RETENTION_KEY = 'execution.checkpointing.externalized-checkpoint-retention';

export function propertyOf({ flinkProperties }: Configured, ...keys: string[]): string | undefined {
  return keys.map((key) => flinkProperties?.[key]?.trim()).find(Boolean);
}

export function checkpointDirectoryOf(spec: Configured): string | undefined {
  return propertyOf(spec, 'execution.checkpointing.dir', 'state.checkpoints.dir');
}

export function savepointDirectoryOf(spec: ClusterSpec): string | undefined {
  return (
    spec.job?.savepointsDir ||
    propertyOf(spec, 'execution.checkpointing.savepoint-dir', 'state.savepoints.dir')
  );
}

function availabilityOf(spec: Configured): string {
  return (propertyOf(spec, 'high-availability.type', 'high-availability') ?? 'none').toLowerCase();
}

export function isHighlyAvailable(spec: Configured): boolean {
  return availabilityOf(spec) !== 'none';
}

/** Flink's high availability keeps its pointers in ConfigMaps. The key may name a factory class. */
export function usesLeaderConfigMaps(spec: Configured): boolean {
  return availabilityOf(spec).includes('kubernetes');
}

const UNIT_MS: [RegExp, number][] = [
  [/^(ns|nano(second)?s?)$/, 1e-6],
  [/^(µs|micro(second)?s?)$/, 1e-3],
  [/^(ms|milli(second)?s?)?$/, 1],
  [/^(s|sec(ond)?s?)$/, 1000],
  [/^(m|min|minutes?)$/, 60_000],
  [/^(h|hours?)$/, 3_600_000],
  [/^(d|days?)$/, 86_400_000],
];
const ISO_DURATION = /^p(?!$)(?:(\d+)d)?(?:t(?!$)(?:(\d+)h)?(?:(\d+)m)?(?:(\d+(?:\.\d{0,9})?)s)?)?$/;

/** Flink's notation, such as `500`, `3 s` or, from Flink 2, `PT3S`, in milliseconds. */
export function parseFlinkDuration(written: string): number | undefined {
  const text = written.trim().toLowerCase();
  const [isIso, days = 0, hours = 0, minutes = 0, seconds = 0] = ISO_DURATION.exec(text) ?? [];
  if (isIso)
    return (((Number(days) * 24 + Number(hours)) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
  const [, amount, unit = ''] = /^(\d+)\s*([a-zµ]*)$/.exec(text) ?? [];
  const unitMs = UNIT_MS.find(([pattern]) => pattern.test(unit))?.[1];
  return amount && unitMs ? Number(amount) * unitMs : undefined;
}

/** For how long Flink's REST API may go on serving old checkpoint statistics. */
export function statisticsCacheMs(spec: Configured): number {
  const setting = propertyOf(spec, 'rest.cache.checkpoint-statistics.timeout', 'web.refresh-interval');
  return parseFlinkDuration(setting ?? '') ?? 3000;
}
