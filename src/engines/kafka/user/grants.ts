// Brings Kafka's ACLs, and the record of them, to what a user may have.
import type { KubeClient } from '../../../kube/client.ts';
import type { ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import type { Readiness } from '../../../schema/conditions.ts';
import type { AccessReader, NamespaceAccess } from '../access.ts';
import type { AdminClientPool, ClusterLookup } from '../admin/pool.ts';
import { isKafkaError, type Acl } from '../admin/types.ts';
import { hasPrefix, isTenant } from '../model/allowed-namespaces.ts';
import type { KafkaUserModel } from '../model/user.ts';
import { distinct, subtract, userPrincipal, withinPrefixes } from './acls.ts';
import type { UserRecord, UserRecords } from './records.ts';

export interface UserDependencies {
  client: KubeClient;
  access: AccessReader;
  pool: AdminClientPool;
  records: UserRecords;
}

/** One pass over one user, which holds the lock on its principal. */
export interface UserContext extends ReconcileContext, UserDependencies {
  user: KafkaUserModel;
  allowed: NamespaceAccess;
}

export interface AclResult {
  record: UserRecord;
  /** No broker could be asked. */
  blockedBy?: Readiness;
  lacksAuthorizer?: boolean;
}

/** Grants come first, so that a client whose ACL is replaced by a narrower one is never without both. */
export async function applyAcls(
  given: UserRecord,
  wanted: Acl[],
  lookup: ClusterLookup | undefined,
  { pool, records }: UserDependencies,
): Promise<AclResult> {
  let record = given;
  if (wanted.length === 0 && record.acls.length === 0) return { record };
  if (!lookup?.admin) return { record, blockedBy: pool.whyUnavailable(record.cluster, lookup) };
  const { admin, cluster } = lookup;
  try {
    const missing = wanted.length > 0 ? await admin.missingAcls(userPrincipal(record.name), wanted) : [];
    const clusterId = cluster.state.clusterId ?? record.clusterId;
    record = await records.save({ ...record, clusterId, acls: distinct([...record.acls, ...missing]) });
    const unwanted = subtract(record.acls, wanted);
    await admin.grant(missing).finally(() => admin.revoke(unwanted));
    return { record: await records.save({ ...record, acls: subtract(record.acls, unwanted) }) };
  } catch (error) {
    // The ACLs stay in Kafka's metadata, and in the record, until the authorizer is back.
    if (isKafkaError(error, 'SECURITY_DISABLED')) return { record, lacksAuthorizer: true };
    throw error;
  }
}

/** A user that was adopted from an unlisted namespace keeps its ACLs, until the cluster lists that namespace. */
const isExempt = ({ isUnlisted }: UserRecord, { prefixes }: NamespaceAccess): boolean =>
  isUnlisted && prefixes.length === 0;

export function isWithdrawn(record: UserRecord, access: NamespaceAccess): boolean {
  return access.isKnown && !isExempt(record, access) && !hasPrefix(record.name, access.prefixes);
}

function allowedAcls(record: UserRecord, access: NamespaceAccess): Acl[] {
  if (record.isDeleted || isWithdrawn(record, access)) return [];
  const isBounded = isTenant(record.cluster, record.namespace) && access.prefixes.length > 0;
  return isBounded ? withinPrefixes(record.acls, access.prefixes) : record.acls;
}

export const hasExcess = (record: UserRecord, access: NamespaceAccess): boolean =>
  subtract(record.acls, allowedAcls(record, access)).length > 0;

/** Revokes what the record's user may no longer have. It needs nothing from the user's own resource. */
export async function revokeExcess(
  given: UserRecord,
  access: NamespaceAccess,
  dependencies: UserDependencies,
): Promise<AclResult> {
  const record = await dependencies.records.save({ ...given, isUnlisted: isExempt(given, access) });
  if (!hasExcess(record, access)) return { record };
  const lookup = await dependencies.pool.locate(record.cluster);
  const clusterId = lookup?.cluster.state.clusterId;
  // Another Kafka under the same name has none of our ACLs, and the old volumes may yet come back.
  if (clusterId && record.clusterId && clusterId !== record.clusterId) return { record };
  return applyAcls(record, allowedAcls(record, access), lookup, dependencies);
}

/** While a tenant holds a valid certificate, whoever takes the name next would share its rights with it. */
export function hasTenantCertificate(record: UserRecord, now: number): boolean {
  return isTenant(record.cluster, record.namespace) && Date.parse(record.certificateExpiry ?? '') > now;
}

/** Whether the record of a deleted or withdrawn user can be removed. */
export const isObsolete = (record: UserRecord, now: number): boolean =>
  record.acls.length === 0 && !hasTenantCertificate(record, now);
