// A session job's own properties. Flink lays them over its cluster's, but only those that describe a job have any
// effect: file systems, high availability and the archive of ended jobs belong to the JobManager's process.
import type { ClusterModel, Properties } from '../model/cluster.ts';
import type { JobState } from '../model/job-state.ts';
import { namesOf, RESTORE_PATH_KEY } from '../model/property-names.ts';
import { isAtLeast, type FlinkVersion } from '../model/version.ts';
import { guardedProperties, withoutChangelog } from '../render/config.ts';

const JOB_PROPERTY = /^(state|execution|pipeline|table)\./;

/** Before 1.17 a submission carries no properties. */
export const takesJobProperties = (version: FlinkVersion): boolean => isAtLeast(version, 1, 17);

/** `over` replaces a property of `base` under any of its names. */
function overlay(base: Properties, over: Properties, removed: string[] = []): Properties {
  const replaced = new Set([...Object.keys(over), ...removed].flatMap(namesOf));
  return { ...Object.fromEntries(Object.entries(base).filter(([key]) => !replaced.has(key))), ...over };
}

/** The cluster as a job with these properties finds it. Never render pods from that, nor take a lease from it. */
export function withJobProperties<Model extends ClusterModel | undefined>(
  cluster: Model,
  properties: Properties = {},
): Model {
  const own = Object.entries(properties).filter(([key]) => JOB_PROPERTY.test(key));
  if (!cluster || own.length === 0 || !takesJobProperties(cluster.version)) return cluster;
  return { ...cluster, properties: overlay(cluster.properties, Object.fromEntries(own)) };
}

/** What a launch is submitted with: the job's own properties, less those that its guard and its state depend on. */
export function submittedProperties(own: Properties, job: JobState, version: FlinkVersion): Properties {
  if (!takesJobProperties(version)) return {};
  const checkpoints = job.guard?.checkpoints;
  const fixed = {
    ...(job.fromSavepoint && withoutChangelog(version)),
    ...(checkpoints && {
      ...guardedProperties(version),
      'execution.checkpointing.dir': checkpoints,
      'state.checkpoints.dir': checkpoints,
    }),
  };
  // Flink would fall back to the user's path when it is asked to start from no state.
  const hasOwnState = job.fromSavepoint !== undefined || job.origin?.type === 'Requested';
  // The cluster may have a property under a newer name, which Flink would prefer.
  const renamed = Object.entries(own).flatMap(([key, value]) =>
    namesOf(key)
      .slice(0, namesOf(key).indexOf(key))
      .map((name) => [name, value]),
  );
  return overlay({ ...Object.fromEntries(renamed), ...own }, fixed, hasOwnState ? [RESTORE_PATH_KEY] : []);
}
