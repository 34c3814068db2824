// Which children a cluster's stored state calls for, and the writes that get there.
import { satisfies } from '../../../kube/drift.ts';
import type { Service } from '../../../kube/objects.ts';
import { planChildren, type ChildAction } from '../../../runtime/children/child-plan.ts';
import { APPLIED_ANNOTATION, kindAndName } from '../../../runtime/children/ownership.ts';
import { sameJson } from '../../../schema/json.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { showsSecrets } from '../../../schema/secrets/secret-variables.ts';
import { ageMs } from '../lifecycle/record.ts';
import type { ClusterState } from '../model/cluster-state.ts';
import { hasLauncher, type ClusterModel } from '../model/cluster.ts';
import { launchOf, withoutNumber } from '../model/naming.ts';
import { isHighlyAvailable } from '../model/properties.ts';
import { renderChildren } from '../render/children.ts';
import { clearedSubmitter } from '../render/client-pods.ts';
import { JAR_DIGEST_KEY } from '../render/helper-containers.ts';
import { withGuardAddress } from '../render/kept-jars.ts';
import type { Workload } from '../render/objects.ts';
import type { PinnedObjects } from '../render/workloads.ts';
import { isRevision } from '../revisions.ts';
import type { SpecAssessment } from './assess-spec.ts';
import { afterCleanup, deletesPodsEarly, isCleanedUp } from './cleanup.ts';
import {
  findLaunchResources,
  isPreflight,
  isWorkload,
  liveJobManager,
  type LaunchResources,
} from './live-children.ts';
import { withDefaultsOf } from './launch-defaults.ts';
import type { ClusterObservation } from './observation.ts';
import { failedToFetch } from './observe-pods.ts';
import { isPermitted } from './permit.ts';
import { planPodDeletions, strandedTaskManagers, supersededJobManagers } from './pod-plan.ts';
import { planRevisionRecords, renderRevision } from './revision-plan.ts';
import { buildRenderInput, type ClusterRevision } from './revision.ts';

/** How long a failed submitter or launcher stays for a person to see, before it is made again. */
const RETRY_CLIENT_MS = 30_000;

const isPinnedKind = (object: KubeObject): boolean => isWorkload(object) || object.kind === 'ConfigMap';
/** An adopted child that Spillway has never written whole. */
const isAsAdopted = ({ metadata }: KubeObject): boolean => !metadata.annotations?.[APPLIED_ANNOTATION];

function mustReplace(live: KubeObject, wanted: KubeObject): boolean {
  if (live.kind === 'Service')
    return ((live as Service).spec.clusterIP === 'None') !== ((wanted as Service).spec.clusterIP === 'None');
  // An apply would leave another operator's files and selector in place.
  if (isPinnedKind(live) && isAsAdopted(live)) return true;
  if (live.kind === 'Job') return launchOf(live) !== launchOf(wanted);
  // Kubernetes keeps an edited workload's earlier templates, with any passwords in them.
  const outgoing =
    isWorkload(live) && launchOf(live) !== launchOf(wanted) && (live as Workload).spec.template.spec;
  if (outgoing && showsSecrets(outgoing)) return true;
  if (live.kind !== 'StatefulSet') return false;
  const [was, is] = [live, wanted].map((workload) => (workload as Workload).spec);
  return !satisfies(was?.volumeClaimTemplates ?? [], is?.volumeClaimTemplates ?? []);
}

/** A Job's pod cannot be edited, so a Job of the right launch has no drift to repair. */
function isWantedJob(live: KubeObject, wanted: KubeObject[]): boolean {
  const isSame = (child: KubeObject): boolean =>
    kindAndName(child) === kindAndName(live) && launchOf(child) === launchOf(live);
  return live.kind === 'Job' && wanted.some(isSame);
}

function hasEnded({ status }: Workload): boolean {
  return status?.conditions?.some(({ type }) => type === 'Complete' || type === 'Failed') ?? false;
}

/** Whether the submitter could not get its jar, or a native cluster's launcher has ended with no Deployment. */
export function launcherFailed(model: ClusterModel, launch: LaunchResources): boolean {
  const { submitter, jobManager } = launch;
  return (
    submitter !== undefined &&
    (hasLauncher(model) ? hasEnded(submitter) && !jobManager : failedToFetch(launch))
  );
}

/** The submitter or the launcher, if it is to exist now. */
function allowedClient(
  { model, objects }: ClusterRevision,
  { job }: ClusterState,
  { launch, liveChildren, haConfigMaps, now }: ClusterObservation,
): Workload | undefined {
  const { submitter } = launch;
  const isDue = job ? job.state === 'Deploying' : true;
  if (submitter) {
    const isRetried =
      isDue &&
      launcherFailed(model, launch) &&
      ageMs(submitter.metadata.creationTimestamp, now) > RETRY_CLIENT_MS;
    return isRetried ? undefined : objects.submitter;
  }
  // Once the job has been seen, a submitter that somebody deletes stays deleted.
  if (!isDue || launch.stale.length > 0 || !objects.submitter) return undefined;
  if (!hasLauncher(model))
    return (
      job && withGuardAddress(clearedSubmitter(objects.submitter, job), liveJobManager(launch)?.status?.podIP)
    );
  // Flink's client does nothing while it finds the last cluster's Service.
  const isVacant = !launch.jobManager && liveChildren.flinkServices.length + haConfigMaps.length === 0;
  return isVacant ? objects.submitter : undefined;
}

/** The revision's objects that are to exist in the job's present state. */
function allowedObjects(
  revision: ClusterRevision,
  state: ClusterState,
  observation: ClusterObservation,
): Partial<PinnedObjects> {
  const { model, objects } = revision;
  const { launch, haConfigMaps } = observation;
  const { job, savepoint } = state;
  // New pods wait for the old to go, so that no job is ever scheduled on a TaskManager of another launch.
  const isClear = launch.stale.length + haConfigMaps.length === 0;
  const mayEdit = model.editsInPlace && !isHighlyAvailable(model);
  const permit = job && isPermitted(model, { job, savepoint }) ? objects.permit : undefined;
  const terms = {
    ...(job?.jarDigest && { [JAR_DIGEST_KEY]: job.jarDigest }),
    ...(job?.permit && { [state.revision?.launchId ?? '']: job.permit.pod }),
  };
  return {
    configMap: objects.configMap,
    podTemplate: objects.podTemplate,
    permit: permit && { ...permit, data: { ...permit.data, ...terms } },
    jobManager: isClear || mayEdit || launch.jobManager ? objects.jobManager : undefined,
    taskManager: isClear || mayEdit || launch.taskManager ? objects.taskManager : undefined,
    // The guard must not read the store while an earlier JobManager could still add to it.
    guard: isClear && job?.state === 'Pending' ? objects.guard : undefined,
    submitter: allowedClient(revision, state, observation),
  };
}

/** While the spec is invalid, pending or rolled back, none of it applies: fewer TaskManagers would fail a savepoint. */
export function isSpecFrozen({ revision = {}, job }: ClusterState, { specError }: SpecAssessment): boolean {
  const { currentRevision = '', nextRevision = '', pendingSince, rolledBack } = revision;
  // A session cluster announces no next revision while its new spec is being checked.
  const isBeingChecked = pendingSince !== undefined && !job;
  return (
    isBeingChecked ||
    specError !== undefined ||
    rolledBack !== undefined ||
    withoutNumber(nextRevision) !== withoutNumber(currentRevision)
  );
}

/** The running model, at its present size, and with nothing exposed that the user may have withdrawn since. */
export function frozenModel(running: ClusterModel, { components, revision }: ClusterState): ClusterModel {
  const { jobManager, taskManager, exposure } = running;
  const present = components?.taskManager?.replicas || taskManager.replicas;
  // The revision that was rolled back may have had too few TaskManagers for the one that has returned.
  const hasRolledBack = revision?.rolledBack && revision.rolledBack.revision !== revision.currentRevision;
  return {
    ...running,
    jobManager: { ...jobManager, replicas: components?.jobManager?.replicas || jobManager.replicas },
    taskManager: {
      ...taskManager,
      replicas: hasRolledBack ? Math.max(present, taskManager.replicas) : present,
      autoscaler: undefined,
    },
    exposure: {
      ...exposure,
      type: exposure.type === 'Headless' ? 'Headless' : 'ClusterIP',
      ingress: undefined,
    },
    disruptionBudget: undefined,
  };
}

/** The current revision: its record, or else a fresh rendering. Undefined if its spec is not known. */
function findOrRenderRevision(
  state: ClusterState,
  observation: ClusterObservation,
): ClusterRevision | undefined {
  const { cluster, assessment, liveChildren, settings } = observation;
  const { currentRevision: revision, launchId, adopted, lease } = state.revision ?? {};
  if (liveChildren.current || !revision || !launchId) return liveChildren.current;
  // The resource's own spec is preferred, for its present replicas and settings.
  const isWanted = !assessment.specError && withoutNumber(revision) === assessment.name;
  const model = isWanted ? cluster.model : liveChildren.currentModel;
  if (!model || adopted === launchId) return model && { model, objects: {} };
  const input = buildRenderInput(
    { ...cluster, model },
    { revision, id: launchId, job: state.job, lease },
    settings,
  );
  return renderRevision(input, liveChildren);
}

/** An adopted child keeps its values until an edit changes what Spillway would render for it. */
function adoptedAsIs(then: ClusterModel, now: ClusterModel): (live: KubeObject) => boolean {
  const renderings = [then, now].map((model) => renderChildren(model, {}));
  return (live) => {
    const [before, after] = renderings.map((children) =>
      children.find((child) => kindAndName(child) === kindAndName(live)),
    );
    return isAsAdopted(live) && (isPinnedKind(live) || sameJson(before, after));
  };
}

/**
 * A TaskManager looks up the JobManager's Service once, as it registers, and fetches jars from that address
 * ever after. So a Service that is made again asks for the address that the state has kept.
 */
function withKeptAddress(action: ChildAction, { components }: ClusterState): ChildAction {
  const { name, clusterIP } = components?.jobManagerService ?? {};
  if (action.type !== 'create' || !clusterIP) return action;
  const { kind, metadata, spec } = action.wanted as Service;
  return kind === 'Service' && metadata.name === name && !spec.clusterIP ? { ...action, clusterIP } : action;
}

export function planClusterChildren(
  { state, helperJobs }: { state: ClusterState; helperJobs: KubeObject[] },
  seen: ClusterObservation,
): ChildAction[] {
  const { cluster, assessment, liveChildren, haConfigMaps, now } = seen;
  const { launchId, adopted } = state.revision ?? {};
  const revision = findOrRenderRevision(state, seen);
  const records = revision && planRevisionRecords(cluster, state.revision ?? {}, revision, liveChildren);
  if (!revision || !records) {
    const leaveAlone = (live: KubeObject): boolean => !isPreflight(live);
    return planChildren(cluster, liveChildren.children, { wanted: helperJobs, mustReplace, leaveAlone });
  }

  // A new session cluster's launch is decided in this very pass.
  const launch = findLaunchResources(liveChildren, launchId);
  const isFrozen = isSpecFrozen(state, assessment);
  const model = isFrozen ? frozenModel(revision.model, state) : withDefaultsOf(revision.model, cluster);
  const objects = allowedObjects({ ...revision, model }, state, { ...seen, launch });
  const wanted = [
    ...afterCleanup(renderChildren(model, objects), cluster, state, liveChildren.children),
    ...helperJobs,
  ];
  const isAsIs = adopted === launchId ? adoptedAsIs(revision.model, model) : undefined;
  const others = liveChildren.children.filter((child) => !isRevision(child));
  const actions = planChildren(cluster, others, {
    wanted,
    mustReplace,
    leaveAlone: (live) => {
      if (isCleanedUp(live, cluster, state)) return false;
      const isFlinksOwn = live === launch.jobManager && hasLauncher(model);
      return (
        isWantedJob(live, wanted) ||
        isFlinksOwn ||
        (isAsIs?.(live) ?? false) ||
        (isFrozen && !isPinnedKind(live) && !isPreflight(live))
      );
    },
  });

  const { taskManager } = launch;
  const { replicas } = model.taskManager;
  if (
    isAsIs &&
    taskManager &&
    taskManager.spec.replicas !== replicas &&
    !isCleanedUp(taskManager, cluster, state)
  )
    actions.push({ type: 'patch', live: taskManager, patch: { spec: { replicas } } });
  if (launch.stale.length === 0)
    actions.push(...haConfigMaps.map((live): ChildAction => ({ type: 'delete', live })));
  const outlivesJobManager =
    !isHighlyAvailable(model) && !hasLauncher(model) && (!model.job || objects.permit);
  const stranded = outlivesJobManager ? strandedTaskManagers(launch, now) : [];
  const unneeded = deletesPodsEarly(cluster, state) ? launch.pods : stranded;
  const superseded = model.job ? [] : supersededJobManagers(launch);
  const deletions = planPodDeletions([...launch.stale, ...unneeded, ...superseded]);
  // Until its workload has been edited, a deleted pod only comes back as it was.
  const editsInPlace = actions.some(
    (action) => action.type === 'apply' && isWorkload(action.live) && launch.stale.includes(action.live),
  );
  const steps = editsInPlace ? [...actions, ...deletions] : [...deletions, ...actions];
  return [...records.first, ...steps.map((step) => withKeptAddress(step, state)), ...records.last];
}
