// Writes and removes the Secret with a user's certificate.
import { timestamp, type Readiness } from '../../../schema/conditions.ts';
import { SECRETS } from '../../../kube/resources.ts';
import { planChildren } from '../../../runtime/children/child-plan.ts';
import { isOwnedBy } from '../../../runtime/children/ownership.ts';
import type { ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import type { KafkaCluster } from '../model/cluster.ts';
import { textIn, type Secret } from '../model/node-revision.ts';
import type { KafkaUser } from '../model/user.ts';
import { expiryOf } from '../pki/pem.ts';
import { buildUserSecret } from './certificate.ts';

/** Koperator's Secret belongs to the user, but lacks the label that would bring it into the cache. */
async function secretsOf(user: KafkaUser, context: ReconcileContext): Promise<Secret[]> {
  const { secretName: name, createCert } = user.spec;
  const cached = context.children.of(user);
  if (createCert === false || cached.some(({ metadata }) => metadata.name === name)) return cached;
  const found = await context.read.get<Secret>(SECRETS, { namespace: user.metadata.namespace, name });
  return found && isOwnedBy(found, user) ? [...cached, found] : cached;
}

/**
 * It is written even if its certificate must wait, since the brokers' next CA must reach clients.
 * `beforeHandingOut` is given the end of a sound certificate before the user can read it.
 */
export async function provideSecret(
  user: KafkaUser,
  cluster: KafkaCluster,
  context: ReconcileContext,
  beforeHandingOut: (expiryMs: number) => Promise<void>,
): Promise<{ expiry?: string; blockedBy?: Readiness }> {
  const secrets = await secretsOf(user, context);
  const live = secrets.find((each) => each.metadata.name === user.spec.secretName && isOwnedBy(each, user));
  const { secret, blockedBy } =
    user.spec.createCert === false ? {} : await buildUserSecret(user, cluster, live, context.read);
  const expiryMs = secret && expiryOf(textIn(secret, 'tls.crt'));
  if (expiryMs && !blockedBy) await beforeHandingOut(expiryMs);
  const wanted = secret ? [secret] : [];
  for (const action of planChildren(user, secrets, { wanted })) await context.children.perform(user, action);
  return { expiry: expiryMs ? timestamp(expiryMs) : undefined, blockedBy };
}

export async function removeSecret(user: KafkaUser, context: ReconcileContext): Promise<void> {
  for (const action of planChildren(user, context.children.of(user), { wanted: [] }))
    await context.children.perform(user, action);
}
