// What a user's properties mean to the operator.
import { isOperatorKey } from '../../../guard/property-variables.ts';
import type { JobPolicy } from './job.ts';
import { isFromVariable, resolveProperties, type Configured } from './own-properties.ts';
import {
  AVAILABILITY_KEY,
  BACKEND_KEY,
  CHECKPOINTS_KEY,
  namesIn,
  namesOf,
  SAVEPOINTS_KEY,
  STATISTICS_CACHE_KEY,
} from './property-names.ts';
import type { ClusterSpec } from './spec.ts';
import { versionOf } from './version.ts';

export const RETENTION_KEY = 'execution.checkpointing.externalized-checkpoint-retention';

/** Marks the spec of pods that got other values than it gives today, by the keys' newest names. It is never stored. */
export const LAUNCHED_WITH = Symbol('launched with');

export type LaunchedSpec<Spec> = Spec & { [LAUNCHED_WITH]?: Map<string, string | undefined> };

/** The first of these keys that the user has set. A value may hold a `${NAME}` that only the pod can fill in. */
export function propertyOf(spec: Configured, ...keys: string[]): string | undefined {
  return keys.map((key) => valueOf(spec, key)?.trim()).find(Boolean);
}

function valueOf(spec: LaunchedSpec<Configured>, key: string): string | undefined {
  const property = resolveProperties(spec).properties.get(key);
  const [newestName = key] = namesOf(key);
  if (property && spec[LAUNCHED_WITH]?.has(newestName)) return spec[LAUNCHED_WITH].get(newestName);
  const isDropped = property?.isOpen && isFromVariable(property) && isOperatorKey(key);
  return isDropped ? undefined : property?.value;
}

/** All that the user has set, as `propertyOf` gives them. */
export function writtenProperties(spec: Configured): Record<string, string> {
  return Object.fromEntries(
    [...resolveProperties(spec).properties.keys()].flatMap((key) => {
      const value = valueOf(spec, key);
      return value === undefined ? [] : [[key, value]];
    }),
  );
}

/** Under whichever of its names this cluster's Flink reads. */
export function knownPropertyOf(spec: Partial<ClusterSpec>, key: string): string | undefined {
  const { image, flinkVersion } = spec;
  return propertyOf(spec, ...(image ? namesIn(versionOf({ image, flinkVersion }), key) : namesOf(key)));
}

export function checkpointDirectoryOf(spec: Configured): string | undefined {
  return propertyOf(spec, ...namesOf(CHECKPOINTS_KEY));
}

export function savepointDirectoryOf(spec: ClusterSpec): string | undefined {
  return spec.job?.savepointsDir || propertyOf(spec, ...namesOf(SAVEPOINTS_KEY));
}

function availabilityOf(spec: Configured): string {
  return (propertyOf(spec, ...namesOf(AVAILABILITY_KEY)) ?? 'none').toLowerCase();
}

/** `standalone` is Flink's older word for none. */
export function isHighlyAvailable(spec: Configured): boolean {
  return !['none', 'standalone'].includes(availabilityOf(spec));
}

/** Flink's high availability keeps its pointers in ConfigMaps. The key may name a factory class. */
export function usesHaConfigMaps(spec: Configured): boolean {
  return availabilityOf(spec).includes('kubernetes');
}

/** ForSt fails a task that is asked for a savepoint in the canonical format, which is Flink's default. */
export function savepointFormatOf(
  { savepointFormatType }: Pick<JobPolicy, 'savepointFormatType'>,
  cluster: Partial<ClusterSpec> = {},
): JobPolicy['savepointFormatType'] {
  const isForSt = /forst/i.test(knownPropertyOf(cluster, BACKEND_KEY) ?? '');
  return savepointFormatType ?? (isForSt ? 'NATIVE' : undefined);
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
export function statisticsCacheMs(spec: Partial<ClusterSpec>): number {
  return parseFlinkDuration(knownPropertyOf(spec, STATISTICS_CACHE_KEY) ?? '') ?? 3000;
}
