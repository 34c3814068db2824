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
import { chooseJobAction, chooseRequeue, type JobAction, type RequeuePolicy } from '../client/actions.ts';
import { planFirstLaunch, planJob, type JobPlan } from '../lifecycle/lifecycle.ts';
import type { JobManagerReport } from '../client/observe.ts';
import type { JobRecord } from '../lifecycle/record.ts';
import type { DesiredJob } from '../lifecycle/inputs.ts';
import { standbyCheckReadiness } from '../lifecycle/handover.ts';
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
  report: JobManagerReport;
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
  jobPlan: JobPlan;
  /** Absent for a session cluster. */
  desired?: DesiredJob;
  /** How a standby's check stands. */
  check?: Readiness;
  childActions: ChildAction[];
  jobAction?: JobAction;
  requeue: RequeuePolicy;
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

type Course = Pick<ClusterPlan, 'jobPlan' | 'desired' | 'status' | 'check'> & { helperJobs: KubeObject[] };

function hasPermit({ metadata }: FlinkCluster, { children }: LiveChildren): boolean {
  return children.some((child) => child.metadata.name === permitName(metadata.name));
}

function planCourse(
  cluster: FlinkCluster,
  assessment: SpecAssessment,
  observation: ClusterObservation,
): Course {
  const { liveChildren, report, haConfigMaps, settings, now } = observation;
  const { status: stored = {} } = cluster;
  const { revision = {} } = stored;
  const record = recordOf(stored);
  const launch = findLaunchResources(liveChildren, revision.launchId);
  const scene = {
    running: assessment.running,
    revision,
    launch,
    report,
    hasPermit: hasPermit(cluster, liveChildren),
    now,
  };
  const observed = record && {
    ...observeLaunch(record, scene),
    startFailure: revision.trialSince && findStartFailure({ ...scene, liveChildren }),
  };
  const control = planControl(cluster, observed?.record, now);
  const conclude = (given: JobPlan, desired?: DesiredJob, preflight?: Preflight): Course => {
    const checked = given.revision.launchId === revision.launchId ? preflight?.checked : undefined;
    const jobPlan = { ...given, revision: { ...given.revision, checked } };
    const helperJobs = preflight?.children ?? [];
    const status = { ...stored, control, ...(jobPlan.revision.launchId && { revision: jobPlan.revision }) };
    return { jobPlan, desired, helperJobs, status: withRecord(status, jobPlan.record) };
  };
  if (revision.launchId ? !observed : !cluster.spec.job) {
    const outlook = planSessionPreflight(cluster, assessment, observation);
    const site = { ...observation, blockedBy: outlook.blockedBy };
    return conclude(planSession(cluster, assessment, observation.flinkJobs, site), undefined, outlook);
  }

  const { desired, preflight } = buildDesiredJob(cluster, {
    assessment,
    liveChildren,
    settings,
    control: pendingControl(control),
    now,
  });
  if (desired.tenure?.role === 'Standby') {
    const jobPlan = observed ? planJob(observed, desired) : planFirstLaunch(desired, now);
    return {
      ...conclude(jobPlan, desired, preflight),
      check: standbyCheckReadiness(desired.wanted?.blockedBy ?? preflight?.blockedBy),
    };
  }
  if (observed) return conclude(planJob(observed, desired), desired, preflight);
  const [left] = haConfigMaps;
  if (!left || desired.halt) return conclude(planFirstLaunch(desired, now), desired);
  const remedy =
    "delete the cluster's high-availability ConfigMaps, and name any state to keep in spec.job.fromSavepoint";
  const message = `ConfigMap ${left.metadata.name} may point to an earlier job's state; ${remedy}`;
  return conclude({ revision, blockedBy: stalled('EarlierState', message) }, desired);
}

/** Flink would make its ConfigMaps again, so they go only after its pods. Nothing else owns them. */
function planTeardown(course: Course, observation: ClusterObservation): Partial<ClusterPlan> {
  const { liveChildren, report, haConfigMaps, isOverdue } = observation;
  const hasStarted = course.jobPlan.record?.job.state === 'Running';
  if (hasStarted && report.type !== 'down' && !isOverdue) return {};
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
  const { liveChildren, report, now } = observation;
  if (assessment.isUnmanaged) {
    const removeFinalizer = metadata.deletionTimestamp !== undefined;
    return { status: stored, jobPlan: { revision: {} }, childActions: [], requeue: 'idle', removeFinalizer };
  }

  const course = planCourse(cluster, assessment, observation);
  const { status, jobPlan } = course;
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
    requeue: chooseRequeue(jobPlan, report, now),
    jobAction: record && chooseJobAction(record, report),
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
