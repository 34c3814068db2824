// Which children the stored status calls for, and the steps that get there.
import { sameJson } from '../../../schema/json.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { satisfies } from '../../../kube/drift.ts';
import { planChildren, type ChildAction } from '../../../runtime/children/child-plan.ts';
import { APPLIED_ANNOTATION, kindAndName } from '../../../runtime/children/ownership.ts';
import type { Settings } from '../../../runtime/settings/settings.ts';
import { ageMs } from '../job/record.ts';
import type { FlinkCluster } from '../model/cluster.ts';
import { isNative } from '../model/mode.ts';
import { launchOf, withoutNumber } from '../model/names.ts';
import { isHighlyAvailable } from '../model/properties.ts';
import type { ClusterSpec } from '../model/spec.ts';
import type { ClusterStatus } from '../model/status.ts';
import { JAR_DIGEST_KEY } from '../render/attendants.ts';
import { childrenOf } from '../render/children.ts';
import { clearedSubmitter } from '../render/client-pods.ts';
import { withGuardAddress } from '../render/kept-jars.ts';
import type { Service } from '../render/network.ts';
import type { Workload } from '../render/objects.ts';
import { showsSecrets } from '../../../schema/secrets/secret-variables.ts';
import type { PinnedObjects } from '../render/workloads.ts';
import { isRevision } from '../revisions.ts';
import { afterCleanup, isCleanedUp, isHurriedOut } from './cleanup.ts';
import type { Intent } from './intent.ts';
import {
  errandOf,
  isWorkload,
  launchedAs,
  liveJobManager,
  type Inventory,
  type Launched,
} from './inventory.ts';
import { planPodDeletions, strandedTaskManagers, supersededJobManagers } from './pod-plan.ts';
import { planRecords, renderRevision } from './record-plan.ts';
import { blueprintOf, type Revision } from './revision.ts';
import { withKeptAddress } from './service-address.ts';
import { failedToFetch, isPermitted } from './sighting.ts';

/** How long a client's Job that achieved nothing stays for a person to see, before it is made again. */
const RETRY_CLIENT_MS = 30_000;

interface Site {
  inventory: Inventory;
  leaderData: KubeObject[];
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
export function isFruitless(spec: ClusterSpec, launched: Launched): boolean {
  const { submitter, jobManager } = launched;
  return (
    submitter !== undefined && (isNative(spec) ? hasEnded(submitter) && !jobManager : failedToFetch(launched))
  );
}

function allowedClient(
  { spec, objects }: Revision,
  status: ClusterStatus,
  launched: Launched,
  site: Site,
): Workload | undefined {
  const job = status.components?.job;
  const { submitter } = launched;
  const isDue = job ? job.state === 'Deploying' : true;
  if (submitter) {
    const isRetried =
      isDue &&
      isFruitless(spec, launched) &&
      ageMs(submitter.metadata.creationTimestamp, site.now) > RETRY_CLIENT_MS;
    return isRetried ? undefined : objects.submitter;
  }
  // Once the job has been seen, a submitter that somebody deletes stays deleted.
  if (!isDue || launched.stale.length > 0 || !objects.submitter) return undefined;
  if (!isNative(spec))
    return (
      job &&
      withGuardAddress(clearedSubmitter(objects.submitter, job), liveJobManager(launched)?.status?.podIP)
    );
  // Flink's client does nothing while it finds the last cluster's Service.
  const isVacant = !launched.jobManager && site.inventory.flinkServices.length + site.leaderData.length === 0;
  return isVacant ? objects.submitter : undefined;
}

/** The pinned objects that the job's present state allows. */
function allowed(
  revision: Revision,
  status: ClusterStatus,
  launched: Launched,
  site: Site,
): Partial<PinnedObjects> {
  const { spec, objects } = revision;
  const job = status.components?.job;
  // New pods wait for the old to go, so that no job is ever scheduled on a TaskManager of another launch.
  const isClear = launched.stale.length + site.leaderData.length === 0;
  const mayEdit = !spec.recreateOnUpdate && !isHighlyAvailable(spec);
  const permit = job && isPermitted(spec, { job, savepoint: status.savepoint }) ? objects.permit : undefined;
  const terms = {
    ...(job?.jarDigest && { [JAR_DIGEST_KEY]: job.jarDigest }),
    ...(job?.permit && { [status.revision?.launchId ?? '']: job.permit.pod }),
  };
  return {
    configMap: objects.configMap,
    permit: permit && { ...permit, data: { ...permit.data, ...terms } },
    jobManager: isClear || mayEdit || launched.jobManager ? objects.jobManager : undefined,
    taskManager: isClear || mayEdit || launched.taskManager ? objects.taskManager : undefined,
    // It must not look at the store while an earlier JobManager could still add to it.
    guard: isClear && job?.state === 'Pending' ? objects.guard : undefined,
    submitter: allowedClient(revision, status, launched, site),
  };
}

/** The running spec, at its present size, and with nothing exposed that the user may have withdrawn since. */
export function heldSpec(running: ClusterSpec, { components, revision }: ClusterStatus): ClusterSpec {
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
export function isHeld({ revision = {}, components }: ClusterStatus, { specError }: Intent): boolean {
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
  intent: Intent,
  site: Site,
): Revision | undefined {
  const { currentRevision: revision, launchId: id, adopted, lease } = status.revision ?? {};
  if (site.inventory.current || !revision || !id) return site.inventory.current;
  // The spec itself is preferred, for its present replicas and settings.
  const isWanted = !intent.specError && withoutNumber(revision) === intent.name;
  const spec = isWanted ? cluster.spec : site.inventory.currentSpec;
  if (!spec || adopted === id) return spec && { spec, objects: {} };
  const job = status.components?.job;
  return renderRevision(
    blueprintOf(cluster, spec, { revision, id, job, lease }, site.settings),
    site.inventory,
  );
}

/** Adopted children keep their values, until the spec changes what they would be. */
function adoptedAsIs(name: string, then: ClusterSpec, now: ClusterSpec): (live: KubeObject) => boolean {
  const renderings = [then, now].map((spec) => childrenOf(name, spec, {}));
  return (live) => {
    const [before, after] = renderings.map((children) =>
      children.find((child) => kindAndName(child) === kindAndName(live)),
    );
    return isAsAdopted(live) && (isPinnedKind(live) || sameJson(before, after));
  };
}

export function planClusterChildren(
  cluster: FlinkCluster,
  { status, errands }: { status: ClusterStatus; errands: KubeObject[] },
  intent: Intent,
  site: Site,
): ChildAction[] {
  const { name } = cluster.metadata;
  const { inventory, leaderData, now } = site;
  const { launchId, adopted } = status.revision ?? {};
  const revision = revisionFor(cluster, status, intent, site);
  const records = revision && planRecords(cluster, status.revision ?? {}, revision, inventory);
  if (!revision || !records) {
    const leaveAlone = (live: KubeObject): boolean => errandOf(live) !== 'preflight';
    return planChildren(cluster, inventory.children, { wanted: errands, mustReplace, leaveAlone });
  }

  const launched = launchedAs(inventory, launchId);
  const held = isHeld(status, intent);
  const spec = held ? heldSpec(revision.spec, status) : cluster.spec;
  const objects = allowed({ ...revision, spec }, status, launched, site);
  const wanted = [
    ...afterCleanup(childrenOf(name, spec, objects), cluster, status, inventory.children),
    ...errands,
  ];
  const isAsIs = adopted === launchId ? adoptedAsIs(name, revision.spec, spec) : undefined;
  const others = inventory.children.filter((child) => !isRevision(child));
  const actions = planChildren(cluster, others, {
    wanted,
    mustReplace,
    leaveAlone: (live) => {
      if (isCleanedUp(live, cluster, status)) return false;
      const isFlinksOwn = live === launched.jobManager && isNative(spec);
      return (
        isWantedJob(live, wanted) ||
        isFlinksOwn ||
        (isAsIs?.(live) ?? false) ||
        (held && !isPinnedKind(live) && errandOf(live) !== 'preflight')
      );
    },
  });

  const { taskManager } = launched;
  const { replicas } = spec.taskManager;
  if (
    isAsIs &&
    taskManager &&
    taskManager.spec.replicas !== replicas &&
    !isCleanedUp(taskManager, cluster, status)
  )
    actions.push({ type: 'patch', live: taskManager, patch: { spec: { replicas } } });
  if (launched.stale.length === 0)
    actions.push(...leaderData.map((live): ChildAction => ({ type: 'delete', live })));
  const outlivesJobManager = !isHighlyAvailable(spec) && !isNative(spec) && (!spec.job || objects.permit);
  const stranded = outlivesJobManager ? strandedTaskManagers(launched, now) : [];
  const spent = isHurriedOut(cluster, status) ? launched.pods : stranded;
  const superseded = spec.job ? [] : supersededJobManagers(launched);
  const deletions = planPodDeletions([...launched.stale, ...spent, ...superseded]);
  // Until its workload has been edited, a deleted pod only comes back as it was.
  const editsInPlace = actions.some(
    (action) => action.type === 'apply' && isWorkload(action.live) && launched.stale.includes(action.live),
  );
  const steps = editsInPlace ? [...actions, ...deletions] : [...deletions, ...actions];
  return [...records.first, ...steps.map((step) => withKeptAddress(step, status)), ...records.last];
}
