// What a user's properties mean to the operator.
import { isOperatorKey } from '../../../guard/property-variables.ts';
import type { ClusterModel } from './cluster.ts';
import type { JobPolicy } from './job.ts';
import { resolveProperties } from './own-properties.ts';
import {
  AVAILABILITY_KEY,
  BACKEND_KEY,
  CHECKPOINTS_KEY,
  namesIn,
  namesOf,
  SAVEPOINTS_KEY,
  STATISTICS_CACHE_KEY,
} from './property-names.ts';

export const RETENTION_KEY = 'execution.checkpointing.externalized-checkpoint-retention';

/** The first of these keys that the user has set. A value may hold a `${NAME}` that only the pod can fill in. */
export function propertyOf(model: ClusterModel, ...keys: string[]): string | undefined {
  return keys.map((key) => valueOf(model, key)?.trim()).find(Boolean);
}

function valueOf(model: ClusterModel, key: string): string | undefined {
  const property = resolveProperties(model).properties.get(key);
  const [newestName = key] = namesOf(key);
  if (property && model.launchedWith?.has(newestName)) return model.launchedWith.get(newestName);
  const isDropped = property?.isOpen && property.isFromVariable && isOperatorKey(key);
  return isDropped ? undefined : property?.value;
}

/** All that the user has set, as `propertyOf` gives them. */
export function writtenProperties(model: ClusterModel): Record<string, string> {
  return Object.fromEntries(
    [...resolveProperties(model).properties.keys()].flatMap((key) => {
      const value = valueOf(model, key);
      return value === undefined ? [] : [[key, value]];
    }),
  );
}

/** The property's value, under whichever of its names this cluster's Flink reads. */
export function knownPropertyOf(model: ClusterModel | undefined, key: string): string | undefined {
  return model && propertyOf(model, ...namesIn(model.version, key));
}

export function checkpointDirectoryOf(model: ClusterModel): string | undefined {
  return propertyOf(model, ...namesOf(CHECKPOINTS_KEY));
}

export function savepointDirectoryOf(model: ClusterModel): string | undefined {
  return model.job?.policy.savepointsDir || propertyOf(model, ...namesOf(SAVEPOINTS_KEY));
}

function availabilityOf(model: ClusterModel): string {
  return (propertyOf(model, ...namesOf(AVAILABILITY_KEY)) ?? 'none').toLowerCase();
}

/** `standalone` is Flink's older word for none. */
export function isHighlyAvailable(model: ClusterModel): boolean {
  return !['none', 'standalone'].includes(availabilityOf(model));
}

/** Flink's high availability keeps its pointers in ConfigMaps. The key may name a factory class. */
export function usesHaConfigMaps(model: ClusterModel): boolean {
  return availabilityOf(model).includes('kubernetes');
}

/** The key that turns TLS on for the REST API, if one does. */
function restTlsKeyOf(model: ClusterModel): string | undefined {
  const key = ['security.ssl.rest.enabled', 'security.ssl.enabled'].find((each) => propertyOf(model, each));
  return key && propertyOf(model, key)?.toLowerCase() === 'true' ? key : undefined;
}

const CLIENT_CERTIFICATE_KEY = 'security.ssl.rest.authentication-enabled';

/** The key by which the REST API asks its clients for a certificate, if it does. The operator has none. */
export function mutualTlsKeyOf(model: ClusterModel): string | undefined {
  const isOn = restTlsKeyOf(model) && propertyOf(model, CLIENT_CERTIFICATE_KEY)?.toLowerCase() === 'true';
  return isOn ? CLIENT_CERTIFICATE_KEY : undefined;
}

/** How a cluster's REST API is reached. */
export function restPortOf(model: ClusterModel): { port: number; isTls?: boolean } {
  return { port: model.jobManager.ports.rest, ...(restTlsKeyOf(model) && { isTls: true }) };
}

/** ForSt fails a task that is asked for a savepoint in the canonical format, which is Flink's default. */
export function savepointFormatOf(
  { savepointFormatType }: Pick<JobPolicy, 'savepointFormatType'>,
  cluster: ClusterModel | undefined,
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
export function statisticsCacheMs(model: ClusterModel | undefined): number {
  return parseFlinkDuration(knownPropertyOf(model, STATISTICS_CACHE_KEY) ?? '') ?? 3000;
}
