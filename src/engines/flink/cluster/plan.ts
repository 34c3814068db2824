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
import { permitName } from '../model/names.ts';
import type { ClusterStatus } from '../model/status.ts';
import { planClusterChildren } from './child-plan.ts';
import { demandOf, planControl } from './control.ts';
import type { Intent } from './intent.ts';
import { isWorkload, launchedAs, type Inventory } from './inventory.ts';
import { planPodDeletions } from './pod-plan.ts';
import type { Preflight } from './preflight.ts';
import { planSession, sessionOutlookOf } from './session-plan.ts';
import { isPermitted, sightJob } from './sighting.ts';
import { startFailureOf } from './start-failure.ts';
import { wishesOf } from './wishes.ts';

export interface Observation {
  inventory: Inventory;
  view: JobView;
  /** Flink's high-availability ConfigMaps, read only when they may have to go. */
  leaderData: KubeObject[];
  /** Read only when a session cluster's pods are to be replaced. */
  flinkJobs: FlinkJob[];
  settings: Settings;
  /** Its deletion has taken too long. */
  isOverdue: boolean;
  now: number;
}

export interface Plan {
  /** The revision and the job's record. The rest is filled in after the actions. */
  status: ClusterStatus;
  progress: Progress;
  /** Absent for a session cluster. */
  wishes?: Wishes;
  /** How a standby's check stands. */
  check?: Readiness;
  childActions: ChildAction[];
  jobAction?: JobAction;
  again: Pace;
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

type Course = Pick<Plan, 'progress' | 'wishes' | 'status' | 'check'> & { errands: KubeObject[] };

function hasPermit({ metadata }: FlinkCluster, { children }: Inventory): boolean {
  return children.some((child) => child.metadata.name === permitName(metadata.name));
}

function planCourse(cluster: FlinkCluster, intent: Intent, observation: Observation): Course {
  const { inventory, view, leaderData, settings, now } = observation;
  const { status: stored = {} } = cluster;
  const { revision = {} } = stored;
  const record = recordOf(stored);
  const launched = launchedAs(inventory, revision.launchId);
  const scene = {
    running: intent.running,
    revision,
    launched,
    view,
    hasPermit: hasPermit(cluster, inventory),
    now,
  };
  const situation = record && {
    ...sightJob(record, scene),
    startFailure: revision.trialSince && startFailureOf({ ...scene, inventory }),
  };
  const control = planControl(cluster, situation?.record, now);
  const conclude = (given: Progress, wishes?: Wishes, preflight?: Preflight): Course => {
    const checked = given.revision.launchId === revision.launchId ? preflight?.checked : undefined;
    const progress = { ...given, revision: { ...given.revision, checked } };
    const errands = preflight?.children ?? [];
    const status = { ...stored, control, ...(progress.revision.launchId && { revision: progress.revision }) };
    return { progress, wishes, errands, status: withRecord(status, progress.record) };
  };
  if (revision.launchId ? !situation : !cluster.spec.job) {
    const outlook = sessionOutlookOf(cluster, intent, observation);
    const site = { ...observation, blockedBy: outlook.blockedBy };
    return conclude(planSession(cluster, intent, observation.flinkJobs, site), undefined, outlook);
  }

  const { wishes, preflight } = wishesOf(cluster, {
    intent,
    inventory,
    settings,
    control: demandOf(control),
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
  const [left] = leaderData;
  if (!left || wishes.halt) return conclude(planFirstLaunch(wishes, now), wishes);
  const remedy =
    "delete the cluster's high-availability ConfigMaps, and name any state to keep in spec.job.fromSavepoint";
  const message = `ConfigMap ${left.metadata.name} may point to an earlier job's state; ${remedy}`;
  return conclude({ revision, blockedBy: stalled('EarlierState', message) }, wishes);
}

/** Flink would make its ConfigMaps again, so they go only after its pods. Nothing else owns them. */
function planTeardown(course: Course, observation: Observation): Partial<Plan> {
  const { inventory, view, leaderData, isOverdue } = observation;
  const hasStarted = course.progress.record?.job.state === 'Running';
  if (hasStarted && view.type !== 'down' && !isOverdue) return {};
  const pods = leaderData.length > 0 && !isOverdue ? inventory.pods : [];
  if (pods.length === 0)
    return { removeFinalizer: true, childActions: leaderData.map((live) => ({ type: 'delete', live })) };
  const workloads = inventory.children.filter(
    (child) => isWorkload(child) && !child.metadata.deletionTimestamp,
  );
  const deletions = workloads.map((live): ChildAction => ({ type: 'delete', live }));
  return { childActions: [...planPodDeletions(pods), ...deletions], jobAction: undefined, again: 'soon' };
}

export function planCluster(cluster: FlinkCluster, intent: Intent, observation: Observation): Plan {
  const { metadata, spec, status: stored = {} } = cluster;
  const { inventory, view, now } = observation;
  if (intent.handsOff) {
    const removeFinalizer = metadata.deletionTimestamp !== undefined;
    return { status: stored, progress: { revision: {} }, childActions: [], again: 'idle', removeFinalizer };
  }

  const course = planCourse(cluster, intent, observation);
  const { status, progress } = course;
  const record = recordOf(stored);
  const isFirst = !stored.revision?.launchId;
  // A new session cluster has no ids to lose, and recording first would double its status writes.
  const mayAct =
    (isFirst && !spec.job) ||
    sameJson([status.revision, recordOf(status), status.control], [stored.revision, record, stored.control]);
  if (!mayAct) return { ...course, childActions: [], again: 'now' };

  const plan = {
    ...course,
    childActions: [],
    again: paceFor(progress, view, now),
    jobAction: record && jobActionFor(record, view),
  };
  if (metadata.deletionTimestamp) return { ...plan, ...planTeardown(course, observation) };
  // A JobManager that restarts in the middle of a stop must not find its permit.
  const awaitsWithdrawal = record && !isPermitted(intent.running, record) && hasPermit(cluster, inventory);
  return {
    ...plan,
    jobAction: awaitsWithdrawal && intent.knowsRunning ? undefined : plan.jobAction,
    childActions: planClusterChildren(cluster, course, intent, observation),
  };
}
