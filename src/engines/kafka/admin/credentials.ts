// The TLS and SASL options with which the operator connects to a broker, from the Secrets that its pod names.
import type { ConnectionOptions } from '@platformatic/kafka';
import { textIn, type Secret } from '../../../kube/objects.ts';
import { unpackRevision, type AdminEndpoint } from '../model/node-revision.ts';
import { readProperties } from '../model/properties.ts';
import { findLogin, SASL_MECHANISMS } from '../model/sasl.ts';

type SecretReader = (name: string) => Promise<Secret>;

async function tlsOf({ serverName }: AdminEndpoint, secret: Secret): Promise<ConnectionOptions> {
  const { cert, key, ca } = secret.data?.['keystore.jks']
    ? (await import('../pki/keystores.ts')).readKeystores(secret)
    : { cert: textIn(secret, 'tls.crt'), key: textIn(secret, 'tls.key'), ca: textIn(secret, 'ca.crt') };
  // The address that is dialled is a pod's or a tunnel's, so the name is checked only if one is known.
  const naming = serverName ? { servername: serverName } : { checkServerIdentity: () => undefined };
  return { tls: { cert, key, ca, ...naming, allowPartialTrustChain: true } };
}

function saslOf({ listener }: AdminEndpoint, secret: Secret): ConnectionOptions {
  const pinned = unpackRevision(secret);
  const mechanism = SASL_MECHANISMS.find((each) => each === (textIn(secret, 'mechanism') || 'PLAIN'));
  const sasl = pinned
    ? findLogin(readProperties(pinned.secretConfig), listener)
    : mechanism && { mechanism, username: textIn(secret, 'username'), password: textIn(secret, 'password') };
  if (sasl?.username) return { sasl };
  throw new Error(
    `Secret ${secret.metadata.name} needs a username, a password and a mechanism (${SASL_MECHANISMS.join(', ')})`,
  );
}

export async function credentialsFor(
  endpoint: AdminEndpoint,
  read: SecretReader,
): Promise<ConnectionOptions> {
  return {
    ...(endpoint.tlsSecret && (await tlsOf(endpoint, await read(endpoint.tlsSecret)))),
    ...(endpoint.saslSecret && saslOf(endpoint, await read(endpoint.saslSecret))),
  };
}
