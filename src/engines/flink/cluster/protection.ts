// What the state of a cluster's job is protected against: by its manifest alone, or as it runs.
import { readableTenureOf } from '../../../contracts/handover.ts';
import type { ConditionInput } from '../../../runtime/status/status.ts';
import { protectionCondition, type Protection } from '../../../schema/protection.ts';
import { assessProtection, type ProtectionInput } from '../lifecycle/protection.ts';
import type { ClusterState } from '../model/cluster-state.ts';
import type { ClusterModel } from '../model/cluster.ts';
import { withoutNumber } from '../model/naming.ts';
import type { ClusterObservation } from './observation.ts';

/** Undefined for a session cluster. */
export function clusterProtection(
  model: ClusterModel,
  more: Pick<ProtectionInput, 'guardImage' | 'hasFailover' | 'launch'>,
): Protection | undefined {
  return (
    model.job &&
    assessProtection({ ...more, cluster: model, policy: model.job.policy, wording: model.jobWording })
  );
}

/** The condition that goes with the state after this pass, if the cluster has a job that Spillway manages. */
export function protectionConditions(
  { revision, job }: ClusterState,
  { cluster, assessment, settings }: ClusterObservation,
): ConditionInput[] {
  const { running, isChanged, name, specError, isUnmanaged } = assessment;
  // The assessment was made before this pass's plan, which may have launched the spec.
  const isOutdated = isChanged && name !== withoutNumber(revision?.currentRevision ?? '');
  const launched = isChanged && !isOutdated ? cluster.model : running;
  const protection = clusterProtection(specError ? running : cluster.model, {
    guardImage: settings.guardImage,
    hasFailover: readableTenureOf(cluster)?.isFenced,
    launch: job && { job, revision, cluster: launched, isOutdated: isOutdated && !specError },
  });
  return protection && !isUnmanaged ? [protectionCondition(protection)] : [];
}
