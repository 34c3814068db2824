// From settings to the permissions that they call for.
import { CLUSTER_NAMESPACE } from '../fleet/model/names.ts';
import { apiGroupOf, type Action } from '../kube/rbac.ts';
import type { Settings } from '../runtime/settings/settings.ts';
import { PERMISSIONS, type Permission, type PermissionSet } from './permissions.ts';

export interface RequiredPermission extends Action {
  /** Across the cluster if undefined. */
  namespace: string | undefined;
  permission: Permission;
}

export interface OperatorSetup {
  settings: Settings;
  /** The names of those that run or, on a hub, are propagated. */
  engines: string[];
  ownNamespace: string;
  isDirect: boolean;
}

/** An engine that needs nothing of some sort has no such set. */
const setsOf = (engines: string[], suffix: string): PermissionSet[] =>
  engines.map((engine) => engine + suffix).filter((name): name is PermissionSet => name in PERMISSIONS);

export function requiredPermissions({
  settings,
  engines,
  ownNamespace,
  isDirect,
}: OperatorSetup): RequiredPermission[] {
  const required: RequiredPermission[] = [];
  const add = (namespace: string | undefined, ...sets: PermissionSet[]): void => {
    for (const permission of sets.flatMap((set): Permission[] => PERMISSIONS[set])) {
      const { resources, subresource, verbs, isForOneObject } = permission;
      const name = isForOneObject ? settings.leaseName : undefined;
      for (const resource of resources) {
        const target = { namespace, group: apiGroupOf(resource), resource: resource.plural, subresource };
        required.push(...verbs.map((verb) => ({ ...target, verb, name, permission })));
      }
    }
  };

  if (settings.role === 'hub') {
    add(undefined, 'hub', ...setsOf(engines, 'Templates'));
    add(CLUSTER_NAMESPACE, 'memberTokens');
  } else {
    for (const namespace of settings.namespaces.length > 0 ? settings.namespaces : [undefined])
      add(namespace, 'member', ...setsOf(engines, ''), ...(isDirect ? [] : setsOf(engines, 'Proxy')));
    if (engines.includes('kafka')) add(undefined, 'kafkaNodes');
    if (settings.namespaces.length === 0) {
      add('default', 'apiServers');
      if (engines.includes('flink')) add(undefined, 'flinkNodes');
    }
  }
  if (settings.leaderElect) add(settings.leaseNamespace ?? ownNamespace, 'lease');
  if (settings.dynamicConfigSelector) add(settings.dynamicConfigNamespace ?? ownNamespace, 'liveConfig');
  return required;
}
