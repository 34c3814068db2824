import { withDefaults } from '../../../schema/defaults.ts';
import { jobSchema, type ClusterSpec, type JobSpec } from './spec.ts';

/** Flink makes the JobManager and the TaskManagers itself. */
export function isNative(spec: ClusterSpec): boolean {
  return spec.nativeJobClusterJob !== undefined || spec.nativeSessionClusterJob !== undefined;
}

/** After this, `job` alone says whether there is a job, and how it starts. */
export function withOneMode(spec: ClusterSpec): ClusterSpec {
  const { nativeJobClusterJob: application, nativeSessionClusterJob: session } = spec;
  if (!application) return session ? { ...spec, job: undefined } : spec;
  const job = { ...spec.job, mode: 'Application', jarFile: application.jarFile } as JobSpec;
  return { ...spec, nativeSessionClusterJob: undefined, job: withDefaults(jobSchema, job) };
}

export function serviceAccountOf(spec: ClusterSpec): string | undefined {
  const { nativeJobClusterJob: application, nativeSessionClusterJob: session } = spec;
  return application?.jobManagerServiceAccount || session?.flinkClusterSA || spec.serviceAccountName;
}
