// Which children the stored status calls for, and the steps that get there.
import { sameJson } from '../../../schema/json.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { satisfies } from '../../../kube/drift.ts';
import { planChildren, type ChildAction } from '../../../runtime/children/child-plan.ts';
import { APPLIED_ANNOTATION, kindAndName } from '../../../runtime/children/ownership.ts';
import type { Settings } from '../../../runtime/settings/settings.ts';
import { ageMs } from '../lifecycle/record.ts';
import type { FlinkCluster } from '../model/cluster.ts';
import { isNative } from '../model/mode.ts';
import { launchOf, withoutNumber } from '../model/naming.ts';
import { isHighlyAvailable } from '../model/properties.ts';
import type { ClusterSpec } from '../model/spec.ts';
import type { ClusterStatus } from '../model/status.ts';
import { JAR_DIGEST_KEY } from '../render/helper-containers.ts';
import { renderChildren } from '../render/children.ts';
import { clearedSubmitter } from '../render/client-pods.ts';
import { withGuardAddress } from '../render/kept-jars.ts';
import type { Service } from '../render/network.ts';
import type { Workload } from '../render/objects.ts';
import { showsSecrets } from '../../../schema/secrets/secret-variables.ts';
import type { PinnedObjects } from '../render/workloads.ts';
import { isRevision } from '../revisions.ts';
import { afterCleanup, isCleanedUp, deletesPodsEarly } from './cleanup.ts';
import type { SpecAssessment } from './assess-spec.ts';
import {
  helperRoleOf,
  isWorkload,
  findLaunchResources,
  liveJobManager,
  type LiveChildren,
  type LaunchResources,
} from './live-children.ts';
import { planPodDeletions, strandedTaskManagers, supersededJobManagers } from './pod-plan.ts';
import { planRevisionRecords, renderRevision } from './revision-plan.ts';
import { buildRenderInput, type ClusterRevision } from './revision.ts';
import { withKeptAddress } from './service-address.ts';
import { failedToFetch, isPermitted } from './observe-pods.ts';

/** How long a client's Job that achieved nothing stays for a person to see, before it is made again. */
const RETRY_CLIENT_MS = 30_000;

interface Site {
  liveChildren: LiveChildren;
  haConfigMaps: KubeObject[];
  settings: Settings;
  now: number;
}

const isPinnedKind = (object: KubeObject): boolean => isWorkload(object) || object.kind === 'ConfigMap';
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

/** A Job's pod cannot be edited, so one of the right launch has no drift to repair. */
function isWantedJob(live: KubeObject, wanted: KubeObject[]): boolean {
  const isSame = (child: KubeObject): boolean =>
    kindAndName(child) === kindAndName(live) && launchOf(child) === launchOf(live);
  return live.kind === 'Job' && wanted.some(isSame);
}

function hasEnded({ status }: Workload): boolean {
  return status?.conditions?.some(({ type }) => type === 'Complete' || type === 'Failed') ?? false;
}

/** A submitter that could not get its jar, or a launcher whose Deployment is not there. */
export function launcherFailed(spec: ClusterSpec, launch: LaunchResources): boolean {
  const { submitter, jobManager } = launch;
  return (
    submitter !== undefined && (isNative(spec) ? hasEnded(submitter) && !jobManager : failedToFetch(launch))
  );
}

function allowedClient(
  { spec, objects }: ClusterRevision,
  status: ClusterStatus,
  launch: LaunchResources,
  site: Site,
): Workload | undefined {
  const job = status.components?.job;
  const { submitter } = launch;
  const isDue = job ? job.state === 'Deploying' : true;
  if (submitter) {
    const isRetried =
      isDue &&
      launcherFailed(spec, launch) &&
      ageMs(submitter.metadata.creationTimestamp, site.now) > RETRY_CLIENT_MS;
    return isRetried ? undefined : objects.submitter;
  }
  // Once the job has been seen, a submitter that somebody deletes stays deleted.
  if (!isDue || launch.stale.length > 0 || !objects.submitter) return undefined;
  if (!isNative(spec))
    return (
      job && withGuardAddress(clearedSubmitter(objects.submitter, job), liveJobManager(launch)?.status?.podIP)
    );
  // Flink's client does nothing while it finds the last cluster's Service.
  const isVacant =
    !launch.jobManager && site.liveChildren.flinkServices.length + site.haConfigMaps.length === 0;
  return isVacant ? objects.submitter : undefined;
}

/** The pinned objects that the job's present state allows. */
function allowed(
  revision: ClusterRevision,
  status: ClusterStatus,
  launch: LaunchResources,
  site: Site,
): Partial<PinnedObjects> {
  const { spec, objects } = revision;
  const job = status.components?.job;
  // New pods wait for the old to go, so that no job is ever scheduled on a TaskManager of another launch.
  const isClear = launch.stale.length + site.haConfigMaps.length === 0;
  const mayEdit = !spec.recreateOnUpdate && !isHighlyAvailable(spec);
  const permit = job && isPermitted(spec, { job, savepoint: status.savepoint }) ? objects.permit : undefined;
  const terms = {
    ...(job?.jarDigest && { [JAR_DIGEST_KEY]: job.jarDigest }),
    ...(job?.permit && { [status.revision?.launchId ?? '']: job.permit.pod }),
  };
  return {
    configMap: objects.configMap,
    permit: permit && { ...permit, data: { ...permit.data, ...terms } },
    jobManager: isClear || mayEdit || launch.jobManager ? objects.jobManager : undefined,
    taskManager: isClear || mayEdit || launch.taskManager ? objects.taskManager : undefined,
    // It must not look at the store while an earlier JobManager could still add to it.
    guard: isClear && job?.state === 'Pending' ? objects.guard : undefined,
    submitter: allowedClient(revision, status, launch, site),
  };
}

/** The running spec, at its present size, and with nothing exposed that the user may have withdrawn since. */
export function frozenSpec(running: ClusterSpec, { components, revision }: ClusterStatus): ClusterSpec {
  const { jobManager, taskManager } = running;
  const present = components?.taskManager?.replicas || taskManager.replicas;
  return {
    ...running,
    jobManager: {
      ...jobManager,
      replicas: components?.jobManager?.replicas || jobManager.replicas,
      accessScope: jobManager.accessScope === 'Headless' ? 'Headless' : 'Cluster',
      ingress: undefined,
    },
    taskManager: {
      ...taskManager,
      // The revision that was given up may have had too few for this one.
      replicas:
        revision?.rolledBack && revision.rolledBack.revision !== revision.currentRevision
          ? Math.max(present, taskManager.replicas)
          : present,
      horizontalPodAutoscaler: undefined,
    },
    podDisruptionBudget: undefined,
  };
}

/** While the spec is bad, pending or given up, none of it applies: fewer TaskManagers would fail a savepoint. */
export function isSpecFrozen(
  { revision = {}, components }: ClusterStatus,
  { specError }: SpecAssessment,
): boolean {
  const { currentRevision = '', nextRevision = '', pendingSince, rolledBack } = revision;
  // A session cluster announces no next revision while its new spec is being checked.
  const isBeingChecked = pendingSince !== undefined && !components?.job;
  return (
    isBeingChecked ||
    specError !== undefined ||
    rolledBack !== undefined ||
    withoutNumber(nextRevision) !== withoutNumber(currentRevision)
  );
}

function revisionFor(
  cluster: FlinkCluster,
  status: ClusterStatus,
  assessment: SpecAssessment,
  site: Site,
): ClusterRevision | undefined {
  const { currentRevision: revision, launchId: id, adopted, lease } = status.revision ?? {};
  if (site.liveChildren.current || !revision || !id) return site.liveChildren.current;
  // The spec itself is preferred, for its present replicas and settings.
  const isWanted = !assessment.specError && withoutNumber(revision) === assessment.name;
  const spec = isWanted ? cluster.spec : site.liveChildren.currentSpec;
  if (!spec || adopted === id) return spec && { spec, objects: {} };
  const job = status.components?.job;
  return renderRevision(
    buildRenderInput(cluster, spec, { revision, id, job, lease }, site.settings),
    site.liveChildren,
  );
}

/** Adopted children keep their values, until the spec changes what they would be. */
function adoptedAsIs(name: string, then: ClusterSpec, now: ClusterSpec): (live: KubeObject) => boolean {
  const renderings = [then, now].map((spec) => renderChildren(name, spec, {}));
  return (live) => {
    const [before, after] = renderings.map((children) =>
      children.find((child) => kindAndName(child) === kindAndName(live)),
    );
    return isAsAdopted(live) && (isPinnedKind(live) || sameJson(before, after));
  };
}

export function planClusterChildren(
  cluster: FlinkCluster,
  { status, helperJobs }: { status: ClusterStatus; helperJobs: KubeObject[] },
  assessment: SpecAssessment,
  site: Site,
): ChildAction[] {
  const { name } = cluster.metadata;
  const { liveChildren, haConfigMaps, now } = site;
  const { launchId, adopted } = status.revision ?? {};
  const revision = revisionFor(cluster, status, assessment, site);
  const records = revision && planRevisionRecords(cluster, status.revision ?? {}, revision, liveChildren);
  if (!revision || !records) {
    const leaveAlone = (live: KubeObject): boolean => helperRoleOf(live) !== 'preflight';
    return planChildren(cluster, liveChildren.children, { wanted: helperJobs, mustReplace, leaveAlone });
  }

  const launch = findLaunchResources(liveChildren, launchId);
  const isFrozen = isSpecFrozen(status, assessment);
  const spec = isFrozen ? frozenSpec(revision.spec, status) : cluster.spec;
  const objects = allowed({ ...revision, spec }, status, launch, site);
  const wanted = [
    ...afterCleanup(renderChildren(name, spec, objects), cluster, status, liveChildren.children),
    ...helperJobs,
  ];
  const isAsIs = adopted === launchId ? adoptedAsIs(name, revision.spec, spec) : undefined;
  const others = liveChildren.children.filter((child) => !isRevision(child));
  const actions = planChildren(cluster, others, {
    wanted,
    mustReplace,
    leaveAlone: (live) => {
      if (isCleanedUp(live, cluster, status)) return false;
      const isFlinksOwn = live === launch.jobManager && isNative(spec);
      return (
        isWantedJob(live, wanted) ||
        isFlinksOwn ||
        (isAsIs?.(live) ?? false) ||
        (isFrozen && !isPinnedKind(live) && helperRoleOf(live) !== 'preflight')
      );
    },
  });

  const { taskManager } = launch;
  const { replicas } = spec.taskManager;
  if (
    isAsIs &&
    taskManager &&
    taskManager.spec.replicas !== replicas &&
    !isCleanedUp(taskManager, cluster, status)
  )
    actions.push({ type: 'patch', live: taskManager, patch: { spec: { replicas } } });
  if (launch.stale.length === 0)
    actions.push(...haConfigMaps.map((live): ChildAction => ({ type: 'delete', live })));
  const outlivesJobManager = !isHighlyAvailable(spec) && !isNative(spec) && (!spec.job || objects.permit);
  const stranded = outlivesJobManager ? strandedTaskManagers(launch, now) : [];
  const spent = deletesPodsEarly(cluster, status) ? launch.pods : stranded;
  const superseded = spec.job ? [] : supersededJobManagers(launch);
  const deletions = planPodDeletions([...launch.stale, ...spent, ...superseded]);
  // Until its workload has been edited, a deleted pod only comes back as it was.
  const editsInPlace = actions.some(
    (action) => action.type === 'apply' && isWorkload(action.live) && launch.stale.includes(action.live),
  );
  const steps = editsInPlace ? [...actions, ...deletions] : [...deletions, ...actions];
  return [...records.first, ...steps.map((step) => withKeptAddress(step, status)), ...records.last];
}
