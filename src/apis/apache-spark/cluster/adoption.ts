// Takes over a SparkCluster that the Apache operator made. Its pods stay as they are until the spec is edited.
import { controllerOf, type KubeObject } from '../../../schema/object.ts';
import { renderCluster } from '../../../engines/spark/cluster/render.ts';
import type { SparkClusterModel } from '../../../engines/spark/model/cluster.ts';
import { SPEC_ANNOTATION } from '../../../engines/spark/model/names.ts';
import type { ChildAction } from '../../../runtime/children/child-plan.ts';
import {
  kindAndName,
  OWNER_KIND_LABEL,
  ownerLabels,
  referenceTo,
} from '../../../runtime/children/ownership.ts';
import type { SparkCluster } from './schema.ts';

/** Only the Apache operator writes a state without a count of workers. */
export const needsAdoption = ({ status }: SparkCluster): boolean =>
  Boolean(status?.currentState && !status.workers);

/** Each child is marked as made from the present spec, so that nothing restarts. */
export function planAdoption(cluster: SparkClusterModel, found: KubeObject[]): ChildAction[] {
  const { owner } = cluster;
  const wanted = new Map(renderCluster(cluster).map((each) => [kindAndName(each), each]));
  return found
    .filter((live) => !controllerOf(live) || !live.metadata.labels?.[OWNER_KIND_LABEL])
    .filter(({ metadata }) => metadata.ownerReferences?.some(({ uid }) => uid === owner.metadata.uid))
    .map((live) => {
      const revision = wanted.get(kindAndName(live))?.metadata.annotations?.[SPEC_ANNOTATION];
      const metadata = {
        labels: ownerLabels(owner),
        annotations: { [SPEC_ANNOTATION]: revision },
        ownerReferences: [referenceTo(owner)],
      };
      return { type: 'patch', live, patch: { metadata } };
    });
}
