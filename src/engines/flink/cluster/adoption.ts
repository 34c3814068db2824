// Takes over a cluster that another operator has launched. Its children change only outside their pod templates, so
// nothing restarts. The API's adapter translates that operator's status.
import { hasCode } from '../../../kube/errors.ts';
import { INGRESSES } from '../../../kube/resources.ts';
import { planChildren, type ChildAction } from '../../../runtime/children/child-plan.ts';
import {
  APPLIED_ANNOTATION,
  isOwnedBy,
  ownerLabels,
  referenceTo,
} from '../../../runtime/children/ownership.ts';
import type { ReconcileContext, ReconcileResult } from '../../../runtime/controller/reconciler.ts';
import { stalled, type CommonStatus } from '../../../schema/conditions.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { ADOPTING, adoptedName, adoptedNumber, adoptedRevision, holdBack } from '../foreign-launch.ts';
import type { ClusterState } from '../model/cluster-state.ts';
import type { ClusterModel } from '../model/cluster.ts';
import { LAUNCH_LABEL } from '../model/naming.ts';
import type { Workload } from '../render/objects.ts';
import { isRevision } from '../revisions.ts';
import type { ParsedCluster, ClusterAdoption, ClusterResource } from './adapter.ts';
import { isWorkload } from './live-children.ts';
import { eventsFor } from './report.ts';
import { launchIdOf, nameClusterRevision, needsRestart, recordRevision } from './revision.ts';
import { ADOPTABLE } from './sources.ts';

type Adoption = ClusterAdoption<ClusterResource>;

/** What holds a cluster back may be mended in the operator's settings, or in a child that is not watched yet. */
const RETRY_MS = 60_000;

function takeChild(cluster: ParsedCluster, live: KubeObject, launchId: string, data?: object): ChildAction {
  const metadata = {
    labels: { ...ownerLabels(cluster), ...(isWorkload(live) && { [LAUNCH_LABEL]: launchId }) },
    ...(!isOwnedBy(live, cluster) && { ownerReferences: [referenceTo(cluster)] }),
    // Spillway made this one before the cluster went back, and no longer has its rendering.
    ...(live.metadata.annotations?.[APPLIED_ANNOTATION] && { annotations: { [APPLIED_ANNOTATION]: null } }),
  };
  const isConfiguration = live.kind === 'ConfigMap' && live.metadata.name === cluster.model.naming.configMap;
  return { type: 'patch', live, patch: { metadata, ...(isConfiguration && data && { data }) } };
}

/** The pods of a cluster that went back to the other operator, and has not been launched since, keep their label. */
function earlierLaunchId(children: KubeObject[]): string | undefined {
  const workloads = children.filter(isWorkload) as Workload[];
  return workloads.map(({ spec }) => spec.template.metadata?.labels?.[LAUNCH_LABEL]).find(Boolean);
}

/** `revisions` are those that the resource has already. The actions precede the status, and can be repeated. */
function planAdoption(
  cluster: ParsedCluster,
  adoption: Adoption,
  { found, children, revisions }: Record<'found' | 'children' | 'revisions', KubeObject[]>,
  now: number,
): { state: ClusterState; status?: CommonStatus; actions: ChildAction[] } {
  const number = adoptedNumber(revisions);
  const foreign = adoption.readForeign(cluster, found, now, number);
  const [running, givenUp] = [foreign.spec, foreign.givenUp].map(
    (spec) => spec && cluster.adapter.toModel(cluster, spec),
  );
  const isWanted = (model?: ClusterModel): boolean => Boolean(model && !needsRestart(model, cluster.model));
  const isCurrent = foreign.isCurrent ?? isWanted(running);
  const wanted = nameClusterRevision(cluster);
  const name = `${isCurrent ? wanted : adoptedName(cluster)}-${number}`;
  const launchId = earlierLaunchId(children) ?? launchIdOf(cluster, name);
  const revision = adoptedRevision(name, launchId, {
    isStable: foreign.isStable,
    givenUp: !isCurrent && isWanted(givenUp) ? wanted : undefined,
  });
  const record = running ? recordRevision(cluster, name, { model: running, objects: {} }) : [];
  return {
    state: {
      ...foreign.state,
      revision: { ...revision, restartNonce: (givenUp ?? running)?.restartNonce },
      components: {},
    },
    status: foreign.status,
    actions: [
      ...children.map((live) => takeChild(cluster, live, launchId, foreign.configFiles)),
      ...planChildren(cluster, [], { wanted: record }),
    ],
  };
}

/** Everything that may be a child of the cluster. An Ingress may lack its label, and is then found by its name. */
export async function listLabelled(
  { metadata: { name, namespace } }: KubeObject,
  label: string,
  read: ReconcileContext['read'],
): Promise<KubeObject[]> {
  const lists = ADOPTABLE.map(async (resource) => {
    const { apiVersion, kind } = resource;
    const { items } = await read.list(resource, namespace, { labelSelector: `${label}=${name}` });
    const named =
      resource === INGRESSES && items.length === 0 && (await read.get(resource, { namespace, name }));
    return (named ? [named] : items).map((item) => ({ ...item, apiVersion, kind }));
  });
  return (await Promise.all(lists)).flat();
}

/** Makes the objects that later launches need outlive the workloads. Nothing controls them, so they stay as they are. */
async function planKeeping(
  cluster: ParsedCluster,
  adoption: Adoption,
  { children, read }: { children: KubeObject[]; read: ReconcileContext['read'] },
): Promise<ChildAction[]> {
  const { namespace } = cluster.metadata;
  const found = await Promise.all(
    (adoption.listKept?.(cluster) ?? []).map(({ resource, name }) => read.get(resource, { namespace, name })),
  );
  const patch = { metadata: { ownerReferences: [{ ...referenceTo(cluster), controller: false }] } };
  return found.flatMap((live): ChildAction[] =>
    live && children.some((child) => isOwnedBy(live, child)) ? [{ type: 'patch', live, patch }] : [],
  );
}

export async function adoptCluster(
  cluster: ParsedCluster,
  adoption: Adoption,
  context: ReconcileContext,
): Promise<ReconcileResult<CommonStatus>> {
  const { adapter } = cluster;
  const found = await listLabelled(cluster, adapter.clusterLabel, context.read);
  const whyNot = adoption.whyNot(cluster, found);
  if (whyNot) return holdBack(cluster, stalled('NotAdopted', whyNot), RETRY_MS);

  const children =
    adoption.findChildren?.(cluster, found) ?? found.filter((live) => isOwnedBy(live, cluster));
  const keeping = await planKeeping(cluster, adoption, { children, read: context.read });
  const revisions = context.children
    .of(cluster)
    .filter((each) => isRevision(each) && isOwnedBy(each, cluster));
  const { state, status, actions } = planAdoption(
    cluster,
    adoption,
    { found, children, revisions },
    context.now(),
  );
  for (const action of [...keeping, ...actions]) {
    await context.children.perform(cluster, action).catch((error: unknown) => {
      if (!hasCode(error, 404)) throw error;
    });
  }
  return {
    status: adapter.writeStatus(state, status),
    readiness: ADOPTING,
    findings: [],
    events: [...eventsFor({}, state)],
    requeueAfterMs: 0,
  };
}
