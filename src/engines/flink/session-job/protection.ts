// What a session job is protected against, which is mostly up to its session cluster.
import { DEFAULT_SETTINGS } from '../../../runtime/settings/settings.ts';
import { isSameKind } from '../../../schema/group-kind.ts';
import type { KubeObject } from '../../../schema/object.ts';
import type { HazardAnswer, Protection } from '../../../schema/protection.ts';
import type { ClusterResource } from '../cluster/adapter.ts';
import { canBeGuarded } from '../lifecycle/guard-request.ts';
import { assessProtection } from '../lifecycle/protection.ts';
import type { ClusterModel } from '../model/cluster.ts';
import { isFencedByFlink } from '../model/fence.ts';
import { fieldName } from '../model/fields.ts';
import { withoutNumber } from '../model/naming.ts';
import { CHECKPOINTS_KEY } from '../model/property-names.ts';
import type { SessionJobModel, SessionJobState } from '../model/session-job.ts';
import type { SessionHost, SessionJob } from './adapter.ts';
import type { SessionJobObservation } from './observation.ts';
import type { SessionJobPlan } from './plan.ts';
import { withJobProperties } from './properties.ts';

function unknownProtection(message: string, advice?: string): Protection {
  const unknown: HazardAnswer = { answer: 'unknown', message };
  return { upgrade: unknown, crash: unknown, lostCluster: unknown, advice };
}

function assessOn(
  session: ClusterModel,
  { policy, wording, properties, impliedProperties }: SessionJobModel,
  input: Pick<Parameters<typeof assessProtection>[0], 'guardImage' | 'isSessionUnfenced' | 'launch'>,
): Protection {
  const cluster = withJobProperties(session, { ...impliedProperties, ...properties });
  const whole = { ...input, cluster, policy, wording, isSessionJob: true };
  if (!canBeGuarded(cluster) || canBeGuarded(session) || isFencedByFlink(session))
    return assessProtection(whole);
  // A JobManager keeps its lease under the cluster's checkpoint directory, and here only the job has one.
  const { owner, fields } = session;
  const advice = `To fence the job, set ${CHECKPOINTS_KEY} in ${fieldName(fields.properties)} of ${owner.kind} ${owner.name} too.`;
  return { ...assessProtection({ ...whole, isSessionUnfenced: true }), advice };
}

export function liveProtection(
  { job, revision, session: home }: SessionJobState,
  { desired }: SessionJobPlan,
  { job: { model }, running, sessions, settings: { guardImage } }: SessionJobObservation,
): Protection {
  const present = sessions.get(home?.name ?? '');
  const target = sessions.get(model.cluster)?.model ? sessions.get(model.cluster) : present;
  if (!target?.model) return unknownProtection('That depends on its session cluster, which is not there.');
  const cluster = withJobProperties(present?.outgoing ?? present?.model, {
    ...model.impliedProperties,
    ...running?.properties,
  });
  const isChanged =
    desired.isChanged && desired.wanted?.name !== withoutNumber(revision?.currentRevision ?? '');
  return assessOn(target.model, model, {
    isSessionUnfenced: target.revision !== undefined && !target.lease,
    guardImage,
    launch: job &&
      cluster && { job, revision, cluster, isOutdated: isChanged || present?.outgoing !== undefined },
  });
}

/** From manifests alone. `others` are those that are applied with the job's. */
export function manifestProtection(job: SessionJob, host: SessionHost, others: KubeObject[]): Protection {
  const { metadata, model, adapter } = job;
  const found = others.findLast(
    (other): other is ClusterResource =>
      isSameKind(other, host.resource) &&
      other.metadata.name === model.cluster &&
      other.metadata.namespace === metadata.namespace,
  );
  const cluster = found && host.toModel(found, found.spec);
  if (!cluster || cluster.job)
    return unknownProtection('That depends on its session cluster.', "Pass that cluster's manifest too.");
  return assessOn(cluster, adapter.toModel(job, cluster), { guardImage: DEFAULT_SETTINGS.guardImage });
}
