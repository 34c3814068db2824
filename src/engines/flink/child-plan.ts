// Which children the stored status calls for, and the steps that get there.
import { controllerOf, type KubeObject } from '../../api/object.ts';
import { satisfies } from '../../kube/drift.ts';
import { planChildren, type ChildAction } from '../../runtime/child-plan.ts';
import type { Intent } from './intent.ts';
import { isWorkload, type Inventory, type Launched } from './inventory.ts';
import { endingOf } from './job/record.ts';
import type { FlinkCluster } from './model/cluster.ts';
import type { ClusterSpec } from './model/spec.ts';
import type { ClusterStatus, JobStatus } from './model/status.ts';
import { childrenOf } from './render/children.ts';
import type { Service } from './render/network.ts';
import type { PinnedObjects, Workload } from './render/workloads.ts';
import { numberOf, renderRevision, storeRevision, type ControllerRevision } from './revision.ts';

const DEFAULT_HISTORY = 10;
/** Pods that are being replaced hold no job any more, so their preStop pause would only lengthen the outage. */
const REPLACED_POD_GRACE_SECONDS = 1;

const isPinnedKind = (object: KubeObject): boolean => isWorkload(object) || object.kind === 'ConfigMap';

export function cleanupOf(
  spec: ClusterSpec,
  job: JobStatus | undefined,
): 'KeepCluster' | 'DeleteCluster' | 'DeleteTaskManager' {
  const ending = job && endingOf(job);
  return (ending && spec.job?.cleanupPolicy[ending]) ?? 'KeepCluster';
}

function mustReplace(live: KubeObject, wanted: KubeObject): boolean {
  if (live.kind === 'Service')
    return ((live as Service).spec.clusterIP === 'None') !== ((wanted as Service).spec.clusterIP === 'None');
  if (live.kind !== 'StatefulSet') return false;
  return !satisfies(
    (live as Workload).spec.volumeClaimTemplates ?? [],
    (wanted as Workload).spec.volumeClaimTemplates ?? [],
  );
}

/** The pinned objects that the job's present state allows. */
function allowed(
  objects: PinnedObjects,
  job: JobStatus | undefined,
  launched: Launched,
  inPlace: boolean,
): Partial<PinnedObjects> {
  // New pods wait for the old to go, so that no job is ever scheduled on a TaskManager of another launch.
  const isClear = launched.stale.length === 0 || inPlace;
  return {
    configMap: objects.configMap,
    permit: job?.state === 'Deploying' || job?.state === 'DeployFailed' ? objects.permit : undefined,
    jobManager: isClear || launched.jobManager ? objects.jobManager : undefined,
    taskManager: isClear || launched.taskManager ? objects.taskManager : undefined,
    // Once the job has been seen, a submitter that somebody deletes stays deleted.
    submitter:
      launched.submitter || (job?.state === 'Deploying' && !launched.stale.some(({ kind }) => kind === 'Job'))
        ? objects.submitter
        : undefined,
  };
}

/** The running spec, at its present size, and with nothing exposed that the user may have withdrawn since. */
function heldSpec(running: ClusterSpec, status: ClusterStatus): ClusterSpec {
  const { jobManager, taskManager } = running;
  return {
    ...running,
    jobManager: {
      ...jobManager,
      accessScope: jobManager.accessScope === 'Headless' ? 'Headless' : 'Cluster',
      ingress: undefined,
    },
    taskManager: {
      ...taskManager,
      replicas: status.components?.taskManager?.replicas || taskManager.replicas,
      horizontalPodAutoscaler: undefined,
    },
    podDisruptionBudget: undefined,
  };
}

function afterCleanup(
  wanted: KubeObject[],
  { spec }: FlinkCluster,
  job: JobStatus | undefined,
  live: KubeObject[],
): KubeObject[] {
  if (!job || !endingOf(job)) return wanted;
  const cleanup = cleanupOf(spec, job);
  if (cleanup === 'DeleteCluster') return [];
  const isOfTaskManagers = ({ kind, metadata }: KubeObject): boolean =>
    metadata.labels?.component === 'taskmanager' || kind === 'HorizontalPodAutoscaler';
  const exists = ({ kind, metadata }: KubeObject): boolean =>
    live.some((child) => child.kind === kind && child.metadata.name === metadata.name);
  // No pod is started for a job that has ended.
  return wanted.filter(
    (child) =>
      !(cleanup === 'DeleteTaskManager' && isOfTaskManagers(child)) && (!isWorkload(child) || exists(child)),
  );
}

/**
 * The kubelet never shortens a preStop pause that has begun, so these deletions must come before the
 * garbage collector's. A ReplicaSet would replace its pods at once, so those go just after their workload.
 */
function withOldPodsHastened(actions: ChildAction[], { stale }: Launched): ChildAction[] {
  const doomed = stale.filter(({ kind, metadata }) => kind === 'Pod' && !metadata.deletionTimestamp);
  const deletions = (ofStatefulSet: boolean): ChildAction[] =>
    doomed
      .filter((pod) => (controllerOf(pod)?.kind === 'StatefulSet') === ofStatefulSet)
      .map((live) => ({ type: 'delete', live, graceSeconds: REPLACED_POD_GRACE_SECONDS }));
  return [
    ...deletions(true),
    ...actions.filter(({ type }) => type === 'delete'),
    ...deletions(false),
    ...actions.filter(({ type }) => type !== 'delete'),
  ];
}

export function planClusterChildren(
  cluster: FlinkCluster,
  status: ClusterStatus,
  intent: Intent,
  { inventory, launched }: { inventory: Inventory; launched: Launched },
): ChildAction[] {
  const { name } = cluster.metadata;
  const { currentRevision, nextRevision, launchId } = status.revision ?? {};
  if (!currentRevision || !launchId) return [];
  const job = status.components?.job;
  const launch = { revision: currentRevision, id: launchId, restoreFrom: job?.fromSavepoint };
  // The spec itself is preferred, for its present replicas and settings.
  const isHeld = intent.objection !== undefined || nextRevision !== currentRevision;
  const revision = inventory.current ?? renderRevision(name, isHeld ? intent.running : cluster.spec, launch);

  // While the spec is bad or an upgrade is pending, none of it applies: fewer TaskManagers, for one,
  // would fail the savepoint. What runs is only kept whole.
  const spec = isHeld ? heldSpec(revision.spec, status) : cluster.spec;
  const objects = allowed(revision.objects, job, launched, !spec.recreateOnUpdate);
  const wanted = afterCleanup(childrenOf(name, spec, objects), cluster, job, inventory.children);
  const oldestKept = numberOf(currentRevision) - (cluster.spec.revisionHistoryLimit ?? DEFAULT_HISTORY);
  const isCleanedUp = cleanupOf(cluster.spec, job) === 'DeleteCluster';

  const actions = planChildren(cluster, inventory.children, {
    wanted: inventory.current ? wanted : [storeRevision(name, currentRevision, revision), ...wanted],
    mustReplace,
    leaveAlone: (live) => {
      if (live.kind === 'ControllerRevision')
        return !inventory.current || (live as ControllerRevision).revision >= oldestKept;
      // A Job's pod cannot be edited, so there is no drift to repair.
      if (live === launched.submitter) return !isCleanedUp;
      return isHeld && !isCleanedUp && !isPinnedKind(live);
    },
  });
  return withOldPodsHastened(actions, launched);
}
