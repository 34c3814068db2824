// What can be said about a Flink cluster with no Kubernetes at hand: for `validate`, `render` and `plan`.
import { validateCommon } from '../../../manifests/validate-common.ts';
import { DEFAULT_SETTINGS } from '../../../runtime/settings/settings.ts';
import type { ResourceDefinition } from '../../../schema/resource-definition.ts';
import type { ClusterModel } from '../model/cluster.ts';
import { readCluster, type ClusterAdapter, type ClusterResource } from './adapter.ts';
import { renderFirstLaunch } from './first-launch.ts';
import { listPrivatePorts } from './private-ports.ts';
import { clusterProtection } from './protection.ts';

type Derived = 'resource' | 'check' | 'render' | 'protectionOf' | 'privatePorts';

/** `crd` is the API's own part: its schema, short names and columns. */
export function clusterDefinition<T extends ClusterResource>(
  adapter: ClusterAdapter<T>,
  crd: Omit<ResourceDefinition<T>, Derived>,
): ResourceDefinition<T> {
  const { guardImage } = DEFAULT_SETTINGS;
  const modelOf = (resource: T): ClusterModel => adapter.toModel(resource, resource.spec);
  return {
    ...crd,
    resource: adapter.resource,
    check: (resource) =>
      validateCommon(crd.schema.properties?.spec ?? {}, resource.spec, () =>
        adapter.check(readCluster(adapter, resource)),
      ),
    protectionOf: (resource, { hasFailover }) =>
      clusterProtection(modelOf(resource), { guardImage, hasFailover }),
    // The Secret is left out, since it holds passwords and keys.
    render: (resource) =>
      renderFirstLaunch(readCluster(adapter, resource), DEFAULT_SETTINGS).filter(
        ({ kind }) => kind !== 'Secret',
      ),
    privatePorts: (resource) => listPrivatePorts(modelOf(resource)),
  };
}
