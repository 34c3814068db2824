import type { ConnectionOptions } from '@platformatic/kafka';
import { textIn, type Door, type Secret, unpackLaunch } from '../model/launch.ts';
import { readProperties } from '../model/properties.ts';
import { findLogin, SASL_MECHANISMS } from '../model/sasl.ts';

type SecretReader = (name: string) => Promise<Secret>;

async function tlsOf({ serverName }: Door, secret: Secret): Promise<ConnectionOptions> {
  const { cert, key, ca } = secret.data?.['keystore.jks']
    ? (await import('../pki/keystores.ts')).readKeystores(secret)
    : { cert: textIn(secret, 'tls.crt'), key: textIn(secret, 'tls.key'), ca: textIn(secret, 'ca.crt') };
  // The address that is dialled is a pod's or a tunnel's, so the name is checked only if one is known.
  const naming = serverName ? { servername: serverName } : { checkServerIdentity: () => undefined };
  return { tls: { cert, key, ca, ...naming, allowPartialTrustChain: true } };
}

function saslOf({ listener }: Door, secret: Secret): ConnectionOptions {
  const launch = unpackLaunch(secret);
  const mechanism = SASL_MECHANISMS.find((each) => each === (textIn(secret, 'mechanism') || 'PLAIN'));
  const sasl = launch
    ? findLogin(readProperties(launch.secretConfig), listener)
    : mechanism && { mechanism, username: textIn(secret, 'username'), password: textIn(secret, 'password') };
  if (sasl?.username) return { sasl };
  throw new Error(
    `Secret ${secret.metadata.name} needs a username, a password and a mechanism (${SASL_MECHANISMS.join(', ')})`,
  );
}

export async function credentialsFor(door: Door, read: SecretReader): Promise<ConnectionOptions> {
  return {
    ...(door.tlsSecret && (await tlsOf(door, await read(door.tlsSecret)))),
    ...(door.saslSecret && saslOf(door, await read(door.saslSecret))),
  };
}
