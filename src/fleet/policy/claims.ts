// Chooses among the propagation policies that select a template.
import { isBlocking } from '../../schema/finding.ts';
import { keyOf, type KubeObject } from '../../schema/object.ts';
import { kindForScope, propagationKinds } from '../model/kinds.ts';
import { compareText } from '../model/names.ts';
import type { PropagationPolicy } from '../model/policies.ts';
import { specificity } from './selectors.ts';

const isNamespaced = ({ metadata }: PropagationPolicy): number => Number(Boolean(metadata.namespace));

function isValid(policy: PropagationPolicy): boolean {
  return !kindForScope(propagationKinds, policy.metadata.namespace).check(policy).some(isBlocking);
}

function preempts(challenger: PropagationPolicy, holder: PropagationPolicy): boolean {
  if (challenger.spec.preemption !== 'Always' || !isValid(challenger)) return false;
  return (
    (isNamespaced(challenger) - isNamespaced(holder) || challenger.spec.priority - holder.spec.priority) > 0
  );
}

/**
 * The policy that governs a template. `claimant` is the key of the one that did until now. An unsound
 * policy can win too: it then holds the template back, where skipping it would send it somewhere unintended.
 */
export function choosePolicy(
  template: KubeObject,
  policies: PropagationPolicy[],
  claimant: string | undefined,
): PropagationPolicy | undefined {
  const ranked = policies
    .filter((policy) => !policy.metadata.deletionTimestamp && specificity(policy, template) > 0)
    .sort(
      (a, b) =>
        isNamespaced(b) - isNamespaced(a) ||
        b.spec.priority - a.spec.priority ||
        specificity(b, template) - specificity(a, template) ||
        compareText(a.metadata.name, b.metadata.name),
    );
  const holder = ranked.find(({ metadata }) => keyOf(metadata) === claimant);
  return holder ? (ranked.find((policy) => preempts(policy, holder)) ?? holder) : ranked[0];
}
