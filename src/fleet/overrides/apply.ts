// Chooses the override policies that apply to one copy, and applies them in order.
import { describeFinding, isBlocking } from '../../schema/finding.ts';
import { toJson } from '../../schema/json.ts';
import { isRecord, type KubeObject, type Labels } from '../../schema/object.ts';
import { messageOf } from '../../kube/errors.ts';
import type { Cluster } from '../model/cluster.ts';
import { changedGrants, GRANT_REMEDY, isRbac } from '../model/grants.ts';
import { kindForScope, overrideKinds } from '../model/kinds.ts';
import { ANNOTATIONS, compareText, namedAs, titleOf } from '../model/names.ts';
import type { OverridePolicy, Overriders } from '../model/policies.ts';
import { BY_KIND, isInScope, matchesCluster, specificity } from '../policy/selectors.ts';
import { applyOverriders } from './overriders.ts';

interface Applied {
  policyName: string;
  overriders: Overriders;
}

function rankOf(policy: OverridePolicy, object: KubeObject): number {
  if (policy.spec.resourceSelectors?.length) return specificity(policy, object);
  return isInScope(policy, object) ? BY_KIND : 0;
}

function identityOf({ apiVersion, kind, metadata }: KubeObject): string {
  return isRecord(metadata) ? toJson([apiVersion, kind, metadata.namespace, metadata.name]) : '';
}

function applyPolicy(object: KubeObject, policy: OverridePolicy, cluster: Cluster): Applied[] {
  const { overrideRules = [], targetCluster, overriders } = policy.spec;
  const rules = [...overrideRules, ...(overriders ? [{ targetCluster, overriders }] : [])].filter((rule) =>
    matchesCluster(rule.targetCluster, cluster),
  );
  const specError = kindForScope(overrideKinds, policy.metadata.namespace).check(policy).find(isBlocking);
  if (specError && rules.length > 0) throw new Error(describeFinding(specError));
  const identity = identityOf(object);
  const before = policy.metadata.namespace && isRbac(object) ? structuredClone(object) : undefined;
  const applied = rules.map((rule) => {
    applyOverriders(object, rule.overriders);
    if (identityOf(object) !== identity)
      throw new Error("an override cannot change an object's kind, name or namespace");
    return { policyName: policy.metadata.name, overriders: rule.overriders };
  });
  const changed = before ? changedGrants(before, object) : [];
  if (changed.length > 0) throw new Error(`it changes ${changed.join(' and ')}, but ${GRANT_REMEDY}`);
  return applied;
}

/**
 * Edits `object` for one cluster, and returns the annotations that record it. Cluster-wide policies go
 * first and the most specific last, so the closest one wins. Throws an error that names the policy.
 */
export function applyOverrides(object: KubeObject, policies: OverridePolicy[], cluster: Cluster): Labels {
  const record: Labels = {};
  for (const isNamespaced of [false, true]) {
    const applied = policies
      .filter(({ metadata }) => Boolean(metadata.namespace) === isNamespaced)
      .map((policy) => ({ policy, rank: rankOf(policy, object) }))
      .filter(({ rank }) => rank > 0)
      .sort((a, b) => a.rank - b.rank || compareText(a.policy.metadata.name, b.policy.metadata.name))
      .flatMap(({ policy }) => {
        try {
          return applyPolicy(object, policy, cluster);
        } catch (cause) {
          throw new Error(`${titleOf(namedAs(policy))}: ${messageOf(cause)}; correct the policy`, { cause });
        }
      });
    const annotation = isNamespaced ? ANNOTATIONS.appliedOverrides : ANNOTATIONS.appliedClusterOverrides;
    if (applied.length > 0)
      record[annotation] = toJson(applied.sort((a, b) => compareText(a.policyName, b.policyName)));
  }
  return record;
}
