// What a spec becomes when nothing has run before: for checks, rehearsals and `spillway render`.
import type { KubeObject } from '../../../schema/object.ts';
import type { Settings } from '../../../runtime/settings/settings.ts';
import { initialGuardState } from '../lifecycle/transitions.ts';
import { guardFor, sessionLeaseFor } from '../lifecycle/guard-request.ts';
import { firstOrigin } from '../lifecycle/origin.ts';
import type { FlinkCluster } from '../model/cluster.ts';
import { leaseOf } from '../model/fence.ts';
import { selectorLabels } from '../model/naming.ts';
import { renderSecret } from '../model/secrets.ts';
import type { RenderInput } from '../render/input.ts';
import { renderChildren } from '../render/children.ts';
import { renderSecretData, renderLaunch } from '../render/secrets.ts';
import { buildRenderInput, launchIdOf, revisionNameOf } from './revision.ts';

export function firstRenderInput(cluster: FlinkCluster, settings: Settings): RenderInput {
  const { kind, metadata, spec } = cluster;
  const revision = `${revisionNameOf(cluster, spec)}-1`;
  const id = launchIdOf(cluster, revision);
  const origin = spec.job && firstOrigin(spec.job);
  const guard = guardFor(spec, { kind, namespace: metadata.namespace, identity: metadata.name }, settings);
  const job = origin && {
    id,
    origin,
    guard: initialGuardState({ guard, lease: leaseOf(spec) }),
    fromSavepoint: origin.path,
  };
  const lease = job ? undefined : sessionLeaseFor(cluster, settings);
  return buildRenderInput(cluster, spec, { revision, id, job, lease }, settings);
}

export function renderFirstLaunch(cluster: FlinkCluster, settings: Settings): KubeObject[] {
  const { name, namespace } = cluster.metadata;
  const input = firstRenderInput(cluster, settings);
  const { objects, secrets } = renderLaunch(input);
  const data = secrets && renderSecretData(objects.configMap, secrets, {});
  const children = [
    ...(data ? [renderSecret(input.launch.revision, selectorLabels(name), data)] : []),
    ...renderChildren(name, cluster.spec, objects),
  ];
  return children.map((child) => ({ ...child, metadata: { ...child.metadata, namespace } }));
}
