// The rules about a cluster's own job: its jar, where its state goes, and what Spillway needs to follow it.
import { parseReference } from '../../../jars/reference.ts';
import type { Finding } from '../../../schema/finding.ts';
import { invalid, refusal, unused, warning } from '../../../schema/spec-findings.ts';
import { canBeGuarded } from '../lifecycle/guard-request.ts';
import { hasSavepointDirectory } from '../lifecycle/savepoint-directory.ts';
import type { ClusterJob, ClusterModel } from '../model/cluster.ts';
import { fieldName } from '../model/fields.ts';
import {
  checkpointDirectoryOf,
  isHighlyAvailable,
  mutualTlsKeyOf,
  propertyOf,
  savepointDirectoryOf,
} from '../model/properties.ts';
import { isDurable } from '../model/storage.ts';
import { isAtLeast } from '../model/version.ts';

export function* checkJar(
  { fields }: ClusterModel,
  { jar = '', jarPullSecret }: ClusterJob,
): Generator<Finding> {
  const isOci = jar.startsWith('oci://');
  if (isOci && !parseReference(jar))
    yield invalid(
      fields.jar,
      'this is not an OCI reference; write it like oci://registry.example.com/jobs/counter:1.2',
    );
  if (jarPullSecret && !isOci)
    yield unused(fields.jarPullSecret, `it applies only to an oci:// ${fields.jar.at(-1)}`);
}

export function* checkStateStorage(model: ClusterModel, { policy }: ClusterJob): Generator<Finding> {
  const { fields } = model;
  const takesCheckpoints =
    checkpointDirectoryOf(model) ?? propertyOf(model, 'execution.checkpointing.interval');
  const keepsState = policy.upgradeFrom !== 'empty';
  if (keepsState && takesCheckpoints && isAtLeast(model.version, 1, 15) && !canBeGuarded(model)) {
    const lost = isHighlyAvailable(model) ? '' : 'it stalls if its JobManager is lost, and ';
    const risk = `${lost}if it is deleted and created again, it does not find its state`;
    const remedy =
      'put execution.checkpointing.dir on an object store or HDFS, or on a volume that all pods mount (file://)';
    yield warning(fields.properties, `no guard can read this job's checkpoints, so ${risk}; ${remedy}`);
  }
  if (model.rollbackAfterSeconds !== undefined)
    yield unused(fields.sessionRollback, `it is for session clusters; set ${fieldName(fields.jobRollback)}`);
  const directory = savepointDirectoryOf(model);
  if (!directory && !hasSavepointDirectory(model)) {
    const message = `there is nowhere to put savepoints; set ${fieldName(fields.savepointsDir)}`;
    if (policy.savepointEveryMs) yield unused(fields.savepointInterval, message);
    if (policy.savepointGeneration) yield unused(fields.savepointGeneration, message);
  }
  if (keepsState && directory && !isDurable(model, directory)) {
    const remedy =
      'mount one persistent volume there on the JobManager and the TaskManagers, or use an object store';
    yield warning(
      policy.savepointsDir ? fields.savepointsDir : fields.properties,
      `savepoints would vanish with the pods, so upgrades will stall; ${remedy}`,
    );
  }
}

export function* checkJobSupport(model: ClusterModel, { policy }: ClusterJob): Generator<Finding> {
  const { fields } = model;
  if (policy.savepointFormatType && !isAtLeast(model.version, 1, 15))
    yield unused(fields.savepointFormat, 'Flink before 1.15 writes only the canonical format');
  yield* checkRestAccess(model);
}

export function* checkRestAccess(model: ClusterModel): Generator<Finding> {
  const key = mutualTlsKeyOf(model);
  if (key)
    yield refusal(
      [...model.fields.properties, key],
      "Spillway has no client certificate for Flink's REST API; set it to false, and limit who reaches the port with a NetworkPolicy",
    );
}
