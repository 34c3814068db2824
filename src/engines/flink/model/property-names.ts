// The names under which each version of Flink reads the properties that Spillway reads or sets.
import { isAtLeast, type FlinkVersion } from './version.ts';

export const AVAILABILITY_KEY = 'high-availability.type';
export const BACKEND_KEY = 'state.backend.type';
export const CHANGELOG_KEY = 'state.changelog.enabled';
export const CHECKPOINTS_KEY = 'execution.checkpointing.dir';
export const CLAIM_MODE_KEY = 'execution.state-recovery.claim-mode';
export const RESTORE_PATH_KEY = 'execution.state-recovery.path';
export const SAVEPOINTS_KEY = 'execution.checkpointing.savepoint-dir';
export const STATISTICS_CACHE_KEY = 'rest.cache.checkpoint-statistics.timeout';
export const SUBDIRECTORY_KEY = 'execution.checkpointing.create-subdir';

/** The minor version of Flink 1 that brought the first name, and the names in Flink's order of preference. */
const RENAMINGS: [since: number, ...names: string[]][] = [
  [17, AVAILABILITY_KEY, 'high-availability', 'recovery.mode'],
  [17, BACKEND_KEY, 'state.backend'],
  [19, STATISTICS_CACHE_KEY, 'web.refresh-interval'],
  [20, CHANGELOG_KEY, 'state.backend.changelog.enabled'],
  [20, CHECKPOINTS_KEY, 'state.checkpoints.dir', 'state.backend.fs.checkpointdir'],
  [20, CLAIM_MODE_KEY, 'execution.savepoint-restore-mode'],
  [20, RESTORE_PATH_KEY, 'execution.savepoint.path'],
  [20, SAVEPOINTS_KEY, 'state.savepoints.dir', 'savepoints.state.backend.fs.dir'],
  [20, SUBDIRECTORY_KEY, 'state.checkpoints.create-subdir'],
  [20, 'execution.checkpointing.incremental', 'state.backend.incremental'],
  [20, 'execution.checkpointing.num-retained', 'state.checkpoints.num-retained'],
  [20, 'execution.checkpointing.storage', 'state.checkpoint-storage'],
];
const BY_NAME = new Map(
  RENAMINGS.flatMap(([since, ...names]) => names.map((name) => [name, { since, names }] as const)),
);

/** Every name that the property has had, the newest first. */
export function namesOf(key: string): string[] {
  return BY_NAME.get(key)?.names ?? [key];
}

/** The property's names that this version of Flink reads. */
export function namesIn(version: FlinkVersion, key: string): string[] {
  return namesOf(key).slice(isAtLeast(version, 1, BY_NAME.get(key)?.since ?? 0) ? 0 : 1);
}

/** The name under which to write the property for this version of Flink. */
export function nameIn(version: FlinkVersion, key: string): string {
  return namesIn(version, key)[0] ?? key;
}

/**
 * The properties that are also written under the name that an older Flink knows. Not the others: a job that
 * has run without its new backend or storage could not restore its checkpoints with it.
 */
export const TRANSLATED_KEYS = [AVAILABILITY_KEY, CHECKPOINTS_KEY, SAVEPOINTS_KEY];
