// Brings Kafka's ACLs, and the record of them, to what a user may have.
import type { Readiness } from '../../../schema/conditions.ts';
import type { NamespaceAccess, AccessReader } from '../access.ts';
import { clusterUnavailable, type AdminClientPool, type ClusterLookup } from '../admin/pool.ts';
import { isKafkaError, type Acl } from '../admin/types.ts';
import { hasPrefix, isTenant } from '../model/allowed-namespaces.ts';
import { distinct, principalOf, subtract, withinPrefixes } from './acls.ts';
import type { UserRecord, UserRecords } from './records.ts';

export interface UserDependencies {
  access: AccessReader;
  pool: AdminClientPool;
  records: UserRecords;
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
  records: UserRecords,
): Promise<AclResult> {
  let record = given;
  if (wanted.length === 0 && record.acls.length === 0) return { record };
  if (!lookup?.admin) return { record, blockedBy: clusterUnavailable(record.cluster, lookup) };
  const { admin, cluster } = lookup;
  try {
    const missing = wanted.length > 0 ? await admin.missingAcls(principalOf(record.name), wanted) : [];
    const clusterId = cluster.status?.clusterID ?? record.clusterId;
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

/** The exemption of a user that predates the list ends once the owner has listed its namespace. */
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
  const clusterId = lookup?.cluster.status?.clusterID;
  // Another Kafka under the same name has none of our ACLs, and the old volumes may yet come back.
  if (clusterId && record.clusterId && clusterId !== record.clusterId) return { record };
  return applyAcls(record, allowedAcls(record, access), lookup, dependencies.records);
}

/** While a tenant holds a valid certificate, whoever takes the name next would share its rights with it. */
export function hasTenantCertificate(record: UserRecord, now: number): boolean {
  return isTenant(record.cluster, record.namespace) && Date.parse(record.certificateExpiry ?? '') > now;
}

/** Whether the record of a deleted or withdrawn user has nothing left to say. */
export const isObsolete = (record: UserRecord, now: number): boolean =>
  record.acls.length === 0 && !hasTenantCertificate(record, now);
