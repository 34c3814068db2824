// One pass over a FlinkCluster, as a pure function.
//
// A pass either records or acts. If it learns or decides anything about the job or the revision, it only
// stores that; effects come in the next pass, from what is stored. So every id is in status before the
// call that uses it, and nothing is deleted before its outcome has been written down.
import type { Verdict } from '../../api/conditions.ts';
import { sameJson } from '../../api/json.ts';
import type { ChildAction } from '../../runtime/child-plan.ts';
import { planClusterChildren } from './child-plan.ts';
import type { Intent } from './intent.ts';
import {
  applicationLauncher,
  isReady,
  launchedAs,
  submitterLauncher,
  type Inventory,
  type Launched,
} from './inventory.ts';
import { hasEnded, type JobView } from './job/observe.ts';
import { isSettled, type JobRecord } from './job/record.ts';
import { trackJob } from './job/track.ts';
import type { FlinkCluster } from './model/cluster.ts';
import { isHighlyAvailable, statisticsCacheMs } from './model/properties.ts';
import { redact } from './model/secrets.ts';
import type { ClusterStatus } from './model/status.ts';
import { planUpgrade, type JobFacts, type Progress } from './upgrade.ts';

export interface Observation {
  inventory: Inventory;
  view: JobView;
  now: number;
}

export interface Plan {
  /** The revision and the job's record. The rest is filled in after the actions. */
  status: ClusterStatus;
  /** What a pending upgrade is waiting for. */
  waiting?: Verdict;
  /** This plan commits to giving up what runs, so what replaces it must be known to be acceptable. */
  isDisruptive: boolean;
  childActions: ChildAction[];
  jobAction?: 'stop' | 'cancel';
  /** `idle` if only a change in Kubernetes can bring news, `poll` if Flink can too. */
  again: 'now' | 'closely' | 'soon' | 'poll' | 'idle';
}

export function recordOf(status: ClusterStatus | undefined): JobRecord | undefined {
  const job = status?.components?.job;
  return job && { job, savepoint: status.savepoint };
}

function withRecord(status: ClusterStatus | undefined, { revision, record }: Progress): ClusterStatus {
  if (!revision.launchId) return { ...status };
  return {
    ...status,
    revision,
    ...(record && { savepoint: record.savepoint, components: { ...status?.components, job: record.job } }),
  };
}

function sightJob(
  stored: JobRecord,
  { running }: Intent,
  launched: Launched,
  { view, now }: Observation,
): JobFacts {
  const found = stored.job.submitterName ? submitterLauncher(launched) : applicationLauncher(launched);
  const launcher =
    found.type === 'exited' ? { ...found, cause: found.cause && redact(running, found.cause) } : found;
  const { jobManager, taskManager, stale } = launched;
  const record = trackJob(stored, {
    view,
    launcher,
    canLaunch:
      stale.length === 0 &&
      isReady(jobManager, 1) &&
      isReady(taskManager, taskManager?.spec.replicas ?? 1) &&
      view.type === 'answered',
    highlyAvailable: isHighlyAvailable(running),
    statisticsCacheMs: statisticsCacheMs(running),
    now,
  });
  return { record, view, launcher };
}

function jobActionFor({ job, savepoint }: JobRecord, view: JobView): Plan['jobAction'] {
  if (view.type !== 'answered' || !view.job || hasEnded(view.job)) return undefined;
  if (savepoint?.state === 'InProgress') return view.trigger?.type === 'unknown' ? 'stop' : undefined;
  return job.cancelledForUpdate && view.job.state !== 'CANCELLING' ? 'cancel' : undefined;
}

function paceFor(record: JobRecord | undefined, { view, now }: Observation): Plan['again'] {
  if (!record || isSettled(record.job) || view.type === 'down') return 'idle';
  const { job, savepoint } = record;
  // Output is paused from the savepoint on, so its end is worth noticing quickly.
  if (savepoint?.state === 'InProgress')
    return now - Date.parse(savepoint.triggerTime ?? '') < 30_000 ? 'closely' : 'soon';
  const isStarting =
    now - Date.parse(job.deployTime ?? '') < 300_000 && !(view.type === 'answered' && view.job?.tasksRunning);
  return isStarting || job.completionTime || job.cancelledForUpdate ? 'soon' : 'poll';
}

export function planCluster(cluster: FlinkCluster, intent: Intent, observation: Observation): Plan {
  const { metadata, spec, status: stored } = cluster;
  const { inventory, view, now } = observation;
  const still = { isDisruptive: false, childActions: [] };
  if (intent.handsOff) return { ...still, status: { ...stored }, again: 'idle' };

  const record = recordOf(stored);
  const facts =
    record &&
    sightJob(record, intent, launchedAs(metadata.name, inventory, stored?.revision?.launchId), observation);
  const progress = planUpgrade(cluster, intent, facts, now);
  const status = withRecord(stored, progress);
  const isFirst = !stored?.revision?.launchId;
  // A new session cluster has no ids to lose, and recording first would double its status writes.
  const mayAct =
    (isFirst && !spec.job) ||
    (sameJson(status.revision, stored?.revision) && sameJson(recordOf(status), record));
  if (!mayAct) {
    const isDisruptive = !isFirst && progress.step !== undefined && progress.step !== 'wait';
    return { ...still, status, waiting: progress.waiting, isDisruptive, again: 'now' };
  }

  const launched = launchedAs(metadata.name, inventory, status.revision?.launchId);
  return {
    ...still,
    status,
    waiting: progress.waiting,
    childActions:
      isFirst || intent.knowsRunning
        ? planClusterChildren(cluster, status, intent, { inventory, launched })
        : [],
    jobAction: record && jobActionFor(record, view),
    again: paceFor(record, observation),
  };
}
