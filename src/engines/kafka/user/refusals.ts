// Why a user stalls though its cluster serves its namespace.
import { stalled, type Readiness } from '../../../schema/conditions.ts';
import { keyOf } from '../../../schema/object.ts';
import type { ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import { describePrefixes, type NamespaceAccess, type AccessReader } from '../access.ts';
import { clusterUnavailable, type ClusterLookup } from '../admin/pool.ts';
import { isKafkaError } from '../admin/types.ts';
import { hasPrefix, isTenant } from '../model/allowed-namespaces.ts';
import { KAFKA_CLUSTERS, type KafkaCluster } from '../model/cluster.ts';
import { clusterKeyOf } from '../model/topic.ts';
import { boundClusterOf, type KafkaUser } from '../model/user.ts';
import { authoritySecretName } from '../pki/authority.ts';
import { mayGrant } from './acls.ts';
import type { UserRecord } from './records.ts';
import { namesOf, readPrivileges, refuseName, refuseSecretName, reserved } from './reserved-names.ts';

interface PrincipalContext {
  user: KafkaUser;
  context: ReconcileContext;
  access: AccessReader;
}

export function refuseMove(user: KafkaUser): Readiness | undefined {
  if (boundClusterOf(user) === clusterKeyOf(user)) return undefined;
  return stalled(
    'ChangeRefused',
    `spec.clusterRef: this user belongs to ${boundClusterOf(user)}; restore the field, and make another resource`,
  );
}

export function refuseGrants(user: KafkaUser, { prefixes }: NamespaceAccess): Readiness | undefined {
  if (!isTenant(boundClusterOf(user), user.metadata.namespace)) return undefined;
  const index = (user.spec.topicGrants ?? []).findIndex(
    ({ topicName, patternType }) => !mayGrant(topicName, patternType === 'prefixed', prefixes),
  );
  if (index < 0) return undefined;
  const rule = prefixes.includes('')
    ? "may not be granted Kafka's own topics; remove the grant"
    : `may be granted only topics that start with ${describePrefixes(prefixes)}; for all of those, give the prefix with patternType prefixed`;
  return stalled(
    'NotAllowed',
    `spec.topicGrants[${index}]: in KafkaCluster ${boundClusterOf(user)}, this namespace ${rule}`,
  );
}

/** Clusters that share a CA accept each other's certificates, so each of them must allow the name. */
async function refuseSharedAuthority(
  { user, context, access }: PrincipalContext,
  cluster: KafkaCluster,
): Promise<Readiness | undefined> {
  const { items } = await context.read.list<KafkaCluster>(KAFKA_CLUSTERS, cluster.metadata.namespace, {});
  const secretName = authoritySecretName(cluster);
  for (const other of items) {
    if (
      other.metadata.name === cluster.metadata.name ||
      !secretName ||
      authoritySecretName(other) !== secretName
    )
      continue;
    const { prefixes } = await access.of(keyOf(other.metadata), user.metadata.namespace);
    if (
      !hasPrefix(user.metadata.name, prefixes) ||
      refuseName(user, other, await readPrivileges(other, context.read))
    )
      return reserved(
        `KafkaCluster ${keyOf(cluster.metadata)} shares its CA with a cluster that does not allow this namespace that name; choose another, or ask their owner to list the namespace in both`,
      );
  }
  return undefined;
}

/** A certificate has every right of its principal, so a tenant gets none for one that others gave ACLs. */
export async function refusePrincipal(
  serving: PrincipalContext,
  record: UserRecord,
  lookup: ClusterLookup,
): Promise<Readiness | undefined> {
  const { user, context } = serving;
  const { cluster, admin } = lookup;
  const privileges = await readPrivileges(cluster, context.read);
  const refusal = refuseName(user, cluster, privileges) ?? refuseSecretName(user, cluster);
  const isFirstCertificate = user.spec.createCert !== false && !record.certificateExpiry;
  if (refusal || !isFirstCertificate || !isTenant(record.cluster, record.namespace)) return refusal;
  const shared = await refuseSharedAuthority(serving, cluster);
  if (shared) return shared;
  if (!admin) return clusterUnavailable(record.cluster, lookup);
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
