// The order of a user's pass: whether its cluster serves it, whether the principal is its own, and then its
// certificate and its ACLs.
import { hasCode } from '../../../kube/errors.ts';
import { SECRETS } from '../../../kube/resources.ts';
import { ownedBy } from '../../../runtime/children/ownership.ts';
import type {
  ReconcileContext,
  Reconciler,
  ReconcileResult,
} from '../../../runtime/controller/reconciler.ts';
import type { ManagedObject } from '../../../runtime/status/status.ts';
import { ready, reconciling, timestamp, type Readiness } from '../../../schema/conditions.ts';
import { warningAt, type Finding } from '../../../schema/finding.ts';
import type { UserAdapter } from '../adapter.ts';
import type { ClusterLookup } from '../admin/pool.ts';
import { isKafkaError } from '../admin/types.ts';
import { duplicateFinder } from '../duplicates.ts';
import { isTenant, namespaceOf } from '../model/allowed-namespaces.ts';
import { boundClusterOf, type KafkaUserModel, type KafkaUserState } from '../model/user.ts';
import { requeueDelay } from '../requeue.ts';
import { aclsFor, userPrincipal, withinPrefixes } from './acls.ts';
import {
  applyAcls,
  isObsolete,
  isWithdrawn,
  revokeExcess,
  type UserContext,
  type UserDependencies,
} from './grants.ts';
import { hostNameWarnings } from './host-names.ts';
import { resolveRecord, wasServed } from './principal-owner.ts';
import { locationOf, type UserRecord } from './records.ts';
import { refuseGrants, refuseMove, refusePrincipal } from './refusals.ts';
import { provideSecret, removeSecret } from './secret.ts';

const HOUR_MS = 3_600_000;

/** With no `state`, the stored one stays. */
type UserResult = Omit<ReconcileResult<never>, 'status'> & { state?: KafkaUserState };

const stateWith = ({ state }: KafkaUserModel, record: UserRecord): KafkaUserState => ({
  ...state,
  cluster: record.cluster,
  record: locationOf(record).name,
  acls: record.acls,
});

/** Whether the API server refused a write because the namespace has gone, or is going. */
const isNamespaceGone = (error: unknown): boolean =>
  hasCode(error, 404) || (hasCode(error, 403) && error.message.includes('being terminated'));

/** The revoker sees only the records of managed namespaces, so for any other cluster there is no deadline. */
function isPastDeadline({ user, settings }: UserContext): boolean {
  const { namespaces, deletionSeconds } = settings;
  if (namespaces.length > 0 && !namespaces.includes(namespaceOf(boundClusterOf(user)))) return false;
  return Date.now() >= Date.parse(user.owner.metadata.deletionTimestamp ?? '') + deletionSeconds * 1000;
}

/**
 * Revokes the ACLs of a user whose record has gone, though most likely an earlier pass revoked them before it
 * removed the record. Returns false if Kafka cannot be asked.
 */
async function revokeUnrecorded(context: UserContext, { cluster, acls }: UserRecord): Promise<boolean> {
  if (acls.length === 0) return true;
  try {
    const lookup = await context.pool.locate(cluster);
    await lookup?.admin?.revoke(acls);
    return lookup?.admin !== undefined;
  } catch (error) {
    if (isKafkaError(error, 'SECURITY_DISABLED') || isPastDeadline(context)) return false;
    throw error;
  }
}

/** The record is marked first. From then on the revoker finishes the work, so the deletion need not wait for ever. */
async function remove(context: UserContext, given: UserRecord): Promise<UserResult> {
  const { user, allowed, records } = context;
  const released = { readiness: reconciling('Deleting', 'Its ACLs are revoked'), removeFinalizer: true };
  const hasLostRecord = !given.stored && user.state.record;
  if (hasLostRecord && (await context.yieldWorker(revokeUnrecorded(context, given)))) return released;
  const marked = await records.save({ ...given, isDeleted: true }).catch((error: unknown) => {
    // The cluster's volume claims go with that namespace too.
    if (isNamespaceGone(error)) return undefined;
    throw error;
  });
  if (!marked) return released;
  const isOverdue = isPastDeadline(context);
  const { record, blockedBy } = await context
    .yieldWorker(revokeExcess(marked, allowed, context))
    .catch((error: unknown) => {
      if (!isOverdue) throw error;
      return { record: marked, blockedBy: undefined };
    });
  if (blockedBy?.reason === 'WaitingForCluster' && !isOverdue) return { readiness: blockedBy };
  if (isObsolete(record, Date.now())) await records.remove(record);
  if (record.acls.length === 0) return released;
  const message = `Its ACLs will be revoked once ${user.fields.clusterKind} ${record.cluster} runs with an authorizer`;
  return { ...released, events: [{ type: 'Normal', reason: 'RevocationDeferred', message }] };
}

/** For a user that was served, and that its cluster does not allow now. */
async function withdraw(context: UserContext, given: UserRecord, readiness: Readiness): Promise<UserResult> {
  const { user, allowed } = context;
  const needsRecord = given.stored || given.acls.length > 0 || !user.state.record;
  const { record } = needsRecord
    ? await context.yieldWorker(revokeExcess(given, allowed, context))
    : { record: given };
  const state = stateWith(user, record);
  if (!isWithdrawn(record, allowed)) return { readiness, state };
  await removeSecret(user, context);
  return { readiness, state: { ...state, isProvisioned: false, certificateExpiry: undefined } };
}

async function provide(context: UserContext, given: UserRecord, lookup: ClusterLookup): Promise<UserResult> {
  const { user, allowed, records } = context;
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
  const applied = await context.yieldWorker(applyAcls(record, wanted, lookup, context));
  if (secret.status === 'rejected') throw secret.reason;

  const state = { ...stateWith(user, applied.record), certificateExpiry: secret.value.expiry };
  if (applied.blockedBy) return { readiness: applied.blockedBy, state };
  const findings: Finding[] = [...context.findings, ...hostNameWarnings(user, lookup.cluster)];
  if (applied.lacksAuthorizer && wanted.length > 0)
    findings.push(
      warningAt(
        user.fields.grants,
        `${user.fields.clusterKind} ${record.cluster} has no authorizer, so any client may do anything; set authorizer.class.name`,
      ),
    );
  return {
    readiness:
      refuseGrants(user, allowed) ??
      secret.value.blockedBy ??
      ready('UserReady', `Kafka knows it as ${userPrincipal(record.name)}`),
    state: { ...state, isProvisioned: true },
    findings,
  };
}

/** For a user whose name its cluster allows. */
async function serve(context: UserContext, given: UserRecord): Promise<UserResult> {
  const { user, allowed, records, pool, specError } = context;
  // A user that has ACLs gets its record whatever else is wrong, since revoking them depends on it.
  let record = { ...given, isUnlisted: false };
  if (wasServed(user)) record = await records.save(record);
  const blocked = (readiness: Readiness): UserResult => ({
    readiness,
    state: wasServed(user) ? stateWith(user, record) : undefined,
  });
  const mistake =
    specError ?? refuseMove(user) ?? (wasServed(user) ? undefined : refuseGrants(user, allowed));
  if (mistake) return blocked(mistake);
  const lookup = await context.yieldWorker(pool.locate(record.cluster));
  if (!lookup) return blocked(pool.whyUnavailable(record.cluster, lookup));
  const notAllowed = await refusePrincipal(context, record, lookup);
  if (notAllowed) return blocked(notAllowed);
  if (wasServed(user)) return provide(context, record, lookup);
  // The stored state ties the user to this cluster before it is given anything.
  const state = stateWith(user, await records.save(record));
  return { readiness: reconciling('Granting', 'Granting its ACLs'), state, requeueAfterMs: 0 };
}

/** `onGone` is told of each user that has left the controller's sight. */
export function kafkaUserReconciler(
  adapter: UserAdapter,
  dependencies: UserDependencies,
  onGone?: (key: string) => void,
): Reconciler<ManagedObject> {
  const { definition } = adapter;
  const { client, access, records } = dependencies;
  const findDuplicates = duplicateFinder<KafkaUserModel>(
    client,
    adapter,
    (user) => `${boundClusterOf(user)}/${user.owner.metadata.name}`,
  );

  async function decide(user: KafkaUserModel, context: ReconcileContext): Promise<UserResult> {
    const { specError } = context;
    const { name, namespace, deletionTimestamp } = user.owner.metadata;
    const cluster = boundClusterOf(user);
    const untouched = {
      readiness: reconciling('Deleting', 'It has no ACLs of its own'),
      removeFinalizer: true,
    };
    if (!wasServed(user) && deletionTimestamp) return untouched;
    if (!wasServed(user) && specError) return { readiness: specError };
    const allowed = await context.yieldWorker(access.of(cluster, namespace));
    const notAllowed = access.refuse(allowed, { cluster, namespace }, ['metadata', 'name'], name);
    if (!wasServed(user) && notAllowed) return { readiness: notAllowed };
    if (allowed.forbidden && !deletionTimestamp) throw allowed.forbidden;

    const unlock = await context.yieldWorker(records.lock({ cluster, name }));
    try {
      const stored = await records.read({ cluster, name });
      const record = await resolveRecord(user, stored, () => findDuplicates(user, context));
      if ('reason' in record)
        return deletionTimestamp
          ? untouched
          : { readiness: notAllowed ?? record, state: { ...user.state, acls: undefined } };
      const locked = { ...context, ...dependencies, user, allowed };
      if (deletionTimestamp) return await remove(locked, record);
      return await (notAllowed ? withdraw(locked, record, notAllowed) : serve(locked, record));
    } finally {
      unlock();
    }
  }

  return {
    definition,
    sources: [{ resource: SECRETS, ...ownedBy(definition.resource) }],
    async reconcile(resource, context) {
      const { state, ...result } = await decide(adapter.toModel(resource), context);
      return {
        status: state ? adapter.writeStatus(state) : resource.status,
        requeueAfterMs: requeueDelay(result.readiness, context),
        ...result,
      };
    },
    needsFinalizer: () => true,
    // A failed pass must never remove the finalizer: the ACLs may be on no record yet. `remove` has its own deadline.
    deletionSeconds: () => Number.MAX_SAFE_INTEGER / 1e6,
    forget: onGone,
  };
}
