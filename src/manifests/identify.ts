import type { Finding } from '../schema/finding.ts';
import { apiVersionsOf, type ResourceDefinition } from '../schema/resource-definition.ts';
import { closest } from '../schema/spelling.ts';
import { adviceOnKind } from './other-operators.ts';

type Identity =
  | { outcome: 'ours'; kind: ResourceDefinition }
  /** `advice` is for a kind that could be taken for one of ours. */
  | { outcome: 'foreign'; advice?: string }
  /** Skipping it would let a typo in `apiVersion` or `kind` pass as valid. */
  | { outcome: 'mistaken'; findings: Finding[] };

const groupOf = (apiVersion: string): string => apiVersion.split('/')[0] ?? '';
const isName = (value: unknown): value is string => typeof value === 'string' && value !== '';

function mistaken(field: string, message: string): Identity {
  return { outcome: 'mistaken', findings: [{ severity: 'invalid', path: [field], message }] };
}

function explainAbsent(object: Record<string, unknown>, field: string): Finding {
  const misspelt = Object.hasOwn(object, field) ? undefined : closest(field, Object.keys(object));
  const message = misspelt
    ? `unknown field ${misspelt}; did you mean ${field}?`
    : `every Kubernetes object needs ${field}, as a string; add it`;
  return { severity: 'invalid', path: [misspelt ?? field], message };
}

/** Which of `kinds` an object is, or was meant to be. */
export function identify(object: Record<string, unknown>, kinds: readonly ResourceDefinition[]): Identity {
  const { apiVersion, kind: name } = object;
  if (!isName(apiVersion) || !isName(name)) {
    const absent = ['apiVersion', 'kind'].filter((field) => !isName(object[field]));
    return { outcome: 'mistaken', findings: absent.map((field) => explainAbsent(object, field)) };
  }

  const namesakes = kinds.filter(({ resource }) => resource.kind === name);
  const kind = namesakes.find((each) => apiVersionsOf(each).includes(apiVersion));
  if (kind) return { outcome: 'ours', kind };
  const advice = adviceOnKind(name, groupOf(apiVersion));
  if (advice) return { outcome: 'foreign', advice };
  // Cluster API, CloudNativePG and others have a kind called Cluster too.
  const isAnothers = namesakes.every(
    ({ resource, hasCommonName }) =>
      hasCommonName && !closest(groupOf(apiVersion), [groupOf(resource.apiVersion)], 2),
  );
  if (!isAnothers) {
    const served = namesakes.flatMap(apiVersionsOf).join(' or ');
    return mistaken('apiVersion', `Spillway does not serve this version of ${name}; use ${served}`);
  }

  const inGroup = kinds
    .filter(({ resource }) => closest(groupOf(apiVersion), [groupOf(resource.apiVersion)], 2))
    .map(({ resource }) => resource.kind);
  const meant = closest(name, inGroup);
  return meant ? mistaken('kind', `unknown kind ${name}; did you mean ${meant}?`) : { outcome: 'foreign' };
}
