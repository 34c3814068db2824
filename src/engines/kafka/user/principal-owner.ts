// Which KafkaUser holds a principal.
import { stalled, timestamp, type Readiness } from '../../../schema/conditions.ts';
import { keyOf } from '../../../schema/object.ts';
import { isTenant } from '../model/allowed-namespaces.ts';
import { boundClusterOf, DEFAULT_CERTIFICATE_SECONDS, type KafkaUserModel } from '../model/user.ts';
import { distinct, userPrincipal } from './acls.ts';
import { hasTenantCertificate } from './grants.ts';
import { locationOf, type UserRecord } from './records.ts';
import { reserved } from './reserved-names.ts';

/** Whether the user has been served, by this operator or the one before. Only operators write its status. */
export const wasServed = ({ state }: KafkaUserModel): boolean =>
  state.cluster !== undefined || state.isProvisioned;

/** Another operator's status does not say when the certificate ends, so a whole lifetime is assumed. */
function certificateExpiryOf({ certificate, state }: KafkaUserModel): string | undefined {
  if (!certificate || !state.isProvisioned || state.cluster) return state.certificateExpiry;
  return timestamp(Date.now() + (certificate.lifetimeSeconds ?? DEFAULT_CERTIFICATE_SECONDS) * 1000);
}

/** A user that has no record yet starts from its state. */
function recordFrom(user: KafkaUserModel): UserRecord {
  const { name, namespace = '' } = user.owner.metadata;
  const { acls = [], record } = user.state;
  const cluster = boundClusterOf(user);
  return {
    cluster,
    namespace,
    name,
    acls: distinct(acls.filter(({ principal }) => principal === userPrincipal(name))),
    certificateExpiry: certificateExpiryOf(user),
    isDeleted: false,
    isUnlisted: wasServed(user) && !record && isTenant(cluster, namespace),
  };
}

function duplicate(user: KafkaUserModel, namespace: string | undefined): Readiness {
  const { name } = user.owner.metadata;
  const cluster = boundClusterOf(user);
  // A tenant is not told of other namespaces.
  const holder = isTenant(cluster, user.owner.metadata.namespace)
    ? 'A KafkaUser in another namespace'
    : `KafkaUser ${keyOf({ namespace, name })}`;
  return stalled(
    'Duplicate',
    `${holder} is already ${userPrincipal(name)} in ${cluster}; choose another name`,
  );
}

/** The user's record, which may not be stored yet, or why the principal is another's. */
export async function resolveRecord(
  user: KafkaUserModel,
  stored: UserRecord | undefined,
  findDuplicates: () => Promise<KafkaUserModel[]>,
): Promise<UserRecord | Readiness> {
  if (!stored) {
    // A user that was served before it had a record holds the principal all the same.
    const holder = (user.state.cluster ? [] : await findDuplicates()).find(
      (other) => !other.state.record && (wasServed(user) ? other.state.cluster : wasServed(other)),
    );
    return holder ? duplicate(user, holder.owner.metadata.namespace) : recordFrom(user);
  }
  if (stored.namespace === user.owner.metadata.namespace)
    // A new resource of the same name must not inherit the exemption of a user from an unlisted namespace.
    return { ...stored, isDeleted: false, isUnlisted: stored.isUnlisted && wasServed(user) };
  if (!stored.isDeleted) return duplicate(user, stored.namespace);
  if (hasTenantCertificate(stored, Date.now()))
    return reserved(
      `another namespace holds a certificate for this name until ${stored.certificateExpiry}, and would share its rights; choose another name, or have the cluster's owner delete ConfigMap ${keyOf(locationOf(stored))}`,
    );
  // The new user takes over the ACLs that are still to be revoked.
  return { ...recordFrom(user), acls: stored.acls, isUnlisted: false, stored: stored.stored };
}
