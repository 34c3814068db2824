// Why a user stalls though its cluster serves its namespace.
import { stalled, type Readiness } from '../../../schema/conditions.ts';
import { formatPath } from '../../../schema/finding.ts';
import { keyOf } from '../../../schema/object.ts';
import { describePrefixes, type NamespaceAccess } from '../access.ts';
import type { ClusterLookup } from '../admin/pool.ts';
import { isKafkaError } from '../admin/types.ts';
import { hasPrefix, isTenant } from '../model/allowed-namespaces.ts';
import { describeCluster, type KafkaClusterModel } from '../model/cluster.ts';
import { boundClusterOf, type KafkaUserModel } from '../model/user.ts';
import { mayGrant } from './acls.ts';
import type { UserContext } from './grants.ts';
import type { UserRecord } from './records.ts';
import { namesOf, readPrivileges, refuseName, refuseSecretName, reserved } from './reserved-names.ts';

export function refuseMove(user: KafkaUserModel): Readiness | undefined {
  if (boundClusterOf(user) === user.cluster) return undefined;
  return stalled(
    'ChangeRefused',
    `${formatPath(user.fields.cluster)}: this user belongs to ${boundClusterOf(user)}; restore the field, and make another resource`,
  );
}

export function refuseGrants(user: KafkaUserModel, { prefixes }: NamespaceAccess): Readiness | undefined {
  if (!isTenant(boundClusterOf(user), user.owner.metadata.namespace)) return undefined;
  const { grants, fields } = user;
  const grant = grants.find(({ acls }) =>
    acls.some((acl) => acl.resource === 'Topic' && !mayGrant(acl, prefixes)),
  );
  if (!grant) return undefined;
  const rule = prefixes.includes('')
    ? "may not be granted Kafka's own topics; remove the grant"
    : `may be granted only topics that start with ${describePrefixes(prefixes)}; for all of those, ${fields.remedies.grantPrefix}`;
  return stalled(
    'NotAllowed',
    `${formatPath(grant.field)}: in ${fields.clusterKind} ${boundClusterOf(user)}, this namespace ${rule}`,
  );
}

/** Clusters that share a CA accept each other's certificates, so each of them must allow the name. */
async function refuseSharedAuthority(
  { user, read, access, pool }: UserContext,
  cluster: KafkaClusterModel,
): Promise<Readiness | undefined> {
  const { name, namespace } = cluster.owner.metadata;
  const secret = cluster.authority?.secret;
  for (const other of await pool.list(namespace)) {
    if (other.owner.metadata.name === name || !secret || other.authority?.secret !== secret) continue;
    const { prefixes } = await access.of(keyOf(other.owner.metadata), user.owner.metadata.namespace);
    if (
      !hasPrefix(user.owner.metadata.name, prefixes) ||
      refuseName(user, other, await readPrivileges(other, read))
    )
      return reserved(
        `${describeCluster(cluster)} shares its CA with a cluster that does not allow this namespace that name; choose another, or ask their owner to list the namespace in both`,
      );
  }
  return undefined;
}

/** A certificate has every right of its principal, so a tenant gets none for one that others gave ACLs. */
export async function refusePrincipal(
  context: UserContext,
  record: UserRecord,
  lookup: ClusterLookup,
): Promise<Readiness | undefined> {
  const { user, pool } = context;
  const { cluster, admin } = lookup;
  const privileges = await readPrivileges(cluster, context.read);
  const blockedBy = refuseName(user, cluster, privileges) ?? refuseSecretName(user, cluster);
  const isFirstCertificate = user.certificate !== undefined && !record.certificateExpiry;
  if (blockedBy || !isFirstCertificate || !isTenant(record.cluster, record.namespace)) return blockedBy;
  const shared = await refuseSharedAuthority(context, cluster);
  if (shared) return shared;
  if (!admin) return pool.whyUnavailable(record.cluster, lookup);
  try {
    for (const name of namesOf(record.name, privileges))
      if (
        await context.yieldWorker(
          admin.hasOtherAcls(`User:${name}`, name === `CN=${record.name}` ? record.acls : []),
        )
      )
        return reserved(
          `User:${name} has ACLs in ${record.cluster} that no KafkaUser gave it; choose another name, or have the cluster's owner remove them until this user is ready`,
        );
  } catch (error) {
    if (!isKafkaError(error, 'SECURITY_DISABLED')) throw error;
  }
  return undefined;
}
