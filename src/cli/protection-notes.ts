// What `validate` says of each job's state: the condition that an operator, or a hub, would give it.
import type { KubeObject } from '../schema/object.ts';
import { protectionCondition, protectionLines, type Protection } from '../schema/protection.ts';
import { describeSetAside, underPolicy } from '../fleet/handover/protection.ts';
import { interpretersWith, isHandedOver } from '../fleet/interpreters/registry.ts';
import { propagationKinds } from '../fleet/model/kinds.ts';
import type { PropagationPolicy } from '../fleet/model/policies.ts';
import { choosePolicy } from '../fleet/policy/claims.ts';
import { INTERPRETERS } from '../operator/kinds.ts';
import type { ManifestEntry } from '../preview/plan.ts';

const interpreterOf = interpretersWith(INTERPRETERS);

function protectionAmong({ kind, admitted }: ManifestEntry, others: KubeObject[]): Protection | undefined {
  if (!admitted || !kind?.protectionOf) return undefined;
  const policies = others.filter((other) =>
    Object.values(propagationKinds).some(({ resource }) => resource.kind === other.kind),
  );
  const interpreter = interpreterOf(admitted);
  const policy = isHandedOver(admitted, interpreter)
    ? choosePolicy(admitted, policies as PropagationPolicy[], undefined)
    : undefined;
  const isInPolicy = policy?.spec.failover?.cluster !== undefined;
  const copy = structuredClone(admitted);
  const setAside = (isInPolicy && interpreter.handover?.adaptToFailover?.(copy)) || [];
  const own = kind.protectionOf(copy, { others, hasFailover: isInPolicy });
  if (!own || !policy) return own;
  const protection = underPolicy(own, {
    isInPolicy,
    fencingFindings: interpreter.handover?.checkFencing(admitted) ?? [],
  });
  if (setAside.length === 0) return protection;
  const message = `${protection.lostCluster.message} ${describeSetAside(setAside)}.`;
  return { ...protection, lostCluster: { ...protection.lostCluster, message } };
}

/** A heading and the lines below it, or nothing for an object that has no job. `others` are the sound objects. */
export function protectionNote(entry: ManifestEntry, others: KubeObject[]): string[] {
  const protection = protectionAmong(entry, others);
  if (!protection) return [];
  return [
    `what its state survives (${protectionCondition(protection).reason})`,
    ...protectionLines(protection),
  ];
}
