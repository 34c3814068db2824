// Writes and removes the Secret with a user's certificate.
import { textIn, type Secret } from '../../../kube/objects.ts';
import { SECRETS } from '../../../kube/resources.ts';
import { planChildren } from '../../../runtime/children/child-plan.ts';
import { isOwnedBy } from '../../../runtime/children/ownership.ts';
import type { ReconcileContext } from '../../../runtime/controller/reconciler.ts';
import { timestamp, type Readiness } from '../../../schema/conditions.ts';
import type { KafkaClusterModel } from '../model/cluster.ts';
import type { KafkaUserModel } from '../model/user.ts';
import { expiryOf } from '../pki/pem.ts';
import { buildUserSecret } from './certificate.ts';

/** Another operator's Secret belongs to the user, but lacks the label that would bring it into the cache. */
async function readSecrets(
  { owner, certificate }: KafkaUserModel,
  context: ReconcileContext,
): Promise<Secret[]> {
  const name = certificate?.secretName;
  const cached = context.children.of(owner);
  if (name === undefined || cached.some(({ metadata }) => metadata.name === name)) return cached;
  const found = await context.read.get<Secret>(SECRETS, { namespace: owner.metadata.namespace, name });
  return found && isOwnedBy(found, owner) ? [...cached, found] : cached;
}

/**
 * The Secret is written even if its certificate must wait, since the brokers' next CA must reach clients.
 * `beforeHandingOut` is given the end of a sound certificate before the user can read it.
 */
export async function provideSecret(
  user: KafkaUserModel,
  cluster: KafkaClusterModel,
  context: ReconcileContext,
  beforeHandingOut: (expiryMs: number) => Promise<void>,
): Promise<{ expiry?: string; blockedBy?: Readiness }> {
  const { owner, certificate } = user;
  const secrets = await readSecrets(user, context);
  const live = secrets.find(
    (each) => each.metadata.name === certificate?.secretName && isOwnedBy(each, owner),
  );
  const { secret, blockedBy } = certificate
    ? await buildUserSecret({ ...user, certificate }, cluster, live, context.read)
    : {};
  const expiryMs = secret && expiryOf(textIn(secret, 'tls.crt'));
  if (expiryMs && !blockedBy) await beforeHandingOut(expiryMs);
  const wanted = secret ? [secret] : [];
  for (const action of planChildren(owner, secrets, { wanted }))
    await context.children.perform(owner, action);
  return { expiry: expiryMs ? timestamp(expiryMs) : undefined, blockedBy };
}

export async function removeSecret({ owner }: KafkaUserModel, context: ReconcileContext): Promise<void> {
  for (const action of planChildren(owner, context.children.of(owner), { wanted: [] }))
    await context.children.perform(owner, action);
}
