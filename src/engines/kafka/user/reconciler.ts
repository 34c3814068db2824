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
import { OWNER_KIND_LABEL, ownerKeyOf } from '../../../runtime/children/ownership.ts';
import { specErrorIn } from '../../../runtime/status/status.ts';
import { refuseAccess, type Access } from '../access.ts';
import { readinessWithout, type Located } from '../admin/directory.ts';
import { isKafkaError } from '../admin/types.ts';
import { isTenant, namespaceOf } from '../model/allowed-namespaces.ts';
import { homeOf, KAFKA_USERS, type KafkaUser, type UserStatus } from '../model/user.ts';
import { delayAfter } from '../pace.ts';
import { rivalFinder } from '../rivals.ts';
import { dropOldFinalizers } from '../takeover.ts';
import { aclsFor, entriesOf, principalOf, withinPrefixes } from './acls.ts';
import { applyAcls, isSpent, isWithdrawn, revokeExcess, type Tools } from './grants.ts';
import { recordOf, wasServed } from './holder.ts';
import { hostNameWarnings } from './host-names.ts';
import { checkUser } from './kind.ts';
import { locationOf, type UserRecord } from './records.ts';
import { refuseGrants, refuseMove, refusePrincipal } from './refusals.ts';
import { provideSecret, removeSecret } from './secret.ts';

const HOUR_MS = 3_600_000;

type Result = Partial<ReconcileResult<UserStatus>> & { readiness: Readiness };

/** One pass over one user, which holds the lock on its principal. */
interface Context extends Tools {
  user: KafkaUser;
  context: ReconcileContext;
  allowed: Access;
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
function isPastDeadline({ user, context: { settings } }: Context): boolean {
  const { namespaces, deletionSeconds } = settings;
  if (namespaces.length > 0 && !namespaces.includes(namespaceOf(homeOf(user)))) return false;
  return Date.now() >= Date.parse(user.metadata.deletionTimestamp ?? '') + deletionSeconds * 1000;
}

/** Most likely an earlier pass has revoked them and removed the record. Returns false if Kafka cannot be asked. */
async function revokeUnrecorded(serving: Context, { cluster, acls }: UserRecord): Promise<boolean> {
  if (acls.length === 0) return true;
  try {
    const located = await serving.directory.locate(cluster);
    await located?.admin?.revoke(acls);
    return located?.admin !== undefined;
  } catch (error) {
    if (isKafkaError(error, 'SECURITY_DISABLED') || isPastDeadline(serving)) return false;
    throw error;
  }
}

/** The record is marked first. From then on the revoker finishes the work, so the deletion need not wait for ever. */
async function remove(serving: Context, given: UserRecord): Promise<Result> {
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
  if (isSpent(record, Date.now())) await records.remove(record);
  if (record.acls.length === 0) return released;
  const message = `Its ACLs will be revoked once KafkaCluster ${record.cluster} runs with an authorizer`;
  return { ...released, events: [{ type: 'Normal', reason: 'RevocationDeferred', message }] };
}

/** For a user that was served, and that its cluster does not allow now. */
async function withdraw(serving: Context, given: UserRecord, readiness: Readiness): Promise<Result> {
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

async function provide(serving: Context, given: UserRecord, located: Located): Promise<Result> {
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
  const [secret] = await Promise.allSettled([provideSecret(user, located.cluster, context, noteExpiry)]);
  const wanted = isTenant(record.cluster, record.namespace)
    ? withinPrefixes(aclsFor(user), allowed.prefixes)
    : aclsFor(user);
  const applied = await context.yieldWorker(applyAcls(record, wanted, located, records));
  if (secret.status === 'rejected') throw secret.reason;

  const status = { ...statusWith(user, applied.record), certificateExpiry: secret.value.expiry };
  if (applied.blockedBy) return { readiness: applied.blockedBy, status };
  const findings: Finding[] = [...checkUser(user), ...hostNameWarnings(user, located.cluster)];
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
async function serve(serving: Context, given: UserRecord, specError: Readiness | undefined): Promise<Result> {
  const { user, context, allowed, records, directory } = serving;
  // One that has ACLs gets its record whatever else is wrong, since revoking them depends on it.
  let record = { ...given, isUnlisted: false };
  if (wasServed(user)) record = await records.save(record);
  const held = (readiness: Readiness): Result => ({
    readiness,
    status: wasServed(user) ? statusWith(user, record) : user.status,
  });
  const mistake =
    specError ?? refuseMove(user) ?? (wasServed(user) ? undefined : refuseGrants(user, allowed));
  if (mistake) return held(mistake);
  const located = await context.yieldWorker(directory.locate(record.cluster));
  if (!located) return held(readinessWithout(record.cluster, located));
  const refusal = await refusePrincipal(serving, record, located);
  if (refusal) return held(refusal);
  if (wasServed(user)) return provide(serving, record, located);
  // Status ties it to this cluster before it is given anything.
  const status = statusWith(user, await records.save(record));
  return { readiness: reconciling('Granting', 'Granting its ACLs'), status, requeueAfterMs: 0 };
}

/** `onGone` is told of each user that has left the controller's sight. */
export function kafkaUserReconciler(
  client: KubeClient,
  tools: Tools,
  onGone?: (key: string) => void,
): Reconciler<KafkaUser> {
  const rivalsOf = rivalFinder<KafkaUser>(
    client,
    KAFKA_USERS,
    (user) => `${homeOf(user)}/${user.metadata.name}`,
  );

  async function decide(
    user: KafkaUser,
    context: ReconcileContext,
    specError: Readiness | undefined,
  ): Promise<Result> {
    const { name, namespace, deletionTimestamp } = user.metadata;
    const cluster = homeOf(user);
    const untouched = {
      readiness: reconciling('Deleting', 'It has no ACLs of its own'),
      removeFinalizer: true,
    };
    if (!wasServed(user) && deletionTimestamp) return untouched;
    if (!wasServed(user) && specError) return { readiness: specError };
    const allowed = await context.yieldWorker(tools.access.of(cluster, namespace));
    const refusal = refuseAccess(allowed, { cluster, namespace, field: 'metadata.name', name });
    if (!wasServed(user) && refusal) return { readiness: refusal };
    if (allowed.forbidden && !deletionTimestamp) throw allowed.forbidden;

    const unlock = await context.yieldWorker(tools.records.lock({ cluster, name }));
    try {
      const record = await recordOf(user, await tools.records.read({ cluster, name }), () =>
        rivalsOf(user, context),
      );
      if ('reason' in record)
        return deletionTimestamp
          ? untouched
          : { readiness: refusal ?? record, status: user.status && { ...user.status, acls: undefined } };
      const serving = { ...tools, user, context, allowed };
      if (deletionTimestamp) return await remove(serving, record);
      return await (refusal ? withdraw(serving, record, refusal) : serve(serving, record, specError));
    } finally {
      unlock();
    }
  }

  async function reconcile(user: KafkaUser, context: ReconcileContext): Promise<ReconcileResult<UserStatus>> {
    const findings = checkUser(user);
    const result = await decide(user, context, specErrorIn(findings));
    return {
      status: user.status,
      findings,
      events: [],
      requeueAfterMs: delayAfter(result.readiness, context),
      ...result,
    };
  }

  return {
    resource: KAFKA_USERS,
    sources: [
      {
        resource: SECRETS,
        labelSelector: `${OWNER_KIND_LABEL}=${KAFKA_USERS.kind}`,
        groupOf: (secret) => ownerKeyOf(secret, KAFKA_USERS.kind),
      },
    ],
    reconcile: async (user, context) =>
      (await dropOldFinalizers(client, KAFKA_USERS, user)) ?? reconcile(user, context),
    needsFinalizer: () => true,
    // A pass that fails must never release it: its ACLs may be on no record yet. `remove` keeps the deadline.
    deletionSeconds: () => Number.MAX_SAFE_INTEGER / 1e6,
    forget: onGone,
  };
}
