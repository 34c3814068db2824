// Reads what a binding's pass needs from the hub's caches: the template, its policy, its Works and its neighbours.
import { reconciling, type Readiness } from '../../schema/conditions.ts';
import type { Interpreted } from '../../contracts/interpreter.ts';
import { keyOf } from '../../schema/object.ts';
import type { Cache } from '../../kube/cache.ts';
import { isListing, hasBeenListed } from '../../kube/kind-watches.ts';
import { specErrorIn } from '../../runtime/status/status.ts';
import type { HubContext } from '../context.ts';
import { mustRunOnce } from '../interpreters/registry.ts';
import { targetsOf, type Binding } from '../model/binding.ts';
import { kindForScope, propagationKinds } from '../model/kinds.ts';
import { claimantOf } from '../model/metadata.ts';
import { bindingKey, clusterOfWork, namedAs, titleOf } from '../model/names.ts';
import type { PropagationPolicy } from '../model/policies.ts';
import { manifestsOf, namespaceConflictOf, namespaceWorkKey, type Work } from '../model/work.ts';
import { choosePolicy } from '../policy/claims.ts';
import type { HubState } from '../state.ts';
import { clustersHolding } from './colocation.ts';
import type { Neighbour, Neighbours } from './neighbours.ts';
import type { Parent, BindingObservation } from './observation.ts';

/** How soon to look again at a kind that is still being listed. */
export const LISTING_RECHECK_MS = 1000;

export interface TemplateMatch {
  template: Interpreted;
  cache: Cache<Interpreted>;
  policy: PropagationPolicy | undefined;
  /** Other objects that a policy selects, and whose binding would have the same name. */
  nameClashes: Interpreted[];
}

export function worksOf(state: HubState, key: string): Map<string, Work> {
  const works = state.works.store.inGroup(key).filter(({ metadata }) => keyOf(metadata) !== key);
  return new Map(works.map((work) => [clusterOfWork(work), work]));
}

/** The template of a binding key. `unknown` while a kind that it could be of has not been listed. */
export function findTemplate(
  state: HubState,
  key: string,
  binding: Binding | undefined,
): TemplateMatch | 'unknown' | undefined {
  const own = binding && state.templates.want(binding.spec.resource);
  const watches = state.templates.all.filter(({ kind }) => key.endsWith(`-${kind.toLowerCase()}`));
  // Kinds of other groups share the suffix, and one that cannot be listed must not hold up the rest.
  if (own ? !hasBeenListed(own) : watches.some(isListing)) return 'unknown';
  const found = watches.flatMap(
    ({ cache }) => cache?.store.inGroup(key).map((template) => ({ template, cache })) ?? [],
  );
  if (found.length === 0) return undefined;
  const policies = state.propagation.values();
  const candidates = found.map((each) => ({
    ...each,
    policy: choosePolicy(
      each.template,
      policies,
      claimantOf(each.template) ?? (binding && claimantOf(binding)),
    ),
  }));
  const bound = candidates.find(
    ({ template }) =>
      template.apiVersion === binding?.spec.resource.apiVersion &&
      template.metadata.name === binding.spec.resource.name,
  );
  // One object can be seen in several API versions, and the binding's may be served no longer.
  const uid = bound?.template.metadata.uid ?? binding?.spec.resource.uid;
  const eligible = binding ? candidates.filter(({ template }) => template.metadata.uid === uid) : candidates;
  const isNeeded = ({ template }: (typeof candidates)[number]): boolean =>
    state.dependants.parentsOf(key, { ...template, name: template.metadata.name }).length > 0;
  const chosen =
    (bound?.policy && bound) ??
    eligible.find(({ policy }) => policy) ??
    bound ??
    eligible.find(isNeeded) ??
    eligible[0];
  const nameClashes = candidates.filter(
    ({ template, policy }) => policy && template.metadata.uid !== chosen?.template.metadata.uid,
  );
  return chosen && { ...chosen, nameClashes: nameClashes.map(({ template }) => template) };
}

/** Why a policy cannot take effect. */
export function whyPolicyBlocked(policy: PropagationPolicy, state: HubState): Readiness | undefined {
  const { namespace } = policy.metadata;
  const missing =
    policy.spec.dependentOverrides?.filter((name) => !state.overrides.get(keyOf({ namespace, name }))) ?? [];
  return (
    specErrorIn(kindForScope(propagationKinds, namespace).check(policy)) ??
    (missing.length > 0
      ? reconciling(
          'WaitingForOverrides',
          `spec.dependentOverrides: there is no override policy ${missing.join(' or ')} yet; create it`,
        )
      : undefined)
  );
}

function parentsOf(state: HubState, key: string, { apiVersion, kind, metadata }: Interpreted): Parent[] {
  return state.dependants.parentsOf(key, { apiVersion, kind, name: metadata.name }).flatMap((parentKey) => {
    const binding = state.bindings.get(parentKey);
    if (!binding) return [];
    const targets = binding.metadata.deletionTimestamp ? [] : targetsOf(binding.spec).map(({ name }) => name);
    // A job that is stopping still needs its Secrets for the last savepoint.
    return { binding, clusters: [...new Set([...targets, ...worksOf(state, parentKey).keys()])].sort() };
  });
}

interface ObserveContext extends Pick<HubContext, 'state' | 'interpreterOf' | 'members'> {
  /** By key: templates and bindings as a plan would leave them, in place of the stored ones. */
  planned?: ReadonlyMap<string, { template: Interpreted; binding?: Binding }>;
}

const bindingAt = ({ state, planned }: ObserveContext, key: string): Binding | undefined =>
  planned?.get(key)?.binding ?? state.bindings.get(key);

function neighbourAt(context: ObserveContext, key: string): Neighbour | undefined {
  const { state, planned, interpreterOf } = context;
  const binding = bindingAt(context, key);
  if (!binding) return undefined;
  // A Work's copy stands in for a template whose kind has not been listed.
  const template =
    planned?.get(key)?.template ??
    state.templates.want(binding.spec.resource).cache?.store.inGroup(key)[0] ??
    state.works.store.inGroup(key).flatMap(manifestsOf)[0];
  return template && { binding, template, interpreter: interpreterOf(template) };
}

function neighboursOf(
  context: ObserveContext,
  { metadata }: Interpreted,
  colocationKey: string | undefined,
): Neighbours {
  const { state, interpreterOf } = context;
  return {
    colocation() {
      const colocation = colocationKey === undefined ? undefined : neighbourAt(context, colocationKey);
      const policy =
        colocation &&
        choosePolicy(colocation.template, state.propagation.values(), claimantOf(colocation.binding));
      return colocation && { ...colocation, placement: (policy ?? colocation.binding).spec.placement };
    },
    inNamespace: (isRelevant) =>
      state.bindings
        .values()
        .filter((binding) => metadata.namespace && binding.metadata.namespace === metadata.namespace)
        .filter((binding) => interpreterOf(binding.spec.resource).dependencies && isRelevant(binding))
        .flatMap((binding) => neighbourAt(context, keyOf(binding.metadata)) ?? []),
  };
}

export function observe(
  context: ObserveContext,
  key: string,
  { template, policy }: Pick<TemplateMatch, 'template' | 'policy'>,
): BindingObservation {
  const { state } = context;
  const { namespace } = template.metadata;
  const interpreter = context.interpreterOf(template);
  const colocation = interpreter.colocateWith && bindingKey(interpreter.colocateWith(template));
  const blockedBy = policy && whyPolicyBlocked(policy, state);
  return {
    template,
    interpreter,
    isSingle: mustRunOnce(template, interpreter),
    binding: state.bindings.get(key),
    policy,
    blockedBy: blockedBy && { ...blockedBy, message: `${titleOf(namedAs(policy))}: ${blockedBy.message}` },
    overrides: state.overrides.values(),
    parents: parentsOf(state, key, template),
    colocation: colocation
      ? { key: colocation, clusters: clustersHolding(bindingAt(context, colocation)) }
      : undefined,
    neighbours: neighboursOf(context, template, colocation),
    namespaceConflictIn: (cluster) =>
      namespace && namespaceConflictOf(state.works.store.get(namespaceWorkKey(namespace, cluster))),
    keyedDigest: (digest) => state.workKey.keyedDigest(digest),
    works: worksOf(state, key),
    members: context.members(),
    now: Date.now(),
  };
}
