// What a job needs before a hub may start it in another cluster while its own is out of reach.
import { TENURE_ANNOTATION, tenureOf } from '../../../contracts/handover.ts';
import { hasConsistentListings, qualified } from '../../../guard/storage/schemes.ts';
import { invalidAt, type Finding } from '../../../schema/finding.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { refusal } from '../../../schema/spec-findings.ts';
import { canBeGuarded } from '../lifecycle/guard-request.ts';
import { hasLauncher, type ClusterModel } from '../model/cluster.ts';
import {
  checkpointDirectoryOf,
  isHighlyAvailable,
  propertyOf,
  savepointDirectoryOf,
  writtenProperties,
} from '../model/properties.ts';
import { AVAILABILITY_KEY, CHECKPOINTS_KEY } from '../model/property-names.ts';
import { volumeOf } from '../model/storage.ts';
import { isAtLeast } from '../model/version.ts';

const SHARED_STORES = 's3://, gs://, abfs[s]://, wasb[s]:// or hdfs://<name>';

/** A job may be lost just as it stops, and the next copy must then find the savepoint that committed its output. */
function isSavepointInReach(model: ClusterModel, savepoints: string): boolean {
  const location = qualified(savepoints, writtenProperties(model));
  const volume = volumeOf(model.jobManager, location);
  return (
    hasConsistentListings(location) &&
    (volume === undefined || volume === volumeOf(model.jobManager, checkpointDirectoryOf(model) ?? ''))
  );
}

export function* checkFencing(model: ClusterModel): Generator<Finding> {
  const { fields } = model;
  if (hasLauncher(model))
    yield refusal(
      fields.native,
      `Flink restarts a native JobManager by itself; use ${fields.phrases.standaloneJob}`,
    );
  else if (!model.job)
    yield refusal(fields.job, 'a session cluster has no job of its own to fail over; add one');
  if (model.job?.policy.upgradeFrom === 'empty')
    yield refusal(
      fields.job,
      `a job that drops its state cannot be failed over with it; set ${model.jobWording.keepState}`,
    );
  if (!isAtLeast(model.version, 1, 15)) yield refusal(fields.version, 'fencing needs Flink 1.15 or later');
  else if (
    !canBeGuarded(model) ||
    !hasConsistentListings(checkpointDirectoryOf(model) ?? '') ||
    /jobmanager/i.test(propertyOf(model, 'execution.checkpointing.storage', 'state.checkpoint-storage') ?? '')
  )
    yield refusal(
      [...fields.properties, CHECKPOINTS_KEY],
      `checkpoints must go to a store whose listings are known to be consistent: ${SHARED_STORES}, or file:// on a volume that all pods mount and all members share`,
    );
  if (!propertyOf(model, 'execution.checkpointing.interval'))
    yield refusal(
      [...fields.properties, 'execution.checkpointing.interval'],
      'a job with no checkpoints has nothing to resume from; set it, even if main() does too',
    );
  if (isHighlyAvailable(model))
    yield refusal(
      [...fields.properties, AVAILABILITY_KEY],
      "Flink's high availability would override the restore point; remove it, and the guard restarts a lost JobManager",
    );
  const savepoints = savepointDirectoryOf(model);
  if (savepoints && canBeGuarded(model) && !isSavepointInReach(model, savepoints))
    yield refusal(
      fields.savepointsDir,
      `other members must see it; put it on ${SHARED_STORES}, or on the checkpoints' volume`,
    );
}

export function* checkTenure(object: KubeObject): Generator<Finding> {
  if (tenureOf(object) === 'unreadable')
    yield invalidAt(
      ['metadata', 'annotations', TENURE_ANNOTATION],
      "only a hub writes this, and this release cannot read it; upgrade the member's operator, or remove it",
    );
}
