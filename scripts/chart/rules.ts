import { APIS } from '../../src/apis/index.ts';
import { CLUSTER_NAMESPACE } from '../../src/fleet/model/names.ts';
import type { Permission, Rule } from '../../src/kube/rbac.ts';
import { isOptIn } from '../../src/operator/api-selection.ts';
import {
  apiPermissions,
  memberPermissions,
  PERMISSIONS,
  templatePermissions,
  userObjectPermissions,
} from '../../src/operator/permissions.ts';
import { apiGroupOf } from '../../src/schema/group-kind.ts';
import { chartParts } from './parts.ts';

export const suffixOf = ({ subresource }: Permission): string => (subresource ? `/${subresource}` : '');

/** One for each API group, since a rule allows each of its resources in each of its groups. */
export function rulesOf(permission: Permission): Rule[] {
  const { resources, verbs, isForOneObject } = permission;
  return [...new Set(resources.map(apiGroupOf))].map((group) => ({
    apiGroups: [group],
    resources: resources
      .filter((resource) => apiGroupOf(resource) === group)
      .map(({ plural }) => plural + suffixOf(permission)),
    // The template fills in the name.
    ...(isForOneObject && { resourceNames: ['NAME'] }),
    verbs,
  }));
}

/** The table of permissions, as the templates read it. */
export function chartPermissions(all = APIS): object {
  const sets: Record<string, Permission[]> = { ...PERMISSIONS };
  for (const { name, apis } of chartParts(all)) {
    // An opt-in API is on only together with its engine, whose set has the rest.
    sets[name] = apis.some(isOptIn) ? apiPermissions(apis) : memberPermissions(apis);
    sets[`${name}Templates`] = templatePermissions(apis);
  }
  return {
    tokenNamespace: CLUSTER_NAMESPACE,
    propagated: userObjectPermissions([]).map((each) => ({ suffix: suffixOf(each), verbs: each.verbs })),
    engineOfApi: Object.fromEntries(all.filter(isOptIn).map(({ name, engine }) => [name, engine])),
    sets: Object.fromEntries(Object.entries(sets).map(([name, set]) => [name, set.flatMap(rulesOf)])),
  };
}
