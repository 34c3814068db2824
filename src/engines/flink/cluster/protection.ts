// What a FlinkCluster's job is protected against: by its manifest alone, or as it runs.
import { readableTenureOf } from '../../../contracts/handover.ts';
import type { Settings } from '../../../runtime/settings/settings.ts';
import type { ConditionInput } from '../../../runtime/status/status.ts';
import { protectionCondition, type Protection } from '../../../schema/protection.ts';
import { assessProtection, type ProtectionInput } from '../lifecycle/protection.ts';
import type { FlinkCluster } from '../model/cluster.ts';
import { jobWordingAt, toJobPolicy } from '../model/job-fields.ts';
import { withoutNumber } from '../model/naming.ts';
import type { ClusterSpec } from '../model/spec.ts';
import type { ClusterStatus } from '../model/status.ts';
import type { SpecAssessment } from './assess-spec.ts';

/** Undefined for a session cluster. `cluster` has one mode. */
export function clusterProtection(
  cluster: ClusterSpec,
  more: Pick<ProtectionInput, 'guardImage' | 'hasFailover' | 'launch'>,
): Protection | undefined {
  const { job } = cluster;
  if (!job) return undefined;
  const policy = toJobPolicy({
    ...job,
    takeSavepointOnUpdate: job.takeSavepointOnUpdate ?? job.takeSavepointOnUpgrade,
  });
  return assessProtection({ ...more, cluster, policy, wording: jobWordingAt('spec.job', 'cancelRequested') });
}

/** The condition that goes with this status, if the cluster has a job that is ours to speak of. */
export function protectionConditions(
  cluster: FlinkCluster,
  { revision, components: { job } = {} }: ClusterStatus,
  { running, isChanged, name, specError, isUnmanaged }: SpecAssessment,
  { guardImage }: Settings,
): ConditionInput[] {
  // The intent was read before this pass, which may have launched the spec.
  const isOutdated = isChanged && name !== withoutNumber(revision?.currentRevision ?? '');
  const launched = isChanged && !isOutdated ? cluster.spec : running;
  const protection = clusterProtection(specError ? running : cluster.spec, {
    guardImage,
    hasFailover: readableTenureOf(cluster)?.isFenced,
    launch: job && { job, revision, cluster: launched, isOutdated: isOutdated && !specError },
  });
  return protection && !isUnmanaged ? [protectionCondition(protection)] : [];
}
