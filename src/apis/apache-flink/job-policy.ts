// Translates `spec.job` into what the Flink lifecycle is asked to do, for both kinds that have one.
import type { Properties } from '../../engines/flink/model/cluster.ts';
import { fieldName } from '../../engines/flink/model/fields.ts';
import { jobWordingAt } from '../../engines/flink/model/job-fields.ts';
import type { JobPolicy, JobWording } from '../../engines/flink/model/job.ts';
import { SAVEPOINTS_KEY } from '../../engines/flink/model/property-names.ts';
import type { JobSpec } from './job-fields.ts';
import { readOperatorKeys, type OperatorSettings } from './operator-keys.ts';

export const INTERVAL_KEY = 'execution.checkpointing.interval';
/** The history is part of status, which must stay small. */
const LONGEST_HISTORY = 100;

const UPGRADE_FROM = { stateless: 'empty', savepoint: 'savepoint', 'last-state': 'checkpoint' } as const;

const OWN_WORDING = jobWordingAt('spec.job', 'state');

export const JOB_WORDING: JobWording = {
  ...OWN_WORDING,
  fields: {
    ...OWN_WORDING.fields,
    restart: 'spec.restartNonce',
    fromSavepoint: 'spec.job.initialSavepointPath',
    savepointsDir: fieldName(['flinkConfiguration', SAVEPOINTS_KEY]),
  },
  upgradeFromCheckpoint: 'spec.job.upgradeMode to last-state',
  keepState: 'spec.job.upgradeMode to savepoint or last-state',
};

/** The properties that the job has unless its configuration says otherwise. */
export function impliedByUpgradeMode(job: JobSpec | undefined): Properties {
  return job?.upgradeMode === 'last-state' ? { [INTERVAL_KEY]: '5 min' } : {};
}

/** 0 if nothing is rolled back, which is the default of Apache's operator. */
export function toRollbackSeconds(configuration: Properties): number {
  const keys = readOperatorKeys(configuration);
  return keys['deployment.rollback.enabled']
    ? Math.ceil(keys['deployment.readiness.timeout'] / 1000) || 1
    : 0;
}

function toDeletion(keys: OperatorSettings, isStateless: boolean): JobPolicy['onDeletion'] {
  const isAsked = keys['job.savepoint-on-deletion'];
  if (isAsked && keys['job.drain-on-savepoint-deletion']) return 'drain';
  return (isAsked ?? !isStateless) ? 'savepoint' : 'cancel';
}

function toHistory(keys: OperatorSettings): Partial<JobPolicy> {
  if (!keys['savepoint.cleanup.enabled']) return {};
  return {
    savepointHistoryLimit: Math.min(keys['savepoint.history.max.count'] || 1, LONGEST_HISTORY),
    savepointMaxAgeMs: keys['savepoint.history.max.age'],
    keptSavepoints: keys['savepoint.dispose-on-delete'] ? 'user requested' : 'all',
  };
}

/** `configuration` is the resource's effective one. */
export function toJobPolicy(
  job: JobSpec,
  configuration: Properties,
  restartNonce?: number | bigint,
): JobPolicy {
  const keys = readOperatorKeys(configuration);
  const upgradeFrom = UPGRADE_FROM[job.upgradeMode ?? 'stateless'];
  const needsSavepoint = !keys['job.upgrade.last-state-fallback.enabled'];
  return {
    stop: job.state === 'suspended' ? 'suspend' : undefined,
    suspendsLikeUpgrade: true,
    upgradeFrom,
    needsSavepoint,
    savepointDeadlineSeconds: needsSavepoint && upgradeFrom === 'savepoint' ? 0 : undefined,
    maxCheckpointAgeMs: keys['job.upgrade.last-state.max.allowed.checkpoint.age'] ?? Infinity,
    onDeletion: toDeletion(keys, upgradeFrom === 'empty'),
    ignoresEarlierState: upgradeFrom === 'empty' || Boolean(job.initialSavepointPath),
    restart: job.restart,
    savepointGeneration: job.savepointGeneration,
    nonces: {
      restart: restartNonce?.toString(),
      redeploy: job.savepointRedeployNonce?.toString(),
      savepoint: job.savepointTriggerNonce?.toString(),
      checkpoint: job.checkpointTriggerNonce?.toString(),
    },
    fromSavepoint: job.initialSavepointPath || undefined,
    // The first launch uses this id up, so a path that is added or edited later rewinds nothing.
    fromSavepointId: 'initial',
    savepointFormatType: keys['savepoint.format.type'],
    savepointSchedule: keys['periodic.savepoint.interval'] || undefined,
    checkpointSchedule: keys['periodic.checkpoint.interval'] || undefined,
    // Flink refuses a request for an incremental checkpoint.
    checkpointType: keys['checkpoint.type'] === 'FULL' ? 'FULL' : 'CONFIGURED',
    ...toHistory(keys),
    restartsOnLoss: true,
    restartsOnFailure: keys['job.restart.failed'],
    rollbackAfterSeconds: toRollbackSeconds(configuration),
  };
}
