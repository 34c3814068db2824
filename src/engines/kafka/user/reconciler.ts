// The order of a user's pass: whether its cluster serves it, whether the principal is its own, and then its
// certificate and its ACLs.
import { ready, reconciling, timestamp, type Readiness } from '../../../schema/conditions.ts';
import type { Finding } from '../../../schema/finding.ts';
import { warning } from '../../../schema/spec-findings.ts';
import type { KubeClient } from '../../../kube/client.ts';
import { hasCode } from '../../../kube/errors.ts';
import { SECRETS } from '../../../kube/resources.ts';
import type {
  ReconcileResult,
  ReconcileContext,
  Reconciler,
} from '../../../runtime/controller/reconciler.ts';
import { ownedBy } from '../../../runtime/children/ownership.ts';
import { refuseAccess, type NamespaceAccess } from '../access.ts';
import { clusterUnavailable, type ClusterLookup } from '../admin/pool.ts';
import { isKafkaError } from '../admin/types.ts';
import { isTenant, namespaceOf } from '../model/allowed-namespaces.ts';
import { boundClusterOf, KAFKA_USERS, type KafkaUser, type UserStatus } from '../model/user.ts';
import { requeueDelay } from '../requeue.ts';
import { duplicateFinder } from '../duplicates.ts';
import { aclsFor, entriesOf, principalOf, withinPrefixes } from './acls.ts';
import { applyAcls, isObsolete, isWithdrawn, revokeExcess, type UserDependencies } from './grants.ts';
import { resolveRecord, wasServed } from './principal-owner.ts';
import { hostNameWarnings } from './host-names.ts';
import { checkUser, kafkaUserKind } from './kind.ts';
import { locationOf, type UserRecord } from './records.ts';
import { refuseGrants, refuseMove, refusePrincipal } from './refusals.ts';
import { provideSecret, removeSecret } from './secret.ts';

const HOUR_MS = 3_600_000;

type UserResult = Partial<ReconcileResult<UserStatus>> & { readiness: Readiness };

/** One pass over one user, which holds the lock on its principal. */
interface UserContext extends UserDependencies {
  user: KafkaUser;
  context: ReconcileContext;
  allowed: NamespaceAccess;
}

const statusWith = ({ status }: KafkaUser, record: UserRecord): UserStatus => ({
  ...status,
  cluster: record.cluster,
  record: locationOf(record).name,
  acls: entriesOf(record.acls),
});

/** Whether the API server refused a write because the namespace has gone, or is going. */
const isNamespaceGone = (error: unknown): boolean =>
  hasCode(error, 404) || (hasCode(error, 403) && error.message.includes('being terminated'));

/** The revoker sees only the records of managed namespaces, so for any other cluster there is no deadline. */
function isPastDeadline({ user, context: { settings } }: UserContext): boolean {
  const { namespaces, deletionSeconds } = settings;
  if (namespaces.length > 0 && !namespaces.includes(namespaceOf(boundClusterOf(user)))) return false;
  return Date.now() >= Date.parse(user.metadata.deletionTimestamp ?? '') + deletionSeconds * 1000;
}

/** Most likely an earlier pass has revoked them and removed the record. Returns false if Kafka cannot be asked. */
async function revokeUnrecorded(serving: UserContext, { cluster, acls }: UserRecord): Promise<boolean> {
  if (acls.length === 0) return true;
  try {
    const lookup = await serving.pool.locate(cluster);
    await lookup?.admin?.revoke(acls);
    return lookup?.admin !== undefined;
  } catch (error) {
    if (isKafkaError(error, 'SECURITY_DISABLED') || isPastDeadline(serving)) return false;
    throw error;
  }
}

/** The record is marked first. From then on the revoker finishes the work, so the deletion need not wait for ever. */
async function remove(serving: UserContext, given: UserRecord): Promise<UserResult> {
  const { user, context, allowed, records } = serving;
  const released = { readiness: reconciling('Deleting', 'Its ACLs are revoked'), removeFinalizer: true };
  const hasLostRecord = !given.stored && user.status?.record;
  if (hasLostRecord && (await context.yieldWorker(revokeUnrecorded(serving, given)))) return released;
  const marked = await records.save({ ...given, isDeleted: true }).catch((error: unknown) => {
    // The cluster's volume claims go with that namespace too.
    if (isNamespaceGone(error)) return undefined;
    throw error;
  });
  if (!marked) return released;
  const isOverdue = isPastDeadline(serving);
  const { record, blockedBy } = await context
    .yieldWorker(revokeExcess(marked, allowed, serving))
    .catch((error: unknown) => {
      if (!isOverdue) throw error;
      return { record: marked, blockedBy: undefined };
    });
  if (blockedBy?.reason === 'WaitingForCluster' && !isOverdue) return { readiness: blockedBy };
  if (isObsolete(record, Date.now())) await records.remove(record);
  if (record.acls.length === 0) return released;
  const message = `Its ACLs will be revoked once KafkaCluster ${record.cluster} runs with an authorizer`;
  return { ...released, events: [{ type: 'Normal', reason: 'RevocationDeferred', message }] };
}

/** For a user that was served, and that its cluster does not allow now. */
async function withdraw(serving: UserContext, given: UserRecord, readiness: Readiness): Promise<UserResult> {
  const { user, context, allowed } = serving;
  const needsRecord = given.stored || given.acls.length > 0 || !user.status?.record;
  const { record } = needsRecord
    ? await context.yieldWorker(revokeExcess(given, allowed, serving))
    : { record: given };
  const status = statusWith(user, record);
  if (!isWithdrawn(record, allowed)) return { readiness, status };
  await removeSecret(user, context);
  return { readiness, status: { ...status, state: undefined, certificateExpiry: undefined } };
}

async function provide(serving: UserContext, given: UserRecord, lookup: ClusterLookup): Promise<UserResult> {
  const { user, context, allowed, records } = serving;
  let record = given;
  const noteExpiry = async (expiryMs: number): Promise<void> => {
    if (!isTenant(record.cluster, record.namespace)) return;
    if (Date.parse(record.certificateExpiry ?? '') >= expiryMs) return;
    // Rounded up, so that retries of a Secret that cannot be written do not each rewrite the record.
    const certificateExpiry = timestamp(Math.ceil(expiryMs / HOUR_MS) * HOUR_MS);
    record = await records.save({ ...record, certificateExpiry });
  };
  // A grant is revoked though the certificate is in trouble, and the reverse.
  const [secret] = await Promise.allSettled([provideSecret(user, lookup.cluster, context, noteExpiry)]);
  const wanted = isTenant(record.cluster, record.namespace)
    ? withinPrefixes(aclsFor(user), allowed.prefixes)
    : aclsFor(user);
  const applied = await context.yieldWorker(applyAcls(record, wanted, lookup, records));
  if (secret.status === 'rejected') throw secret.reason;

  const status = { ...statusWith(user, applied.record), certificateExpiry: secret.value.expiry };
  if (applied.blockedBy) return { readiness: applied.blockedBy, status };
  const findings: Finding[] = [...checkUser(user), ...hostNameWarnings(user, lookup.cluster)];
  if (applied.lacksAuthorizer && wanted.length > 0)
    findings.push(
      warning(
        ['topicGrants'],
        `KafkaCluster ${record.cluster} has no authorizer, so any client may do anything; set authorizer.class.name`,
      ),
    );
  return {
    readiness:
      refuseGrants(user, allowed) ??
      secret.value.blockedBy ??
      ready('UserReady', `Kafka knows it as ${principalOf(record.name)}`),
    status: { ...status, state: 'created' },
    findings,
  };
}

/** For a user whose name its cluster allows. */
async function serve(
  serving: UserContext,
  given: UserRecord,
  specError: Readiness | undefined,
): Promise<UserResult> {
  const { user, context, allowed, records, pool } = serving;
  // One that has ACLs gets its record whatever else is wrong, since revoking them depends on it.
  let record = { ...given, isUnlisted: false };
  if (wasServed(user)) record = await records.save(record);
  const held = (readiness: Readiness): UserResult => ({
    readiness,
    status: wasServed(user) ? statusWith(user, record) : user.status,
  });
  const mistake =
    specError ?? refuseMove(user) ?? (wasServed(user) ? undefined : refuseGrants(user, allowed));
  if (mistake) return held(mistake);
  const lookup = await context.yieldWorker(pool.locate(record.cluster));
  if (!lookup) return held(clusterUnavailable(record.cluster, lookup));
  const refusal = await refusePrincipal(serving, record, lookup);
  if (refusal) return held(refusal);
  if (wasServed(user)) return provide(serving, record, lookup);
  // Status ties it to this cluster before it is given anything.
  const status = statusWith(user, await records.save(record));
  return { readiness: reconciling('Granting', 'Granting its ACLs'), status, requeueAfterMs: 0 };
}

/** `onGone` is told of each user that has left the controller's sight. */
export function kafkaUserReconciler(
  client: KubeClient,
  dependencies: UserDependencies,
  onGone?: (key: string) => void,
): Reconciler<KafkaUser> {
  const findDuplicates = duplicateFinder<KafkaUser>(
    client,
    KAFKA_USERS,
    (user) => `${boundClusterOf(user)}/${user.metadata.name}`,
  );

  async function decide(
    user: KafkaUser,
    context: ReconcileContext,
    specError: Readiness | undefined,
  ): Promise<UserResult> {
    const { name, namespace, deletionTimestamp } = user.metadata;
    const cluster = boundClusterOf(user);
    const untouched = {
      readiness: reconciling('Deleting', 'It has no ACLs of its own'),
      removeFinalizer: true,
    };
    if (!wasServed(user) && deletionTimestamp) return untouched;
    if (!wasServed(user) && specError) return { readiness: specError };
    const allowed = await context.yieldWorker(dependencies.access.of(cluster, namespace));
    const refusal = refuseAccess(allowed, { cluster, namespace, field: 'metadata.name', name });
    if (!wasServed(user) && refusal) return { readiness: refusal };
    if (allowed.forbidden && !deletionTimestamp) throw allowed.forbidden;

    const unlock = await context.yieldWorker(dependencies.records.lock({ cluster, name }));
    try {
      const record = await resolveRecord(user, await dependencies.records.read({ cluster, name }), () =>
        findDuplicates(user, context),
      );
      if ('reason' in record)
        return deletionTimestamp
          ? untouched
          : { readiness: refusal ?? record, status: user.status && { ...user.status, acls: undefined } };
      const serving = { ...dependencies, user, context, allowed };
      if (deletionTimestamp) return await remove(serving, record);
      return await (refusal ? withdraw(serving, record, refusal) : serve(serving, record, specError));
    } finally {
      unlock();
    }
  }

  async function reconcile(user: KafkaUser, context: ReconcileContext): Promise<ReconcileResult<UserStatus>> {
    const result = await decide(user, context, context.specError);
    return {
      status: user.status,
      requeueAfterMs: requeueDelay(result.readiness, context),
      ...result,
    };
  }

  return {
    definition: kafkaUserKind,
    sources: [
      {
        resource: SECRETS,
        ...ownedBy(KAFKA_USERS),
      },
    ],
    reconcile,
    needsFinalizer: () => true,
    // A pass that fails must never release it: its ACLs may be on no record yet. `remove` keeps the deadline.
    deletionSeconds: () => Number.MAX_SAFE_INTEGER / 1e6,
    forget: onGone,
  };
}
