// Works out which permissions the operator's settings call for, and in which namespaces.
import type { Api } from '../contracts/api.ts';
import { CLUSTER_NAMESPACE } from '../fleet/model/names.ts';
import type { Action, Permission } from '../kube/rbac.ts';
import type { Settings } from '../runtime/settings/settings.ts';
import { apiGroupOf } from '../schema/group-kind.ts';
import { enginesOf } from './api-selection.ts';
import { memberPermissions, PERMISSIONS, templatePermissions } from './permissions.ts';

export interface RequiredPermission extends Action {
  /** Across the cluster if undefined. */
  namespace: string | undefined;
  permission: Permission;
}

export interface OperatorSetup {
  settings: Settings;
  /** The APIs that run or, on a hub, are propagated. */
  apis: Api[];
  ownNamespace: string;
  isDirect: boolean;
}

export function requiredPermissions({
  settings,
  apis,
  ownNamespace,
  isDirect,
}: OperatorSetup): RequiredPermission[] {
  const required: RequiredPermission[] = [];
  const add = (namespace: string | undefined, ...sets: Permission[][]): void => {
    for (const permission of sets.flat()) {
      const { resources, subresource, verbs, isForOneObject } = permission;
      const name = isForOneObject ? settings.leaseName : undefined;
      for (const resource of resources) {
        const target = { namespace, group: apiGroupOf(resource), resource: resource.plural, subresource };
        required.push(...verbs.map((verb) => ({ ...target, verb, name, permission })));
      }
    }
  };

  const engines = enginesOf(apis);
  const byEngine = engines.map((name) => apis.filter(({ engine }) => engine === name));
  if (settings.role === 'hub') {
    add(undefined, PERMISSIONS.hub, ...byEngine.map(templatePermissions));
    add(CLUSTER_NAMESPACE, PERMISSIONS.memberTokens);
  } else {
    const proxies = isDirect ? [] : engines.map((engine) => PERMISSIONS[`${engine}Proxy`]);
    for (const namespace of settings.namespaces.length > 0 ? settings.namespaces : [undefined])
      add(namespace, PERMISSIONS.member, ...byEngine.map(memberPermissions), ...proxies);
    if (engines.includes('kafka')) add(undefined, PERMISSIONS.kafkaNodes);
    if (settings.namespaces.length === 0) {
      add('default', PERMISSIONS.apiServers);
      if (engines.includes('flink')) add(undefined, PERMISSIONS.flinkNodes);
    }
  }
  if (settings.leaderElect) add(settings.leaseNamespace ?? ownNamespace, PERMISSIONS.lease);
  if (settings.dynamicConfigSelector)
    add(settings.dynamicConfigNamespace ?? ownNamespace, PERMISSIONS.liveConfig);
  return required;
}
