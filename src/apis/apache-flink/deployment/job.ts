// The job of a FlinkDeployment that is an application.
import type { ClusterJob, Properties } from '../../../engines/flink/model/cluster.ts';
import type { JobSpec } from '../job-fields.ts';
import { toJobPolicy } from '../job-policy.ts';
import { toProgram } from './program.ts';

export function toJob(job: JobSpec, parallelism: number, configuration: Properties): ClusterJob {
  return {
    ...toProgram(job),
    policy: toJobPolicy(job, configuration),
    mode: 'Application',
    parallelism,
    allowNonRestoredState: job.allowNonRestoredState,
    cleanup: { suspended: 'DeleteCluster' },
  };
}
