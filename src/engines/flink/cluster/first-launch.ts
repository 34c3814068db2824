// What a spec becomes when nothing has run before: for checks, rehearsals and `spillway render`.
import type { KubeObject } from '../../../schema/object.ts';
import type { Settings } from '../../../runtime/settings/settings.ts';
import { guardStatusOf } from '../job/intents.ts';
import { guardFor, sessionLeaseFor } from '../job/order.ts';
import { firstOrigin } from '../job/origin.ts';
import type { FlinkCluster } from '../model/cluster.ts';
import { leaseOf } from '../model/fence.ts';
import { selectorLabels } from '../model/names.ts';
import { secretOf } from '../model/secrets.ts';
import type { Blueprint } from '../render/blueprint.ts';
import { childrenOf } from '../render/children.ts';
import { podDataOf, renderLaunch } from '../render/secrets.ts';
import { blueprintOf, launchIdOf, revisionNameOf } from './revision.ts';

export function firstBlueprint(cluster: FlinkCluster, settings: Settings): Blueprint {
  const { kind, metadata, spec } = cluster;
  const revision = `${revisionNameOf(cluster, spec)}-1`;
  const id = launchIdOf(cluster, revision);
  const origin = spec.job && firstOrigin(spec.job);
  const guard = guardFor(spec, { kind, namespace: metadata.namespace, identity: metadata.name }, settings);
  const job = origin && {
    id,
    origin,
    guard: guardStatusOf({ guard, lease: leaseOf(spec) }),
    fromSavepoint: origin.path,
  };
  const lease = job ? undefined : sessionLeaseFor(cluster, settings);
  return blueprintOf(cluster, spec, { revision, id, job, lease }, settings);
}

export function firstChildren(cluster: FlinkCluster, settings: Settings): KubeObject[] {
  const { name, namespace } = cluster.metadata;
  const blueprint = firstBlueprint(cluster, settings);
  const { objects, secrets } = renderLaunch(blueprint);
  const data = secrets && podDataOf(objects.configMap, secrets, {});
  const children = [
    ...(data ? [secretOf(blueprint.launch.revision, selectorLabels(name), data)] : []),
    ...childrenOf(name, cluster.spec, objects),
  ];
  return children.map((child) => ({ ...child, metadata: { ...child.metadata, namespace } }));
}
