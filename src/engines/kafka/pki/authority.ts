// Reads a cluster's CA from its Secret, and refuses one that cannot sign.
import { X509Certificate } from 'node:crypto';
import type { KubeClient } from '../../../kube/client.ts';
import type { Secret } from '../../../kube/objects.ts';
import { SECRETS } from '../../../kube/resources.ts';
import { ConditionError } from '../../../runtime/status/condition-error.ts';
import { stalled } from '../../../schema/conditions.ts';
import type { KafkaClusterModel } from '../model/cluster.ts';
import { issuersOf, type CertificateChain } from './chain.ts';
import { canSign, hasExpired, pairIn, splitBundle, type KeyPair } from './pem.ts';

export type Authority = KeyPair & CertificateChain;

export const unusableSecret = (message: string): ConditionError =>
  new ConditionError(stalled('SecretUnusable', message));

/** A damaged certificate after the CA's own must not stop a cluster that runs without it. */
function certificatesIn(pem: string): string[] {
  try {
    return splitBundle(pem);
  } catch {
    return [];
  }
}

/** The cluster's CA, or undefined if its Secret does not exist. */
export async function readAuthority(
  { owner, authority }: KafkaClusterModel,
  client: Pick<KubeClient, 'get'>,
): Promise<Authority | undefined> {
  const name = authority?.secret ?? '';
  const secret = await client.get<Secret>(SECRETS, { namespace: owner.metadata.namespace, name });
  if (!secret) return undefined;
  const ca = pairIn(secret, 'caCert', 'caKey') ?? pairIn(secret);
  if (!ca || !new X509Certificate(ca.cert).ca)
    throw unusableSecret(
      `Secret ${name} must hold a CA's certificate and its key in PEM, as caCert and caKey, or tls.crt and tls.key`,
    );
  if (!canSign(ca.key))
    throw unusableSecret(
      `The CA in Secret ${name} must have an RSA key, or an EC key on P-256, P-384 or P-521`,
    );
  if (!authority?.isManaged && hasExpired(ca.cert, Date.now()))
    throw unusableSecret(`The CA in Secret ${name} has expired; put a new one there`);
  const cert = new X509Certificate(ca.cert).toString();
  return { cert, key: ca.key, issuers: issuersOf(cert, certificatesIn(ca.cert)) };
}
