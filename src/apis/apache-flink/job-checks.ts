// The rules about `spec.job` that hold for both kinds that have one.
import { checkLifecycle, PASSWORD_IN_LOCATION } from '../../engines/flink/checks/lifecycle.ts';
import { pendingNonce } from '../../engines/flink/lifecycle/nonces.ts';
import { hasSavepointDirectory } from '../../engines/flink/lifecycle/savepoint-directory.ts';
import type { ClusterModel } from '../../engines/flink/model/cluster.ts';
import type { JobState } from '../../engines/flink/model/job-state.ts';
import type { JobPolicy } from '../../engines/flink/model/job.ts';
import { checkpointDirectoryOf, propertyOf } from '../../engines/flink/model/properties.ts';
import { CHECKPOINTS_KEY, SAVEPOINTS_KEY } from '../../engines/flink/model/property-names.ts';
import { isAtLeast } from '../../engines/flink/model/version.ts';
import type { FieldPath, Finding } from '../../schema/finding.ts';
import { hasPassword } from '../../schema/secrets/secret-patterns.ts';
import { invalid, unused, warning } from '../../schema/spec-findings.ts';
import type { JobSpec } from './job-fields.ts';
import { INTERVAL_KEY } from './job-policy.ts';
import { OPERATOR_PREFIX } from './operator-keys.ts';

export function* checkJobFields({ restart, initialSavepointPath = '' }: JobSpec): Generator<Finding> {
  yield* checkLifecycle({ restart }, ['job']);
  if (hasPassword(initialSavepointPath)) yield invalid(['job', 'initialSavepointPath'], PASSWORD_IN_LOCATION);
}

/** The fields that ask for snapshots of this type. */
function requestsFor(type: 'savepoint' | 'checkpoint', policy: JobPolicy): FieldPath[] {
  return [
    ...(policy.nonces?.[type] ? [['job', `${type}TriggerNonce`]] : []),
    ...(policy[`${type}Schedule`]
      ? [['flinkConfiguration', `${OPERATOR_PREFIX}periodic.${type}.interval`]]
      : []),
  ];
}

/** `cluster` is what the job runs on. For a session job, it has the job's own properties over the cluster's. */
export function* checkJobPolicy(
  policy: JobPolicy,
  cluster: ClusterModel,
  job: JobState | undefined,
): Generator<Finding> {
  if (pendingNonce(policy, job, 'redeploy') && !policy.fromSavepoint)
    yield invalid(
      ['job', 'initialSavepointPath'],
      'savepointRedeployNonce has changed, which starts the job from this path; set it, or undo that change',
    );
  const directory = checkpointDirectoryOf(cluster);
  if (policy.upgradeFrom !== 'empty' && !directory)
    yield invalid(
      ['flinkConfiguration', CHECKPOINTS_KEY],
      "an upgradeMode that keeps state needs a place for checkpoints; set it here, or in the operator's --flink-defaults",
    );
  if (
    policy.upgradeFrom === 'empty' &&
    (directory ?? propertyOf(cluster, INTERVAL_KEY) ?? job?.checkpointing)
  )
    yield warning(
      ['job', 'upgradeMode'],
      "the job has checkpoints, but stateless, the default, drops them at every upgrade and resume; to keep the job's state, set savepoint or last-state",
    );
  if (!hasSavepointDirectory(cluster))
    for (const path of requestsFor('savepoint', policy))
      yield unused(path, `savepoints have nowhere to go that outlives the pods; set ${SAVEPOINTS_KEY}`);
  if (!isAtLeast(cluster.version, 1, 17))
    for (const path of requestsFor('checkpoint', policy))
      yield unused(path, 'Flink before 1.17 cannot be asked for a checkpoint; remove it');
}
