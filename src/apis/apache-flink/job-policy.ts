// Translates `spec.job` into what the Flink lifecycle is asked to do, for both kinds that have one.
import type { Properties } from '../../engines/flink/model/cluster.ts';
import { fieldName } from '../../engines/flink/model/fields.ts';
import type { JobPolicy, JobWording } from '../../engines/flink/model/job.ts';
import { SAVEPOINTS_KEY } from '../../engines/flink/model/property-names.ts';
import type { JobSpec } from './job-fields.ts';

const redeployFrom = (state: string): string =>
  `spec.job.initialSavepointPath to ${state}, and spec.job.savepointRedeployNonce to a new value`;

export const JOB_WORDING: JobWording = {
  fields: {
    stop: 'spec.job.state',
    restart: 'spec.restartNonce',
    restartSavepoint: 'spec.job.initialSavepointPath',
    fromSavepoint: 'spec.job.initialSavepointPath',
    savepointGeneration: 'spec.job.savepointTriggerNonce',
    savepointsDir: fieldName(['flinkConfiguration', SAVEPOINTS_KEY]),
    maxStateAge: 'its limit',
  },
  upgradeFromCheckpoint: 'spec.job.upgradeMode to last-state',
  restartFromLatest: redeployFrom("the job's newest checkpoint or savepoint"),
  latestInManifest: 'its newest checkpoint as spec.job.initialSavepointPath',
  restartFromSavepoint: redeployFrom,
  restartEmpty: 'give the resource another name',
};

/** `configuration` is the resource's effective one. */
export function toJobPolicy(job: JobSpec, configuration: Properties): JobPolicy {
  const { initialSavepointPath: savepoint, savepointRedeployNonce: nonce } = job;
  return {
    stop: job.state === 'suspended' ? 'suspend' : undefined,
    upgradeFrom: job.upgradeMode === 'last-state' ? 'checkpoint' : 'savepoint',
    restart: nonce === undefined ? undefined : { id: String(nonce), from: 'Savepoint', savepoint },
    fromSavepoint: savepoint,
    // The first launch uses this id up, so a path that is added or edited later rewinds nothing.
    fromSavepointId: 'initial',
    // Apache's operator rolls nothing back unless it is asked to.
    rollbackAfterSeconds:
      configuration['kubernetes.operator.deployment.rollback.enabled'] === 'true' ? 300 : 0,
  };
}
