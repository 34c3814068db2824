// What a job needs before a hub may start it elsewhere while it is out of reach.
import type { Finding } from '../../../schema/finding.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { TENURE_ANNOTATION, tenureOf } from '../../../contracts/handover.ts';
import { hasConsistentListings, qualified } from '../../../guard/storage/schemes.ts';
import { canBeGuarded } from '../lifecycle/guard-request.ts';
import { isNative } from '../model/mode.ts';
import {
  checkpointDirectoryOf,
  isHighlyAvailable,
  propertyOf,
  savepointDirectoryOf,
  writtenProperties,
} from '../model/properties.ts';
import type { ClusterSpec } from '../model/spec.ts';
import { volumeOf } from '../model/storage.ts';
import { isAtLeast, versionOf } from '../model/version.ts';
import { refusal } from '../../../schema/spec-findings.ts';

const SHARED_STORES = 's3://, gs://, abfs[s]://, wasb[s]:// or hdfs://<name>';

/** A job may be lost just as it stops, and the next copy must then find the savepoint that committed its output. */
function isSavepointInReach(spec: ClusterSpec, savepoints: string): boolean {
  const location = qualified(savepoints, writtenProperties(spec));
  const volume = volumeOf(spec.jobManager, location);
  return (
    hasConsistentListings(location) &&
    (volume === undefined || volume === volumeOf(spec.jobManager, checkpointDirectoryOf(spec) ?? ''))
  );
}

export function* checkFencing(spec: ClusterSpec): Generator<Finding> {
  if (isNative(spec))
    yield refusal(['nativeJobClusterJob'], 'Flink restarts a native JobManager by itself; use spec.job');
  else if (!spec.job) yield refusal(['job'], 'a session cluster has no job of its own to fail over; add one');
  if (!isAtLeast(versionOf(spec), 1, 15))
    yield refusal(['flinkVersion'], 'fencing needs Flink 1.15 or later');
  else if (
    !canBeGuarded(spec) ||
    !hasConsistentListings(checkpointDirectoryOf(spec) ?? '') ||
    /jobmanager/i.test(propertyOf(spec, 'execution.checkpointing.storage', 'state.checkpoint-storage') ?? '')
  )
    yield refusal(
      ['flinkProperties', 'execution.checkpointing.dir'],
      `checkpoints must go to a store whose listings are known to be consistent: ${SHARED_STORES}, or file:// on a volume that all pods mount and all members share`,
    );
  if (!propertyOf(spec, 'execution.checkpointing.interval'))
    yield refusal(
      ['flinkProperties', 'execution.checkpointing.interval'],
      'a job with no checkpoints has nothing to resume from; set it, even if main() does too',
    );
  if (isHighlyAvailable(spec))
    yield refusal(
      ['flinkProperties', 'high-availability.type'],
      "Flink's high availability would override the restore point; remove it, and the guard restarts a lost JobManager",
    );
  const savepoints = savepointDirectoryOf(spec);
  if (savepoints && canBeGuarded(spec) && !isSavepointInReach(spec, savepoints))
    yield refusal(
      ['job', 'savepointsDir'],
      `other members must see it; put it on ${SHARED_STORES}, or on the checkpoints' volume`,
    );
}

export function* checkTenure(object: KubeObject): Generator<Finding> {
  if (tenureOf(object) === 'unreadable')
    yield {
      severity: 'invalid',
      path: ['metadata', 'annotations', TENURE_ANNOTATION],
      message:
        "only a hub writes this, and this release cannot read it; upgrade the member's operator, or remove it",
    };
}
