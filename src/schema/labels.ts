// Label selectors: their schema, and how they match.
import type { Labels } from './object.ts';
import { choice, list, object, required, text, textList, textMap, type Infer } from './builders.ts';

export const labelSelector = object('Labels to match. All parts must hold.', {
  matchLabels: textMap('Labels that must have these values.'),
  matchExpressions: list(
    'More requirements.',
    object('A requirement.', {
      key: required(text('The label.')),
      operator: required(choice('The test.', ['In', 'NotIn', 'Exists', 'DoesNotExist'])),
      values: textList('The values, for In and NotIn.'),
    }),
  ),
});

export type LabelSelector = Infer<typeof labelSelector>;

export function matchesLabels(
  { matchLabels = {}, matchExpressions = [] }: LabelSelector,
  labels: Labels = {},
): boolean {
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(({ key, operator, values = [] }) => {
      const exists = Object.hasOwn(labels, key);
      if (operator === 'Exists' || operator === 'DoesNotExist') return exists === (operator === 'Exists');
      return (exists && values.includes(labels[key] ?? '')) === (operator === 'In');
    })
  );
}

const TRACKING =
  /^(kubectl\.kubernetes\.io\/last-applied-configuration|argocd\.argoproj\.io\/(tracking-id|instance)|(kustomize|helm)\.toolkit\.fluxcd\.io\/(name|namespace))$/;

/** Whether a GitOps tool tracks its objects by this label or annotation. The tool would prune a child that had it. */
export const isTracking = (key: string): boolean => TRACKING.test(key);
