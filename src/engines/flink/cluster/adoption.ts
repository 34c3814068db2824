// Takes over a cluster that another operator has launched. Its children only gain labels, outside their pod
// templates, so nothing restarts. The API's adapter translates that operator's status.
import type { ChildAction } from '../../../runtime/children/child-plan.ts';
import { isOwnedBy, ownerLabels } from '../../../runtime/children/ownership.ts';
import type { KubeObject } from '../../../schema/object.ts';
import type { ClusterState } from '../model/cluster-state.ts';
import { LAUNCH_LABEL } from '../model/naming.ts';
import type { ParsedCluster, ClusterAdoption, ClusterResource } from './adapter.ts';
import { isWorkload } from './live-children.ts';
import { launchIdOf, nameClusterRevision } from './revision.ts';

/** `found` is everything that has the cluster's label. The labels are set before the status, so this can be repeated. */
export function planAdoption(
  cluster: ParsedCluster,
  adoption: ClusterAdoption<ClusterResource>,
  found: KubeObject[],
  now: number,
): { state: ClusterState; actions: ChildAction[] } {
  const owned = found.filter((live) => isOwnedBy(live, cluster));
  const { state, isCurrent } = adoption.readForeign(cluster, owned, now);
  // No spec's revisions are named `-adopted`, so the next pass sees a change and plans a launch.
  const name = `${isCurrent ? nameClusterRevision(cluster) : `${cluster.metadata.name}-adopted`}-1`;
  const launchId = launchIdOf(cluster, name);
  const revision = { currentRevision: name, nextRevision: name, launchId, adopted: launchId };
  const actions = owned.map((live): ChildAction => {
    const labels = { ...ownerLabels(cluster), ...(isWorkload(live) && { [LAUNCH_LABEL]: launchId }) };
    return { type: 'patch', live, patch: { metadata: { labels } } };
  });
  return { state: { ...state, revision, components: {} }, actions };
}
