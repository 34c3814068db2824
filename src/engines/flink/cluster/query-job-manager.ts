// Asks a cluster's JobManager about its job, or for a session cluster only whether it answers.
import { markFaultyIfOverdue } from '../lifecycle/endpoint.ts';
import { observeEndpoint, observeJob, type JobManagerReport } from '../client/observe.ts';
import { hasRestorePoint, launchNumber } from '../lifecycle/record.ts';
import type { FlinkRest } from '../client/rest.ts';
import type { FlinkCluster } from '../model/cluster.ts';
import { propertyOf } from '../model/properties.ts';
import type { ClusterSpec } from '../model/spec.ts';
import { isAtLeast, versionOf } from '../model/version.ts';
import { startOf } from '../pod-state.ts';
import type { SpecAssessment } from './assess-spec.ts';
import { liveJobManager, type LaunchResources } from './live-children.ts';
import { recordOf } from './plan.ts';

const DOWN: JobManagerReport = { type: 'down' };

/** The operator speaks only plain HTTP. */
const hasTls = (spec: ClusterSpec): boolean =>
  propertyOf(spec, 'security.ssl.rest.enabled', 'security.ssl.enabled')?.toLowerCase() === 'true';

async function ask(
  { metadata, status }: FlinkCluster,
  { running }: SpecAssessment,
  { rest, isStopping }: { rest: FlinkRest; isStopping: boolean },
): Promise<JobManagerReport> {
  const record = recordOf(status);
  if (!record)
    return running.job || hasTls(running) || metadata.deletionTimestamp ? DOWN : observeEndpoint(rest);
  if (hasRestorePoint(record.job)) return DOWN;
  const { currentRevision, launchId, adopted } = status?.revision ?? {};
  return observeJob(rest, record, {
    launch: launchNumber(currentRevision),
    anyJob: adopted === launchId || !isAtLeast(versionOf(running), 1, 15),
    stopping: isStopping,
  });
}

export async function queryJobManager(
  cluster: FlinkCluster,
  assessment: SpecAssessment,
  launch: LaunchResources,
  means: { rest: FlinkRest; isStopping: boolean },
): Promise<JobManagerReport> {
  const startedAt = startOf(liveJobManager(launch));
  return startedAt ? markFaultyIfOverdue(await ask(cluster, assessment, means), startedAt, Date.now()) : DOWN;
}
