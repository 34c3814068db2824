// What a FlinkJob is protected against, which is mostly up to its session cluster.
import { FLINK_CLUSTERS, type FlinkCluster } from '../../../apis/flinkoperator/resource.ts';
import { toModel } from '../../../apis/flinkoperator/to-model.ts';
import { DEFAULT_SETTINGS } from '../../../runtime/settings/settings.ts';
import type { KubeObject } from '../../../schema/object.ts';
import type { HazardAnswer, Protection } from '../../../schema/protection.ts';
import { assessProtection } from '../lifecycle/protection.ts';
import type { FlinkJob, FlinkJobStatus } from '../model/flink-job.ts';
import { jobWordingAt, toJobPolicy } from '../model/job-fields.ts';
import { withoutNumber } from '../model/naming.ts';
import type { SessionJobObservation, SessionJobPlan } from './plan.ts';

function unknownProtection(message: string, advice?: string): Protection {
  const outlook: HazardAnswer = { answer: 'unknown', message };
  return { upgrade: outlook, crash: outlook, lostCluster: outlook, advice };
}

export function flinkJobProtection(
  { spec }: FlinkJob,
  { job, revision, session: home }: FlinkJobStatus,
  { desired }: SessionJobPlan,
  { sessions, settings: { guardImage } }: SessionJobObservation,
): Protection {
  const present = sessions.get(home?.name ?? '');
  const target = sessions.get(spec.flinkCluster)?.spec ? sessions.get(spec.flinkCluster) : present;
  if (!target?.spec) return unknownProtection('That depends on its session cluster, which is not there.');
  const cluster = present?.outgoing ?? present?.spec;
  const isChanged =
    desired.isChanged && desired.wanted?.name !== withoutNumber(revision?.currentRevision ?? '');
  return assessProtection({
    cluster: target.spec,
    policy: toJobPolicy(spec),
    wording: jobWordingAt('spec', 'suspend'),
    session: target.name,
    isSessionUnfenced: target.revision !== undefined && !target.lease,
    guardImage,
    launch: job &&
      cluster && { job, revision, cluster, isOutdated: isChanged || present?.outgoing !== undefined },
  });
}

/** From manifests alone. */
export function protectionAmong({ metadata, spec }: FlinkJob, others: KubeObject[]): Protection {
  const found = others.findLast(
    (other): other is FlinkCluster =>
      other.kind === FLINK_CLUSTERS.kind &&
      other.metadata.name === spec.flinkCluster &&
      other.metadata.namespace === metadata.namespace,
  );
  const cluster = found && toModel(found, found.spec);
  if (!cluster || cluster.job)
    return unknownProtection('That depends on its session cluster.', "Pass that cluster's manifest too.");
  return assessProtection({
    cluster,
    policy: toJobPolicy(spec),
    wording: jobWordingAt('spec', 'suspend'),
    session: spec.flinkCluster,
    guardImage: DEFAULT_SETTINGS.guardImage,
  });
}
