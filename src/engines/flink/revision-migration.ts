// Moves format-1 records that hold secrets into Secrets. A ControllerRevision cannot be edited, so it is
// deleted once the Secret exists, and made again by a later pass. The record opens at every step.
import type { KubeObject } from '../../schema/object.ts';
import { MIB } from '../../schema/quantity.ts';
import { toJson } from '../../schema/json.ts';
import { planChildren, type ChildAction } from '../../runtime/children/child-plan.ts';
import { isOwnedBy } from '../../runtime/children/ownership.ts';
import {
  isRevision,
  PLAIN_FORMAT,
  readRevision,
  revisionSecret,
  SECRET_FORMAT,
  storeRevision,
  type RevisionRules,
} from './revisions.ts';

/** The API server takes no larger Secret. */
const MAX_SECRET_BYTES = MIB;

/** Cached ControllerRevisions that need no move, so that no pass parses the whole history again. */
const cleared = new WeakSet<KubeObject>();

function exposedRecordIn<T>(stored: KubeObject, rules: RevisionRules<T>): object | undefined {
  if (cleared.has(stored)) return undefined;
  const { format, content } = readRevision(stored);
  const isExposed = format === PLAIN_FORMAT && rules.needsSecret(content as T);
  if (isExposed && Buffer.byteLength(toJson({ format, ...content })) < MAX_SECRET_BYTES) return content;
  cleared.add(stored);
  return undefined;
}

/** `kept` are the owner's children that this pass does not prune. The actions must be taken in order. */
export function planRevisionMigration<T>(
  owner: KubeObject,
  kept: KubeObject[],
  rules: RevisionRules<T>,
): ChildAction[] {
  const revisions = kept.filter(
    (child) => isRevision(child) && isOwnedBy(child, owner) && !child.metadata.deletionTimestamp,
  );
  return revisions.flatMap((stored): ChildAction[] => {
    const { name, labels = {} } = stored.metadata;
    const twins = revisions.filter((other) => other !== stored && other.metadata.name === name);
    if (stored.kind === 'Secret') {
      const { format, content } = twins.length === 0 ? readRevision(stored) : {};
      if (format !== SECRET_FORMAT) return [];
      const wanted = [storeRevision(name, labels, rules.publicPartOf(content as T), SECRET_FORMAT)];
      return planChildren(owner, [], { wanted });
    }
    const record = exposedRecordIn(stored, rules);
    if (!record) return [];
    const wanted = [revisionSecret(name, labels, record)];
    return [...planChildren(owner, twins, { wanted }), { type: 'delete', live: stored }];
  });
}
