// What a cluster becomes when nothing has run before: for checks, dry runs and `spillway render`.
import type { Settings } from '../../../runtime/settings/settings.ts';
import type { KubeObject } from '../../../schema/object.ts';
import { guardFor, sessionLeaseFor } from '../lifecycle/guard-request.ts';
import { firstOrigin } from '../lifecycle/origin.ts';
import { initialGuardState } from '../lifecycle/transitions.ts';
import { leaseOf } from '../model/fence.ts';
import { selectorLabels } from '../model/naming.ts';
import { renderSecret } from '../model/secrets.ts';
import { renderChildren } from '../render/children.ts';
import type { RenderInput } from '../render/input.ts';
import { renderLaunch, renderSecretData } from '../render/secrets.ts';
import type { ParsedCluster } from './adapter.ts';
import { buildRenderInput, launchIdOf, nameClusterRevision } from './revision.ts';

export function firstRenderInput(cluster: ParsedCluster, settings: Settings): RenderInput {
  const { model } = cluster;
  const revision = `${nameClusterRevision(cluster)}-1`;
  const id = launchIdOf(cluster, revision);
  const origin = model.job && firstOrigin(model.job.policy);
  const guard = initialGuardState({
    guard: guardFor(model, model.storeKey, settings),
    lease: leaseOf(model),
  });
  const job = origin && { id, origin, guard, fromSavepoint: origin.path };
  const lease = job ? undefined : sessionLeaseFor(model, settings);
  return buildRenderInput(cluster, { revision, id, job, lease }, settings);
}

export function renderFirstLaunch(cluster: ParsedCluster, settings: Settings): KubeObject[] {
  const { model, metadata } = cluster;
  const input = firstRenderInput(cluster, settings);
  const { objects, secrets } = renderLaunch(input);
  const data = secrets && renderSecretData(objects.configMap, secrets, {});
  const children = [
    ...(data ? [renderSecret(input.launch.revision, selectorLabels(model), data)] : []),
    ...renderChildren(model, objects),
  ];
  return children.map((child) => ({
    ...child,
    metadata: { ...child.metadata, namespace: metadata.namespace },
  }));
}

/** The API server sees no template of native TaskManagers, so the Deployment of standalone ones stands in for them. */
export function renderForDryRun(cluster: ParsedCluster, settings: Settings): KubeObject[] {
  const { model } = cluster;
  const children = renderFirstLaunch(cluster, settings);
  if (model.deployment !== 'native') return children;
  const taskManager = { ...model.taskManager, templateForFlink: undefined };
  const standalone = renderFirstLaunch(
    { ...cluster, model: { ...model, deployment: 'standalone', taskManager } },
    settings,
  );
  return [...children, ...standalone.filter(({ metadata }) => metadata.labels?.component === 'taskmanager')];
}
