// One pass over a policy: its finalizer and status, and waking the templates that it governs.
import { ready, reconciling, type Readiness } from '../../schema/conditions.ts';
import type { Finding } from '../../schema/finding.ts';
import { keyOf, type KubeObject } from '../../schema/object.ts';
import type { Cache } from '../../kube/cache.ts';
import { hasBeenListed } from '../../kube/kind-watches.ts';
import { specErrorIn } from '../../runtime/status/status.ts';
import { whyPolicyBlocked } from '../binding/observe.ts';
import type { HubContext } from '../context.ts';
import { claimantOf, permanentIdOf, policyKeysOf } from '../model/metadata.ts';
import { bindingKey, FINALIZERS, isReserved, namedAs } from '../model/names.ts';
import type { Policy, PropagationPolicy } from '../model/policies.ts';
import { withFinalizers } from '../writes.ts';
import { specificity } from './selectors.ts';

const RECHECK_MS = 250;
const ACCEPTED = ready('Accepted', 'The policy is in force');

function report(
  { writer }: HubContext,
  cache: Cache<Policy>,
  policy: Policy,
  { findings, readiness }: { findings: Finding[]; readiness?: Readiness },
): Promise<boolean> {
  return writer.report(cache, policy, {
    status: {},
    findings,
    readiness: readiness ?? specErrorIn(findings) ?? ACCEPTED,
  });
}

/** Why a selector can select nothing. */
function checkSelectedKinds({ state }: HubContext, policy: PropagationPolicy): Finding[] {
  const { namespace } = policy.metadata;
  return policy.spec.resourceSelectors.flatMap((selector, index): Finding[] => {
    const { apiVersion, kind, name = '' } = selector;
    const { cache } = state.templates.want(selector);
    const advise = (message: string): Finding[] => [
      { severity: 'warning', path: ['spec', 'resourceSelectors', index], message },
    ];
    if (!cache)
      return advise(
        `the hub does not serve ${apiVersion} ${kind}; install its CRD there, or correct the selector`,
      );
    if (namespace && cache.resource.isClusterScoped)
      return advise(`a ${kind} is in no namespace; use a ClusterPropagationPolicy`);
    return isReserved({ apiVersion, kind, metadata: { name, namespace: selector.namespace ?? namespace } })
      ? advise("Kubernetes' and the fleet's own namespaces and kinds are never propagated; use another")
      : [];
  });
}

/** Wakes what the policy selects or has claimed, and returns whether it still has a claim. */
function wakeGoverned(context: HubContext, key: string): boolean {
  const { state } = context;
  const policy = state.propagation.get(key);
  const isClaimed = (object: KubeObject): boolean => claimantOf(object) === key;
  const templates = state
    .allTemplates()
    .filter((template) => !template.metadata.deletionTimestamp && !isReserved(template));
  for (const template of templates)
    if (isClaimed(template) || (policy && specificity(policy, template) > 0))
      context.wakeBinding(bindingKey(namedAs(template)));
  return templates.some(isClaimed);
}

async function reconcilePropagation(
  context: HubContext,
  key: string,
  findings: Finding[],
): Promise<number | undefined> {
  const { state, writer } = context;
  const policy = state.propagation.get(key);
  const watches = policy?.spec.resourceSelectors.map((selector) => state.templates.want(selector)) ?? [];
  const hasClaims = wakeGoverned(context, key);
  if (!policy) return undefined;

  const { metadata } = policy;
  const cache = state.propagation.cacheOf(key);
  const finalizer = metadata.namespace ? FINALIZERS.policy : FINALIZERS.clusterPolicy;
  const failure = watches.map((watch) => (hasBeenListed(watch) ? undefined : watch.failure())).find(Boolean);
  if (!failure && !watches.every(hasBeenListed)) return RECHECK_MS;
  if (metadata.deletionTimestamp)
    return hasClaims ? RECHECK_MS : writer.removeFinalizers(cache, policy, finalizer).then(() => undefined);

  const keys = policyKeysOf(policy);
  const labels = { ...metadata.labels, [keys.id]: permanentIdOf(keys, metadata) };
  const marked = await writer.patchMetadata(cache, policy, {
    labels,
    finalizers: withFinalizers(metadata.finalizers, finalizer),
  });
  const readiness = failure
    ? reconciling('CannotWatch', `The hub cannot watch ${failure}`)
    : whyPolicyBlocked(marked, state);
  await report(context, cache as unknown as Cache<Policy>, marked, {
    findings: [...findings, ...(failure ? [] : checkSelectedKinds(context, marked))],
    readiness,
  });
  return undefined;
}

export const policyKey = (kind: string, key: string): string => `${kind} ${key}`;

/** Gives a policy of any kind its status, and wakes whatever it governs. */
export async function reconcilePolicy(context: HubContext, queued: string): Promise<number | undefined> {
  const { state } = context;
  const [kindName = '', key = ''] = queued.split(' ');
  const { kind, cache } = state.policies.get(kindName) ?? {};
  if (!kind || !cache) return undefined;
  const policy = cache.store.get(key);
  const findings = policy ? kind.check(policy) : [];
  if (kindName.endsWith('PropagationPolicy')) return reconcilePropagation(context, key, findings);

  if (kindName.endsWith('OverridePolicy')) {
    const [namespace] = key.split('/');
    for (const { metadata } of state.bindings.values())
      if (!namespace || metadata.namespace === namespace) context.wakeBinding(keyOf(metadata));
  }
  if (policy && !policy.metadata.deletionTimestamp) await report(context, cache, policy, { findings });
  return undefined;
}
