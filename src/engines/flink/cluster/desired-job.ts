// Tells the job's lifecycle what a cluster's spec wants, and whether the checks before the next launch have passed.
import { readableTenureOf, type Tenure } from '../../../contracts/handover.ts';
import { stalled } from '../../../schema/conditions.ts';
import { checkFencing } from '../checks/failover.ts';
import { guardFor, NO_IMAGE } from '../lifecycle/guard-request.ts';
import { imposedHalt } from '../lifecycle/handover.ts';
import { jarSourceOf } from '../lifecycle/inherited-jar.ts';
import type { DesiredJob, LaunchTarget } from '../lifecycle/inputs.ts';
import { chooseProbe, findNamedState } from '../lifecycle/named-state.ts';
import { clusterSavepointDirectory } from '../lifecycle/savepoint-directory.ts';
import { storageOf } from '../lifecycle/savepoints.ts';
import type { ClusterModel } from '../model/cluster.ts';
import { leaseOf } from '../model/fence.ts';
import { fieldName } from '../model/fields.ts';
import { jarFetcherOf } from '../model/jar.ts';
import type { JobPolicy } from '../model/job.ts';
import { withoutNumber } from '../model/naming.ts';
import { checkpointDirectoryOf, savepointDirectoryOf, savepointFormatOf } from '../model/properties.ts';
import { stateFormatOf } from '../model/state-format.ts';
import { hasSameStoreAccess } from '../model/store-access.ts';
import { afterPreflight, chooseNextJar } from './next-jar.ts';
import type { ClusterObservation } from './observation.ts';
import { isCheckedFirst, isLaunchWanted } from './pending-launch.ts';
import { planPreflight, planStandbyCheck, type Preflight } from './preflight.ts';
import { launchIdOf } from './revision.ts';
import { planStartCheck } from './start-check.ts';

function buildLaunchTarget(
  { cluster, settings }: ClusterObservation,
  name: string,
  model: ClusterModel,
): LaunchTarget {
  const { job, naming, fields } = model;
  const startsItself = job?.mode === 'Application';
  const canFailOver = readableTenureOf(cluster)?.isFenced && [...checkFencing(model)].length === 0;
  const fetchesJar = jarFetcherOf(model) === 'spillway';
  const needsImage = canFailOver
    ? 'Failover needs'
    : fetchesJar && `${fieldName(fields.jar)} is downloaded by`;
  return {
    name,
    idOf: (revision) => launchIdOf(cluster, revision),
    guard: job && guardFor(model, model.storeKey, settings),
    startsItself,
    submitterName: startsItself ? undefined : naming.client,
    jarSource: fetchesJar ? jarSourceOf(job?.jar ?? '') : undefined,
    ...storageOf(model),
    stateFormat: stateFormatOf(model),
    lease: leaseOf(model, canFailOver),
    canFailOver,
    blockedBy:
      needsImage && settings.guardImage === NO_IMAGE
        ? stalled('Unsupported', `${needsImage} Spillway's image; run the operator with --guard-image`)
        : undefined,
  };
}

/** The spec's launch, with the jar that it is to run and whatever the checks have found against it. */
function checkNextLaunch(
  observation: ClusterObservation,
  target: LaunchTarget,
): { wanted: LaunchTarget; preflight?: Preflight } {
  const { cluster, assessment, settings } = observation;
  const { model, state } = cluster;
  const jar = chooseNextJar(cluster, assessment.running, target);
  const wanted = { ...target, jarDigest: jar.digest };
  if (!state.job || !model.job || wanted.blockedBy || !isLaunchWanted(observation)) return { wanted };

  const isChecked = isCheckedFirst(observation);
  const start = isChecked ? planStartCheck(observation) : undefined;
  // The preflight's pod needs the same objects as the JobManager's.
  if (start?.blockedBy?.reason === 'ReferenceMissing')
    return { preflight: start, wanted: { ...wanted, blockedBy: start.blockedBy } };

  const namedState = isChecked
    ? findNamedState(
        { policy: model.job.policy, wording: model.jobWording },
        state.job,
        model,
        wanted.guard !== undefined,
      )
    : undefined;
  const proven = isChecked && !hasSameStoreAccess(assessment.running, model) ? undefined : state.job.guard;
  const probe = chooseProbe(wanted.guard, proven, namedState, settings);
  const helperJob = planPreflight(observation, { jar, probe, namedState });
  const tried = afterPreflight(jar, helperJob);
  const blockers = [start?.blockedBy, tried.blockedBy];
  const blockedBy = blockers.find((each) => each?.type === 'Stalled') ?? blockers.find(Boolean);
  return {
    preflight: {
      children: [start, helperJob].flatMap((each) => each?.children ?? []),
      checked: start?.checked,
    },
    wanted: { ...wanted, blockedBy, jarDigest: tried.jarDigest },
  };
}

function buildWantedTarget(
  observation: ClusterObservation,
  tenure: Tenure | undefined,
): { wanted?: LaunchTarget; preflight?: Preflight } {
  const { cluster, assessment } = observation;
  if (assessment.specError) return {};
  const wanted = buildLaunchTarget(observation, assessment.name, cluster.model);
  if (tenure?.role !== 'Standby') return checkNextLaunch(observation, wanted);
  return {
    wanted,
    preflight: wanted.blockedBy ? undefined : planStandbyCheck(observation, wanted.guard, tenure),
  };
}

/**
 * While the spec is invalid, the job's policy is the one that it was launched with. An edit since then may have made
 * it keep its state, though, and a later mistake must not undo that.
 */
function policyWhileInvalid(launched: JobPolicy, { job }: ClusterModel): JobPolicy {
  return launched.upgradeFrom === 'empty' && job
    ? { ...launched, upgradeFrom: job.policy.upgradeFrom }
    : launched;
}

/** `control` is what the control annotation asks for, while that is under way. */
export function buildDesiredJob(
  observation: ClusterObservation,
  control: string | undefined,
): { desired: DesiredJob; preflight?: Preflight } {
  const { cluster, assessment, liveChildren } = observation;
  const { running, specError, isChanged } = assessment;
  const { metadata, state } = cluster;
  const trusted = specError && !metadata.deletionTimestamp ? running : cluster.model;
  const { policy: stated = { upgradeFrom: 'savepoint' } as JobPolicy } = trusted.job ?? running.job ?? {};
  const policy = trusted === cluster.model ? stated : policyWhileInvalid(stated, cluster.model);
  const tenure = readableTenureOf(cluster);
  const { wanted, preflight } = buildWantedTarget(observation, tenure);
  const { currentRevision = '', stableRevision = '', stableJarDigest } = state.revision ?? {};
  const recorded = (revision: string, model: ClusterModel, jarDigest: string | undefined): LaunchTarget => ({
    ...buildLaunchTarget(observation, withoutNumber(revision), model),
    jarDigest,
  });
  const desired: DesiredJob = {
    tenure,
    wording: trusted.jobWording,
    policy: { ...policy, savepointFormatType: savepointFormatOf(policy, running) },
    halt: imposedHalt(cluster) ?? (control === 'job-cancel' ? 'job cancel' : policy.stop),
    wantsSavepoint: control === 'savepoint',
    savepointDirectories: [
      savepointDirectoryOf(trusted),
      // The old pods write the savepoint, and may have no way into a new checkpoint store.
      ...[running, trusted].map(clusterSavepointDirectory),
    ].flatMap((directory) => directory ?? []),
    checkpointDirectory: checkpointDirectoryOf(running),
    wanted,
    isChanged,
    running: recorded(currentRevision, running, state.job?.jarDigest),
    stable: liveChildren.stableModel && recorded(stableRevision, liveChildren.stableModel, stableJarDigest),
  };
  return { desired, preflight };
}
