// The union of three operators' specs can say one thing in several ways. These functions settle which way counts.
import { lifecycleFields } from '../../engines/flink/model/job-fields.ts';
import { withDefaults, withoutDefaults } from '../../schema/defaults.ts';
import { jobSchema, specSchema, type ClusterJobSpec, type FlinkClusterSpec } from './spec.ts';

export function isNativeSpec(spec: FlinkClusterSpec): boolean {
  return spec.nativeJobClusterJob !== undefined || spec.nativeSessionClusterJob !== undefined;
}

/** After this, `job` alone says whether there is a job, and how it starts. */
export function withOneMode(spec: FlinkClusterSpec): FlinkClusterSpec {
  const { nativeJobClusterJob: application, nativeSessionClusterJob: session } = spec;
  if (!application) return session ? { ...spec, job: undefined } : spec;
  const job = { ...spec.job, mode: 'Application', jarFile: application.jarFile } as ClusterJobSpec;
  return { ...spec, nativeSessionClusterJob: undefined, job: withDefaults(jobSchema, job) };
}

/** The JobManager's account, which a native cluster may name in its own field. */
export function serviceAccountOf(spec: FlinkClusterSpec): string | undefined {
  const { nativeJobClusterJob: application, nativeSessionClusterJob: session } = spec;
  return application?.jobManagerServiceAccount || session?.flinkClusterSA || spec.serviceAccountName;
}

export function batchSchedulerOf(spec: FlinkClusterSpec): FlinkClusterSpec['batchScheduler'] {
  return spec.batchSchedulerName ? { name: spec.batchSchedulerName } : spec.batchScheduler;
}

const LIVE_JOB_FIELDS = [
  ...Object.keys(lifecycleFields).filter((name) => name !== 'allowNonRestoredState'),
  'cleanupPolicy',
  'cancelRequested',
  'autoSavepointSeconds',
  'takeSavepointOnUpgrade',
  'maxStateAgeToRestoreSeconds',
];

/**
 * The part of a spec that only new pods can take up. Everything left out here applies to running ones. Revisions
 * are named after its hash, so it must stay the same from release to release.
 */
export function restartKeyOf(spec: FlinkClusterSpec): unknown {
  const {
    podDisruptionBudget,
    revisionHistoryLimit,
    recreateOnUpdate,
    rollbackAfterSeconds,
    batchScheduler,
    networkPolicy,
    ...cluster
  } = spec;
  const {
    accessScope,
    ServiceAnnotations,
    ServiceLabels,
    ingress,
    replicas: standbys,
    ...jobManager
  } = spec.jobManager;
  const { replicas, horizontalPodAutoscaler, ...taskManager } = spec.taskManager;
  return withoutDefaults(specSchema, {
    ...cluster,
    batchScheduler: batchScheduler && { ...batchScheduler, queue: undefined },
    jobManager: {
      ...jobManager,
      // A Service cannot gain or lose its address, and a new Service cuts the TaskManagers off.
      accessScope: accessScope === 'Headless' ? accessScope : undefined,
      replicas: isNativeSpec(spec) ? standbys : undefined,
    },
    taskManager,
    job:
      spec.job &&
      Object.fromEntries(Object.entries(spec.job).filter(([key]) => !LIVE_JOB_FIELDS.includes(key))),
  });
}
