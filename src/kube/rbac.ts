// What the API server lets this process do. Reviews are POSTs, but store nothing.
import type { Resource } from '../schema/object.ts';
import type { KubeClient } from './client.ts';

export interface Rule {
  apiGroups?: string[];
  resources?: string[];
  resourceNames?: string[];
  verbs: string[];
}

export type Verb = 'get' | 'list' | 'watch' | 'create' | 'update' | 'patch' | 'delete' | 'deletecollection';

/** Requests that Spillway makes, and why. */
export interface Permission {
  resources: Resource[];
  subresource?: string;
  verbs: Verb[];
  purpose: string;
  /** Only some users need the permission, so the operator runs without it. */
  isOptional?: boolean;
  /** The permission may be limited to one object, whose name is a setting. */
  isForOneObject?: boolean;
}

/** One kind of request, as an authorizer sees it. */
export interface Action {
  verb: string;
  group: string;
  resource: string;
  subresource?: string;
  name?: string;
}

/** No namespace has this name, so only cluster-wide rules apply in it. A review of rules must name one. */
const NO_NAMESPACE = '*';

function allows(rule: Rule, { verb, group, resource, subresource, name }: Action): boolean {
  const { verbs, apiGroups = [], resources = [], resourceNames = [] } = rule;
  const hasAny = (list: string[], ...wanted: string[]): boolean =>
    list.some((each) => each === '*' || wanted.includes(each));
  return (
    hasAny(verbs, verb) &&
    hasAny(apiGroups, group) &&
    hasAny(resources, ...(subresource ? [`${resource}/${subresource}`, `*/${subresource}`] : [resource])) &&
    (resourceNames.length === 0 || (name !== undefined && resourceNames.includes(name)))
  );
}

async function review<T>(client: Pick<KubeClient, 'post'>, kind: string, spec: object): Promise<T> {
  const apiVersion = 'authorization.k8s.io/v1';
  const resource = { apiVersion, kind, plural: `${kind.toLowerCase()}s` };
  return (await client.post<{ status: T }>(resource, {}, { apiVersion, kind, spec })).status;
}

/** Whether a service account may do that in a namespace. */
export async function isAllowedFor(
  client: Pick<KubeClient, 'post'>,
  account: { namespace?: string; name: string },
  resourceAttributes: Action & { namespace?: string },
): Promise<boolean> {
  const user = `system:serviceaccount:${account.namespace}:${account.name}`;
  const groups = ['system:serviceaccounts', `system:serviceaccounts:${account.namespace}`];
  const spec = { user, groups, resourceAttributes };
  return (await review<{ allowed: boolean }>(client, 'SubjectAccessReview', spec)).allowed;
}

/** Those of the actions that are forbidden in a namespace or, with none, across the cluster. */
export async function forbiddenAmong<T extends Action>(
  client: Pick<KubeClient, 'post'>,
  namespace: string | undefined,
  actions: T[],
): Promise<T[]> {
  const { resourceRules, incomplete } = await review<{ resourceRules: Rule[] | null; incomplete: boolean }>(
    client,
    'SelfSubjectRulesReview',
    { namespace: namespace ?? NO_NAMESPACE },
  );
  const unlisted = actions.filter((action) => !resourceRules?.some((rule) => allows(rule, action)));
  if (!incomplete) return unlisted;

  // An authorizer that cannot list its rules, such as a cloud's IAM, has to be asked about each.
  const forbidden: T[] = [];
  for (const action of unlisted) {
    const { verb, group, resource, subresource, name } = action;
    const { allowed } = await review<{ allowed: boolean }>(client, 'SelfSubjectAccessReview', {
      resourceAttributes: { namespace, verb, group, resource, subresource, name },
    });
    if (!allowed) forbidden.push(action);
  }
  return forbidden;
}
