import { CLUSTER_NAMESPACE } from '../../src/fleet/model/names.ts';
import { apiGroupOf, type Rule } from '../../src/kube/rbac.ts';
import { PERMISSIONS, usersObjects, type Permission } from '../../src/operator/permissions.ts';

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
export function chartPermissions(): object {
  return {
    tokenNamespace: CLUSTER_NAMESPACE,
    propagated: usersObjects([]).map((each) => ({ suffix: suffixOf(each), verbs: each.verbs })),
    sets: Object.fromEntries(Object.entries(PERMISSIONS).map(([name, set]) => [name, set.flatMap(rulesOf)])),
  };
}
