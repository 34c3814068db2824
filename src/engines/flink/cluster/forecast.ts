import { reconciling } from '../../../schema/conditions.ts';
import { withDefaults } from '../../../schema/defaults.ts';
import type { ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import { counted, type Change, type Preview, type Previewer, type Step } from '../../../contracts/preview.ts';
import { DEFAULT_SETTINGS, type Settings } from '../../../runtime/settings/settings.ts';
import {
  foreseeJob,
  notesOnSilence,
  PREFLIGHT_STEP,
  requireRecord,
  viewFromStatus,
} from '../lifecycle/forecast.ts';
import { canBeGuarded, NO_IMAGE } from '../lifecycle/guard-request.ts';
import { FLINK_CLUSTERS, type FlinkCluster } from '../model/cluster.ts';
import { withOneMode } from '../model/mode.ts';
import { withoutNumber } from '../model/naming.ts';
import { checkpointDirectoryOf } from '../model/properties.ts';
import { holdsSecrets } from '../model/secrets.ts';
import { specSchema } from '../model/spec.ts';
import type { ClusterStatus } from '../model/status.ts';
import { takesBridge } from '../model/store-access.ts';
import { wasUpToDate } from '../revisions.ts';
import { isSpecFrozen, planClusterChildren } from './child-plan.ts';
import { assessSpec, type SpecAssessment } from './assess-spec.ts';
import { groupChildren, type LiveChildren } from './live-children.ts';
import { planCluster, recordOf, withRecord, type ClusterObservation } from './plan.ts';
import { observeCluster } from './reconciler.ts';
import { revisionNameOf } from './revision.ts';
import { planSession, planSessionPreflight } from './session-plan.ts';
import { CHILD_SOURCES } from './sources.ts';
import { canTakeOver } from './adoption.ts';

/** Old workloads go, then their pods, and only then do the new ones come. */
const CHILD_PASSES = 3;

type Course = Preview & { status: ClusterStatus };

const filled = (cluster: FlinkCluster): FlinkCluster => ({
  ...cluster,
  spec: withDefaults(specSchema, cluster.spec),
});
const inOneMode = (cluster: FlinkCluster): FlinkCluster => ({ ...cluster, spec: withOneMode(cluster.spec) });

/** The operator's --guard-image shows in what it last launched. */
function settingsBehind(before: FlinkCluster | undefined): Settings {
  const job = before?.status?.components?.job;
  const spec = before && inOneMode(filled(before)).spec;
  // An earlier release had no guard for a store that takes a bridge, whatever its --guard-image.
  const isUnguarded =
    job &&
    spec &&
    !before.status?.revision?.adopted &&
    canBeGuarded(spec) &&
    !takesBridge(spec, [checkpointDirectoryOf(spec)]);
  return {
    ...DEFAULT_SETTINGS,
    guardImage: job?.guard?.image ?? (isUnguarded ? NO_IMAGE : DEFAULT_SETTINGS.guardImage),
  };
}

function sessionCourse(
  cluster: FlinkCluster,
  assessment: SpecAssessment,
  observation: ClusterObservation,
): Course {
  const { blockedBy: cause } = planSessionPreflight(cluster, assessment, observation);
  if (cause?.type === 'Stalled') return { steps: [], blockedBy: cause, status: cluster.status ?? {} };
  const { blockedBy } = planSession(cluster, assessment, observation.flinkJobs, observation);
  const { revision, isDisruptive } = planSession(cluster, assessment, [], observation);
  const steps: Step[] = cause ? [PREFLIGHT_STEP] : [];
  if (blockedBy) steps.push({ brief: 'savepoint its FlinkJobs', detail: blockedBy.message, isDisruptive });
  if (isDisruptive)
    steps.push({ brief: 'restart', detail: 'Replace the JobManager and the TaskManagers', isDisruptive });
  const notes = isDisruptive
    ? ['Its FlinkJobs resume on the new pods. A job that was submitted in another way is not saved first']
    : [];
  return { steps, notes, status: { ...cluster.status, revision } };
}

function scalingSteps(before: FlinkCluster | undefined, { spec }: FlinkCluster): Step[] {
  const [from, to] = [before?.spec.taskManager?.replicas, spec.taskManager.replicas];
  if (from === undefined || from === to) return [];
  const loss = to < from ? '. Flink restarts any tasks that ran on those that go' : '';
  return [
    {
      brief: `scale to ${counted(to, 'TaskManager')}`,
      detail: `Go from ${from} to ${counted(to, 'TaskManager')}${loss}`,
      ...(to < from && { isDisruptive: true }),
    },
  ];
}

function courseOf(
  { before, after }: Change<FlinkCluster>,
  assessment: SpecAssessment,
  seen: ClusterObservation,
): Course {
  const cluster = inOneMode(filled(after));
  const { status: stored = {} } = cluster;
  if (assessment.specError) return { steps: [], blockedBy: assessment.specError, status: stored };
  const record = recordOf(stored);
  const report =
    seen.report.type === 'unreachable' ? viewFromStatus(record?.job, stored, seen.now) : seen.report;
  const { desired, jobPlan: first } = planCluster(cluster, assessment, { ...seen, report });
  if (!record && first.blockedBy?.reason === 'EarlierState')
    return { steps: [], blockedBy: first.blockedBy, status: stored };

  const outset = { revision: stored.revision ?? {}, record, report, ownsJobManager: true, now: seen.now };
  const job = desired && foreseeJob(outset, desired);
  const course = job
    ? { ...job, status: withRecord({ ...stored, revision: job.jobPlan.revision }, job.jobPlan.record) }
    : sessionCourse(cluster, assessment, seen);
  const isLive =
    !course.steps.some(({ isDisruptive }) => isDisruptive) && !isSpecFrozen(course.status, assessment);
  const givenUp = course.status.revision?.rolledBack && assessment.isChanged;
  return {
    ...course,
    steps: [...course.steps, ...(isLive && stored.state !== 'Stopped' ? scalingSteps(before, cluster) : [])],
    notes: [
      ...(course.notes ?? []),
      ...(givenUp ? ['This spec was rolled back, and is not tried again until its pods or job change'] : []),
      ...notesOnSilence(seen.report),
    ],
  };
}

async function bringAbout(
  written: FlinkCluster,
  status: ClusterStatus,
  { propertySecrets }: LiveChildren,
  context: ReconcileContext,
): Promise<void> {
  const cluster = { ...inOneMode(written), status };
  for (let passes = 0; passes < CHILD_PASSES; passes++) {
    const liveChildren = { ...groupChildren(cluster, context.children.of(cluster)), propertySecrets };
    const site = { liveChildren, haConfigMaps: [], settings: context.settings, now: Date.now() };
    const assessment = assessSpec({ ...written, status }, liveChildren);
    for (const action of planClusterChildren(cluster, { status, helperJobs: [] }, assessment, site))
      await context.children.perform(cluster, action);
  }
}

async function preview(change: Change<FlinkCluster>, given: ReconcileContext): Promise<Preview> {
  const context = { ...given, settings: settingsBehind(change.before) };
  const written = filled(change.after);
  if (canTakeOver(inOneMode(written)))
    return {
      steps: [],
      blockedBy: reconciling(
        'Adopting',
        'Spillway has not taken it over from its last operator; plan again once it has',
      ),
    };
  const { assessment, observation } = await observeCluster(written, context, { isStopping: true });
  await requireRecord(written, observation.liveChildren.children, context);
  const course = courseOf(change, assessment, observation);
  if (course.blockedBy) return course;
  const record = recordOf(course.status);
  await bringAbout(written, course.status, observation.liveChildren, context);
  // Its submitter comes once the pods are ready.
  if (record?.job.state === 'Pending')
    await bringAbout(
      written,
      withRecord(course.status, { ...record, job: { ...record.job, state: 'Deploying' } }),
      observation.liveChildren,
      context,
    );
  return course;
}

function estimate(change: Required<Change<FlinkCluster>>): Preview {
  const before = inOneMode(filled(change.before));
  // The name of a revision says nothing about a spec with secrets.
  const isRunning =
    revisionNameOf(before, before.spec) === withoutNumber(before.status?.revision?.currentRevision ?? '') ||
    (holdsSecrets(before.spec) && wasUpToDate(before));
  const liveChildren = { ...groupChildren(before, []), currentSpec: isRunning ? before.spec : undefined };
  const report = { type: 'unreachable', cause: '' } as const;
  const seen = { liveChildren, report, haConfigMaps: [], flinkJobs: [], isOverdue: false, now: Date.now() };
  return courseOf(change, assessSpec(filled(change.after), liveChildren), {
    ...seen,
    settings: settingsBehind(before),
  });
}

export const flinkClusterForecaster: Previewer<FlinkCluster> = {
  resource: FLINK_CLUSTERS,
  sources: CHILD_SOURCES,
  preview,
  estimate,
};
