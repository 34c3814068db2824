// One pass over a Flink cluster, as a pure function of what was observed.
// `lifecycle/plan.ts` says when it only records, and when it acts.
import type { ChildAction } from '../../../runtime/children/child-plan.ts';
import { stalled, type Readiness } from '../../../schema/conditions.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { standbyCheckReadiness } from '../lifecycle/handover.ts';
import type { DesiredJob, JobObservation } from '../lifecycle/inputs.ts';
import { planFirstLaunch, planJob } from '../lifecycle/lifecycle.ts';
import { recordOrAct, type JobAction, type JobPlan, type RequeuePolicy } from '../lifecycle/plan.ts';
import { jobRecordOf } from '../lifecycle/record.ts';
import { withJobRecord, type ClusterState, type ControlState } from '../model/cluster-state.ts';
import { fieldName } from '../model/fields.ts';
import { planClusterChildren } from './child-plan.ts';
import { pendingControl, planControl } from './control.ts';
import { buildDesiredJob } from './desired-job.ts';
import { isWorkload } from './live-children.ts';
import type { ClusterObservation } from './observation.ts';
import { observeLaunch } from './observe-pods.ts';
import { hasPermit, isPermitted } from './permit.ts';
import { planPodDeletions } from './pod-plan.ts';
import type { Preflight } from './preflight.ts';
import { deletionWaitOf, withDeletionWait } from './session-deletion.ts';
import { planSession, planSessionPreflight } from './session-plan.ts';

export interface ClusterPlan {
  /** The revision, the job and the control request are new. The rest is filled in after the actions. */
  state: ClusterState;
  jobPlan: JobPlan;
  /** Absent for a session cluster. */
  desired?: DesiredJob;
  /** For a standby: how its check stands. */
  check?: Readiness;
  /** The Jobs that check the next launch, with what they mount. */
  helperJobs: KubeObject[];
  childActions: ChildAction[];
  jobAction?: JobAction;
  requeue: RequeuePolicy;
  removeFinalizer?: boolean;
}

function decide(
  observation: ClusterObservation,
  observed: JobObservation | undefined,
  control: ControlState | undefined,
): Pick<ClusterPlan, 'jobPlan' | 'desired' | 'check'> & { preflight?: Preflight } {
  const { cluster, haConfigMaps, now } = observation;
  const { model, state } = cluster;
  const { revision = {} } = state;
  if (revision.launchId ? !observed : !model.job) {
    const preflight = planSessionPreflight(observation);
    return {
      jobPlan: withDeletionWait(planSession(observation, preflight.blockedBy), observation),
      preflight,
    };
  }

  const { desired, preflight } = buildDesiredJob(observation, pendingControl(control));
  if (desired.tenure?.role === 'Standby') {
    const jobPlan = observed ? planJob(observed, desired) : planFirstLaunch(desired, now);
    return {
      jobPlan,
      desired,
      preflight,
      check: standbyCheckReadiness(desired.wanted?.blockedBy ?? preflight?.blockedBy),
    };
  }
  if (observed) return { jobPlan: planJob(observed, desired), desired, preflight };
  const [leftover] = haConfigMaps;
  if (!leftover || desired.halt || desired.policy.ignoresEarlierState)
    return { jobPlan: planFirstLaunch(desired, now), desired };
  const remedy = `delete the cluster's high-availability ConfigMaps, and name any state to keep in ${fieldName(model.fields.fromSavepoint)}`;
  const message = `ConfigMap ${leftover.metadata.name} may point to an earlier job's state; ${remedy}`;
  return { jobPlan: { revision, blockedBy: stalled('EarlierState', message) }, desired };
}

/** The plan of a pass that only records. */
function planState(observation: ClusterObservation): ClusterPlan {
  const { cluster, now } = observation;
  const record = jobRecordOf(cluster.state);
  const observed = record && observeLaunch(record, observation);
  const control = planControl(cluster, observed?.record, now);
  const { jobPlan, preflight, ...decision } = decide(observation, observed, control);
  // What a preflight has proved holds only until the launch that it was for.
  const isSameLaunch = jobPlan.revision.launchId === cluster.state.revision?.launchId;
  const revision = { ...jobPlan.revision, checked: isSameLaunch ? preflight?.checked : undefined };
  return {
    ...decision,
    jobPlan: { ...jobPlan, revision },
    state: withJobRecord(
      { ...cluster.state, control, ...(revision.launchId && { revision }) },
      jobPlan.record,
    ),
    helperJobs: preflight?.children ?? [],
    childActions: [],
    requeue: 'now',
  };
}

/** Nothing owns Flink's ConfigMaps, so they are deleted here. Its pods would make them again, and so go first. */
function planDeletion({ jobPlan }: ClusterPlan, observation: ClusterObservation): Partial<ClusterPlan> {
  const { liveChildren, report, haConfigMaps, isOverdue } = observation;
  if (jobPlan.blockedBy && deletionWaitOf(observation.cluster)) return {};
  const hasStarted = jobPlan.record?.job.state === 'Running';
  if (hasStarted && report.type !== 'down' && !isOverdue) return {};
  const deletion = (live: KubeObject): ChildAction => ({ type: 'delete', live });
  const pods = haConfigMaps.length > 0 && !isOverdue ? liveChildren.pods : [];
  if (pods.length === 0) return { removeFinalizer: true, childActions: haConfigMaps.map(deletion) };
  const workloads = liveChildren.children.filter(
    (child) => isWorkload(child) && !child.metadata.deletionTimestamp,
  );
  return {
    childActions: [...planPodDeletions(pods), ...workloads.map(deletion)],
    jobAction: undefined,
    requeue: 'soon',
  };
}

export function planCluster(observation: ClusterObservation): ClusterPlan {
  const { cluster, assessment } = observation;
  const { metadata, model, state } = cluster;
  if (assessment.isUnmanaged) {
    const removeFinalizer = metadata.deletionTimestamp !== undefined;
    return {
      state,
      jobPlan: { revision: {} },
      helperJobs: [],
      childActions: [],
      requeue: 'idle',
      removeFinalizer,
    };
  }

  const recording = planState(observation);
  // A new session cluster has no ids to lose, and recording first would double its status writes.
  const isNewSession = !state.revision?.launchId && !model.job;
  const step = recordOrAct(
    isNewSession ? recording.state : state,
    recording.state,
    recording.jobPlan,
    observation,
  );
  if (step.type === 'record') return recording;

  const record = jobRecordOf(state);
  const plan = {
    ...recording,
    // A standby's check can fail by the clock alone, with no change to its pod.
    requeue: recording.check && step.requeue === 'idle' ? 'poll' : step.requeue,
    jobAction: step.jobAction,
  };
  if (metadata.deletionTimestamp) return { ...plan, ...planDeletion(plan, observation) };
  // A JobManager that restarts in the middle of a stop must not find its permit.
  const awaitsWithdrawal = record && !isPermitted(assessment.running, record) && hasPermit(observation);
  return {
    ...plan,
    jobAction: awaitsWithdrawal && assessment.knowsRunning ? undefined : plan.jobAction,
    childActions: planClusterChildren(plan, observation),
  };
}
