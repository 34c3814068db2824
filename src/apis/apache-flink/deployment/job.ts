// The job of a FlinkDeployment that is an application.
import type { ClusterJob, Properties } from '../../../engines/flink/model/cluster.ts';
import type { HealthCheck } from '../../../engines/flink/model/job.ts';
import { parseFlinkDuration } from '../../../engines/flink/model/properties.ts';
import type { JobSpec } from '../job-fields.ts';
import { toJobPolicy } from '../job-policy.ts';
import { readOperatorKeys, type OperatorSettings } from '../operator-keys.ts';
import { toProgram } from './program.ts';
import type { DeploymentSpec } from './schema.ts';

function toHealthCheck(keys: OperatorSettings, configuration: Properties): HealthCheck {
  const timeoutMs = parseFlinkDuration(configuration['execution.checkpointing.timeout'] ?? '') ?? 600_000;
  const tries = (Number(configuration['execution.checkpointing.tolerable-failed-checkpoints']) || 0) + 2;
  const askedMs = keys['cluster.health-check.checkpoint-progress.window'] ?? 0;
  return {
    restarts: keys['cluster.health-check.restarts.threshold'],
    windowMs: keys['cluster.health-check.restarts.window'],
    checkpointWindowMs: keys['cluster.health-check.checkpoint-progress.enabled']
      ? (intervalMs) => Math.max(askedMs, tries * Math.max(intervalMs, timeoutMs))
      : undefined,
  };
}

export function toJob(
  spec: DeploymentSpec,
  job: JobSpec,
  parallelism: number,
  configuration: Properties,
): ClusterJob {
  const keys = readOperatorKeys(configuration);
  return {
    ...toProgram(spec, job, configuration),
    fetchesJarOnEdit: true,
    policy: {
      ...toJobPolicy(job, configuration, spec.restartNonce),
      healthCheck: keys['cluster.health-check.enabled'] ? toHealthCheck(keys, configuration) : undefined,
      keepEndedMs: keys['jm-deployment.shutdown-ttl'],
    },
    mode: 'Application',
    parallelism,
    allowNonRestoredState: job.allowNonRestoredState,
    cleanup: { suspended: 'DeleteCluster' },
  };
}
