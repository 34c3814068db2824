// Which KafkaUser holds a principal.
import { stalled, timestamp, type Readiness } from '../../../schema/conditions.ts';
import { keyOf } from '../../../schema/object.ts';
import { isTenant } from '../model/allowed-namespaces.ts';
import { DEFAULT_CERTIFICATE_SECONDS, boundClusterOf, type KafkaUser } from '../model/user.ts';
import { aclsIn, distinct, principalOf } from './acls.ts';
import { hasTenantCertificate } from './grants.ts';
import { locationOf, type UserRecord } from './records.ts';
import { reserved } from './reserved-names.ts';

/** Whether it has been served, by Spillway or by Koperator. Only they write its status. */
export const wasServed = ({ status }: KafkaUser): boolean =>
  status?.cluster !== undefined || status?.state === 'created';

/** Koperator's status does not say when its certificate ends, so a whole life is assumed. */
function certificateExpiryOf({ spec, status = {} }: KafkaUser): string | undefined {
  const isKoperators = status.state === 'created' && !status.cluster && spec.createCert !== false;
  const seconds = spec.expirationSeconds ?? DEFAULT_CERTIFICATE_SECONDS;
  return isKoperators ? timestamp(Date.now() + seconds * 1000) : status.certificateExpiry;
}

/** A user that has no record yet starts from its status. */
function recordFrom(user: KafkaUser): UserRecord {
  const { name, namespace = '' } = user.metadata;
  const { acls = [], record } = user.status ?? {};
  const cluster = boundClusterOf(user);
  return {
    cluster,
    namespace,
    name,
    acls: distinct(aclsIn(acls).filter(({ principal }) => principal === principalOf(name))),
    certificateExpiry: certificateExpiryOf(user),
    isDeleted: false,
    isUnlisted: wasServed(user) && !record && isTenant(cluster, namespace),
  };
}

function duplicate(user: KafkaUser, namespace: string | undefined): Readiness {
  const { name } = user.metadata;
  const cluster = boundClusterOf(user);
  // A tenant is not told of other namespaces.
  const holder = isTenant(cluster, user.metadata.namespace)
    ? 'A KafkaUser in another namespace'
    : `KafkaUser ${keyOf({ namespace, name })}`;
  return stalled('Duplicate', `${holder} is already ${principalOf(name)} in ${cluster}; choose another name`);
}

/** The user's record, which may not be stored yet, or why the principal is another's. */
export async function resolveRecord(
  user: KafkaUser,
  stored: UserRecord | undefined,
  findDuplicates: () => Promise<KafkaUser[]>,
): Promise<UserRecord | Readiness> {
  if (!stored) {
    // One that was served before it had a record holds the principal all the same.
    const holder = (user.status?.cluster ? [] : await findDuplicates()).find(
      (other) => !other.status?.record && (wasServed(user) ? other.status?.cluster : wasServed(other)),
    );
    return holder ? duplicate(user, holder.metadata.namespace) : recordFrom(user);
  }
  if (stored.namespace === user.metadata.namespace)
    // A new resource of the same name must not inherit an exemption from the list.
    return { ...stored, isDeleted: false, isUnlisted: stored.isUnlisted && wasServed(user) };
  if (!stored.isDeleted) return duplicate(user, stored.namespace);
  if (hasTenantCertificate(stored, Date.now()))
    return reserved(
      `another namespace holds a certificate for this name until ${stored.certificateExpiry}, and would share its rights; choose another name, or have the cluster's owner delete ConfigMap ${keyOf(locationOf(stored))}`,
    );
  // It takes over the ACLs that are still to be revoked.
  return { ...recordFrom(user), acls: stored.acls, isUnlisted: false, stored: stored.stored };
}
