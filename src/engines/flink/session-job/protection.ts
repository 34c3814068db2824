// What a session job is protected against, which is mostly up to its session cluster.
import { DEFAULT_SETTINGS } from '../../../runtime/settings/settings.ts';
import { isSameKind } from '../../../schema/group-kind.ts';
import type { KubeObject } from '../../../schema/object.ts';
import type { HazardAnswer, Protection } from '../../../schema/protection.ts';
import type { ClusterResource } from '../cluster/adapter.ts';
import { assessProtection } from '../lifecycle/protection.ts';
import { withoutNumber } from '../model/naming.ts';
import type { SessionJobState } from '../model/session-job.ts';
import type { SessionHost, SessionJob } from './adapter.ts';
import type { SessionJobObservation } from './observation.ts';
import type { SessionJobPlan } from './plan.ts';

function unknownProtection(message: string, advice?: string): Protection {
  const unknown: HazardAnswer = { answer: 'unknown', message };
  return { upgrade: unknown, crash: unknown, lostCluster: unknown, advice };
}

export function liveProtection(
  { job, revision, session: home }: SessionJobState,
  { desired }: SessionJobPlan,
  { job: { model }, sessions, settings: { guardImage } }: SessionJobObservation,
): Protection {
  const present = sessions.get(home?.name ?? '');
  const target = sessions.get(model.cluster)?.model ? sessions.get(model.cluster) : present;
  if (!target?.model) return unknownProtection('That depends on its session cluster, which is not there.');
  const cluster = present?.outgoing ?? present?.model;
  const isChanged =
    desired.isChanged && desired.wanted?.name !== withoutNumber(revision?.currentRevision ?? '');
  return assessProtection({
    cluster: target.model,
    policy: model.policy,
    wording: model.wording,
    isSessionJob: true,
    isSessionUnfenced: target.revision !== undefined && !target.lease,
    guardImage,
    launch: job &&
      cluster && { job, revision, cluster, isOutdated: isChanged || present?.outgoing !== undefined },
  });
}

/** From manifests alone. `others` are those that are applied with the job's. */
export function manifestProtection(
  { metadata, model }: SessionJob,
  host: SessionHost,
  others: KubeObject[],
): Protection {
  const found = others.findLast(
    (other): other is ClusterResource =>
      isSameKind(other, host.resource) &&
      other.metadata.name === model.cluster &&
      other.metadata.namespace === metadata.namespace,
  );
  const cluster = found && host.toModel(found, found.spec);
  if (!cluster || cluster.job)
    return unknownProtection('That depends on its session cluster.', "Pass that cluster's manifest too.");
  const { policy, wording } = model;
  return assessProtection({
    cluster,
    policy,
    wording,
    isSessionJob: true,
    guardImage: DEFAULT_SETTINGS.guardImage,
  });
}
