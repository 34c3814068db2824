// A FlinkCluster's spec, in the lifecycle's terms.
import { readableTenureOf, type Tenure } from '../../../contracts/handover.ts';
import type { Settings } from '../../../runtime/settings/settings.ts';
import { stalled } from '../../../schema/conditions.ts';
import { checkFencing } from '../checks/failover.ts';
import { guardFor, NO_IMAGE } from '../lifecycle/guard-request.ts';
import { imposedHalt } from '../lifecycle/handover.ts';
import { jarSourceOf } from '../lifecycle/inherited-jar.ts';
import type { DesiredJob, LaunchTarget } from '../lifecycle/inputs.ts';
import { chooseProbe, findNamedState } from '../lifecycle/named-state.ts';
import { launchNumber } from '../lifecycle/record.ts';
import { clusterSavepointDirectory } from '../lifecycle/savepoint-directory.ts';
import { storageOf } from '../lifecycle/savepoints.ts';
import type { FlinkCluster } from '../model/cluster.ts';
import { leaseOf } from '../model/fence.ts';
import { jarFetcherOf } from '../model/jar.ts';
import { jobWordingAt, toJobPolicy } from '../model/job-fields.ts';
import { submitterName, withoutNumber } from '../model/naming.ts';
import { checkpointDirectoryOf, savepointDirectoryOf, savepointFormatOf } from '../model/properties.ts';
import type { ClusterSpec, JobSpec } from '../model/spec.ts';
import { stateFormatOf } from '../model/state-format.ts';
import { hasSameStoreAccess } from '../model/store-access.ts';
import type { SpecAssessment } from './assess-spec.ts';
import { firstRenderInput } from './first-launch.ts';
import type { LiveChildren } from './live-children.ts';
import { afterPreflight, chooseNextJar, inheritedJarOf } from './next-jar.ts';
import { isCheckedFirst, isLaunchWanted } from './pending-launch.ts';
import { planPreflight, planStandbyCheck, type Preflight } from './preflight.ts';
import { buildRenderInput, launchIdOf } from './revision.ts';
import { planStartCheck } from './start-check.ts';

function buildLaunchTarget(
  cluster: FlinkCluster,
  revisionName: string,
  spec: ClusterSpec,
  settings: Settings,
): LaunchTarget {
  const { name, namespace } = cluster.metadata;
  const startsItself = spec.job?.mode === 'Application';
  const canFailOver = readableTenureOf(cluster)?.isFenced && [...checkFencing(spec)].length === 0;
  const needsImage = canFailOver
    ? 'Failover needs'
    : jarFetcherOf(spec) === 'spillway' && 'spec.job.jarFile is downloaded by';
  return {
    name: revisionName,
    idOf: (revision) => launchIdOf(cluster, revision),
    guard: spec.job && guardFor(spec, { kind: cluster.kind, namespace, identity: name }, settings),
    startsItself,
    submitterName: startsItself ? undefined : submitterName(name),
    jarSource: jarFetcherOf(spec) === 'spillway' ? jarSourceOf(spec.job?.jarFile ?? '') : undefined,
    ...storageOf(spec),
    stateFormat: stateFormatOf(spec),
    lease: leaseOf(spec, canFailOver),
    canFailOver,
    blockedBy:
      needsImage && settings.guardImage === NO_IMAGE
        ? stalled('Unsupported', `${needsImage} Spillway's image; run the operator with --guard-image`)
        : undefined,
  };
}

function wantedAsStandby(
  cluster: FlinkCluster,
  tenure: Tenure,
  { assessment, liveChildren, settings, now }: Context,
): Wanted {
  if (assessment.specError) return {};
  const wanted = buildLaunchTarget(cluster, assessment.name, cluster.spec, settings);
  if (wanted.blockedBy) return { wanted };
  return {
    wanted,
    preflight: planStandbyCheck(
      firstRenderInput(cluster, settings),
      { guard: wanted.guard, keptJar: inheritedJarOf(cluster) },
      tenure,
      { liveChildren, now },
    ),
  };
}

function wantedOf(
  cluster: FlinkCluster,
  job: JobSpec,
  { assessment, liveChildren, settings, now }: Context,
): Wanted {
  const { spec, status } = cluster;
  if (assessment.specError) return {};
  const wanted = buildLaunchTarget(cluster, assessment.name, spec, settings);
  const last = status?.components?.job;
  const jar = chooseNextJar(cluster, assessment.running, wanted);
  const kept = { ...wanted, jarDigest: jar.digest };
  if (!last || wanted.blockedBy || !isLaunchWanted(cluster, assessment)) return { wanted: kept };

  const isChecked = isCheckedFirst(cluster, liveChildren);
  const start = isChecked ? planStartCheck(cluster, { assessment, liveChildren, now }) : undefined;
  // An errand needs what the JobManager does.
  if (start?.blockedBy?.reason === 'ReferenceMissing')
    return { preflight: start, wanted: { ...kept, blockedBy: start.blockedBy } };

  const revision = `${wanted.name}-${launchNumber(status?.revision?.currentRevision) + 1}`;
  const next = buildRenderInput(
    cluster,
    spec,
    { revision, id: wanted.idOf(revision), job: undefined },
    settings,
  );
  const state = isChecked
    ? findNamedState(
        { policy: toJobPolicy(job), wording: jobWordingAt('spec.job', 'cancelRequested') },
        last,
        spec,
        wanted.guard !== undefined,
      )
    : undefined;
  const proven = isChecked && !hasSameStoreAccess(assessment.running, spec) ? undefined : last.guard;
  const probe = chooseProbe(wanted.guard, proven, state, settings);
  const helperJob = planPreflight(
    next,
    { isNewJar: jar.isNew, jarDigest: jar.digest, probe, state },
    { liveChildren, now },
  );
  const tried = afterPreflight(jar, helperJob);
  const blockers = [start?.blockedBy, tried.blockedBy];
  const blockedBy = blockers.find((each) => each?.type === 'Stalled') ?? blockers.find(Boolean);
  return {
    preflight: {
      children: [start, helperJob].flatMap((each) => each?.children ?? []),
      checked: start?.checked,
    },
    wanted: { ...kept, blockedBy, jarDigest: tried.jarDigest },
  };
}

interface Wanted {
  wanted?: LaunchTarget;
  preflight?: Preflight;
}

interface Context {
  assessment: SpecAssessment;
  liveChildren: LiveChildren;
  settings: Settings;
  /** What the user-control annotation asks for, while that is under way. */
  control?: string;
  now: number;
}

export function buildDesiredJob(
  cluster: FlinkCluster,
  context: Context,
): { desired: DesiredJob; preflight?: Preflight } {
  const { metadata, spec, status } = cluster;
  const { assessment, liveChildren, settings, control } = context;
  // While the spec is bad, even its settings are those that the job was launched with.
  const trusted = assessment.specError && !metadata.deletionTimestamp ? assessment.running : spec;
  const job = (trusted.job ?? assessment.running.job ?? {}) as JobSpec;
  const tenure = readableTenureOf(cluster);
  const { wanted, preflight } =
    tenure?.role === 'Standby' ? wantedAsStandby(cluster, tenure, context) : wantedOf(cluster, job, context);
  const { currentRevision = '', stableRevision = '', stableJarDigest } = status?.revision ?? {};
  const recorded = (revision: string, of: ClusterSpec, jarDigest: string | undefined): LaunchTarget => ({
    ...buildLaunchTarget(cluster, withoutNumber(revision), of, settings),
    jarDigest,
  });
  const isCancelled = job.cancelRequested || control === 'job-cancel';
  const desired: DesiredJob = {
    tenure,
    wording: jobWordingAt('spec.job', 'cancelRequested'),
    policy: {
      ...toJobPolicy({
        ...job,
        takeSavepointOnUpdate: job.takeSavepointOnUpdate ?? job.takeSavepointOnUpgrade,
      }),
      savepointEveryMs: (job.autoSavepointSeconds ?? 0) * 1000,
      maxStateAgeMs: (job.maxStateAgeToRestoreSeconds ?? Infinity) * 1000,
      savepointFormatType: savepointFormatOf(job, assessment.running),
    },
    halt: imposedHalt(cluster) ?? (isCancelled ? 'job cancel' : undefined),
    wantsSavepoint: control === 'savepoint',
    savepointDirectories: [
      savepointDirectoryOf(trusted),
      // The old pods write the savepoint, and may have no way into a new checkpoint store.
      ...[assessment.running, trusted].map((each) => clusterSavepointDirectory(each, metadata)),
    ].flatMap((directory) => directory ?? []),
    checkpointDirectory: checkpointDirectoryOf(assessment.running),
    wanted,
    isChanged: assessment.isChanged,
    running: recorded(currentRevision, assessment.running, status?.components?.job?.jarDigest),
    stable: liveChildren.stableSpec && recorded(stableRevision, liveChildren.stableSpec, stableJarDigest),
  };
  return { desired, preflight };
}
