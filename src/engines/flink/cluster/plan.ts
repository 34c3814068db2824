// One pass over a FlinkCluster, as a pure function.
//
// A pass either records or acts. If it learns or decides anything about the job or the revision, it only
// stores that; effects come in the next pass, from what is stored. So every id is in status before the
// call that uses it, and nothing is deleted before its outcome has been written down.
import { stalled, type Readiness } from '../../../schema/conditions.ts';
import { sameJson } from '../../../schema/json.ts';
import type { KubeObject } from '../../../schema/object.ts';
import type { ChildAction } from '../../../runtime/children/child-plan.ts';
import type { Settings } from '../../../runtime/settings/settings.ts';
import { jobActionFor, paceFor, type JobAction, type Pace } from '../job/effects.ts';
import { planFirstLaunch, planJob, type Progress } from '../job/lifecycle.ts';
import type { JobView } from '../job/observe.ts';
import type { JobRecord } from '../job/record.ts';
import type { Wishes } from '../job/situation.ts';
import { standbyCheckReadiness } from '../job/succession.ts';
import type { FlinkCluster } from '../model/cluster.ts';
import type { FlinkJob } from '../model/flink-job.ts';
import { permitName } from '../model/naming.ts';
import type { ClusterStatus } from '../model/status.ts';
import { planClusterChildren } from './child-plan.ts';
import { pendingControl, planControl } from './control.ts';
import type { SpecAssessment } from './assess-spec.ts';
import { isWorkload, findLaunchResources, type LiveChildren } from './live-children.ts';
import { planPodDeletions } from './pod-plan.ts';
import type { Preflight } from './preflight.ts';
import { planSession, planSessionPreflight } from './session-plan.ts';
import { isPermitted, observeLaunch } from './observe-pods.ts';
import { findStartFailure } from './start-failure.ts';
import { buildDesiredJob } from './desired-job.ts';

export interface ClusterObservation {
  liveChildren: LiveChildren;
  view: JobView;
  /** Flink's high-availability ConfigMaps, read only when they may have to go. */
  haConfigMaps: KubeObject[];
  /** Read only when a session cluster's pods are to be replaced. */
  flinkJobs: FlinkJob[];
  settings: Settings;
  /** Its deletion has taken too long. */
  isOverdue: boolean;
  now: number;
}

export interface ClusterPlan {
  /** The revision and the job's record. The rest is filled in after the actions. */
  status: ClusterStatus;
  progress: Progress;
  /** Absent for a session cluster. */
  wishes?: Wishes;
  /** How a standby's check stands. */
  check?: Readiness;
  childActions: ChildAction[];
  jobAction?: JobAction;
  requeue: Pace;
  removeFinalizer?: boolean;
}

export function recordOf(status: ClusterStatus | undefined): JobRecord | undefined {
  const job = status?.components?.job;
  return job && { job, savepoint: status.savepoint };
}

export function withRecord(status: ClusterStatus, record: JobRecord | undefined): ClusterStatus {
  return record
    ? { ...status, savepoint: record.savepoint, components: { ...status.components, job: record.job } }
    : status;
}

type Course = Pick<ClusterPlan, 'progress' | 'wishes' | 'status' | 'check'> & { helperJobs: KubeObject[] };

function hasPermit({ metadata }: FlinkCluster, { children }: LiveChildren): boolean {
  return children.some((child) => child.metadata.name === permitName(metadata.name));
}

function planCourse(
  cluster: FlinkCluster,
  assessment: SpecAssessment,
  observation: ClusterObservation,
): Course {
  const { liveChildren, view, haConfigMaps, settings, now } = observation;
  const { status: stored = {} } = cluster;
  const { revision = {} } = stored;
  const record = recordOf(stored);
  const launch = findLaunchResources(liveChildren, revision.launchId);
  const scene = {
    running: assessment.running,
    revision,
    launch,
    view,
    hasPermit: hasPermit(cluster, liveChildren),
    now,
  };
  const situation = record && {
    ...observeLaunch(record, scene),
    startFailure: revision.trialSince && findStartFailure({ ...scene, liveChildren }),
  };
  const control = planControl(cluster, situation?.record, now);
  const conclude = (given: Progress, wishes?: Wishes, preflight?: Preflight): Course => {
    const checked = given.revision.launchId === revision.launchId ? preflight?.checked : undefined;
    const progress = { ...given, revision: { ...given.revision, checked } };
    const helperJobs = preflight?.children ?? [];
    const status = { ...stored, control, ...(progress.revision.launchId && { revision: progress.revision }) };
    return { progress, wishes, helperJobs, status: withRecord(status, progress.record) };
  };
  if (revision.launchId ? !situation : !cluster.spec.job) {
    const outlook = planSessionPreflight(cluster, assessment, observation);
    const site = { ...observation, blockedBy: outlook.blockedBy };
    return conclude(planSession(cluster, assessment, observation.flinkJobs, site), undefined, outlook);
  }

  const { wishes, preflight } = buildDesiredJob(cluster, {
    assessment,
    liveChildren,
    settings,
    control: pendingControl(control),
    now,
  });
  if (wishes.tenure?.role === 'Standby') {
    const progress = situation ? planJob(situation, wishes) : planFirstLaunch(wishes, now);
    return {
      ...conclude(progress, wishes, preflight),
      check: standbyCheckReadiness(wishes.wanted?.blockedBy ?? preflight?.blockedBy),
    };
  }
  if (situation) return conclude(planJob(situation, wishes), wishes, preflight);
  const [left] = haConfigMaps;
  if (!left || wishes.halt) return conclude(planFirstLaunch(wishes, now), wishes);
  const remedy =
    "delete the cluster's high-availability ConfigMaps, and name any state to keep in spec.job.fromSavepoint";
  const message = `ConfigMap ${left.metadata.name} may point to an earlier job's state; ${remedy}`;
  return conclude({ revision, blockedBy: stalled('EarlierState', message) }, wishes);
}

/** Flink would make its ConfigMaps again, so they go only after its pods. Nothing else owns them. */
function planTeardown(course: Course, observation: ClusterObservation): Partial<ClusterPlan> {
  const { liveChildren, view, haConfigMaps, isOverdue } = observation;
  const hasStarted = course.progress.record?.job.state === 'Running';
  if (hasStarted && view.type !== 'down' && !isOverdue) return {};
  const pods = haConfigMaps.length > 0 && !isOverdue ? liveChildren.pods : [];
  if (pods.length === 0)
    return { removeFinalizer: true, childActions: haConfigMaps.map((live) => ({ type: 'delete', live })) };
  const workloads = liveChildren.children.filter(
    (child) => isWorkload(child) && !child.metadata.deletionTimestamp,
  );
  const deletions = workloads.map((live): ChildAction => ({ type: 'delete', live }));
  return { childActions: [...planPodDeletions(pods), ...deletions], jobAction: undefined, requeue: 'soon' };
}

export function planCluster(
  cluster: FlinkCluster,
  assessment: SpecAssessment,
  observation: ClusterObservation,
): ClusterPlan {
  const { metadata, spec, status: stored = {} } = cluster;
  const { liveChildren, view, now } = observation;
  if (assessment.isUnmanaged) {
    const removeFinalizer = metadata.deletionTimestamp !== undefined;
    return { status: stored, progress: { revision: {} }, childActions: [], requeue: 'idle', removeFinalizer };
  }

  const course = planCourse(cluster, assessment, observation);
  const { status, progress } = course;
  const record = recordOf(stored);
  const isFirst = !stored.revision?.launchId;
  // A new session cluster has no ids to lose, and recording first would double its status writes.
  const mayAct =
    (isFirst && !spec.job) ||
    sameJson([status.revision, recordOf(status), status.control], [stored.revision, record, stored.control]);
  if (!mayAct) return { ...course, childActions: [], requeue: 'now' };

  const plan = {
    ...course,
    childActions: [],
    requeue: paceFor(progress, view, now),
    jobAction: record && jobActionFor(record, view),
  };
  if (metadata.deletionTimestamp) return { ...plan, ...planTeardown(course, observation) };
  // A JobManager that restarts in the middle of a stop must not find its permit.
  const awaitsWithdrawal =
    record && !isPermitted(assessment.running, record) && hasPermit(cluster, liveChildren);
  return {
    ...plan,
    jobAction: awaitsWithdrawal && assessment.knowsRunning ? undefined : plan.jobAction,
    childActions: planClusterChildren(cluster, course, assessment, observation),
  };
}
