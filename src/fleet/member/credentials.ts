// The token with which the hub reaches a member, and its renewal.
import { isRecord, type KubeObject } from '../../schema/object.ts';
import type { Access } from '../../kube/access.ts';
import type { KubeClient } from '../../kube/client.ts';
import { SERVICE_ACCOUNTS } from '../../kube/resources.ts';
import type { Cluster } from '../model/cluster.ts';
import { ANNOTATIONS } from '../model/names.ts';

export interface TokenSecret extends KubeObject {
  data?: { token?: string; caBundle?: string };
}

interface Account {
  namespace: string;
  name: string;
}

export const encode = (text: string): string => Buffer.from(text).toString('base64');
const decode = (text = ''): string => Buffer.from(text, 'base64').toString();

export const tokenIn = (secret: TokenSecret | undefined): string => decode(secret?.data?.token).trim();

/** What a service account's token says about itself. Other tokens say nothing, and are never renewed. */
function claimsOf(token: string): { account: Account; seconds: number; expiresAt: number } | undefined {
  try {
    const claims: unknown = JSON.parse(decode(token.split('.')[1]));
    const { sub, iat, exp } = isRecord(claims) ? claims : {};
    const [, namespace, name] = /^system:serviceaccount:([^:]+):(.+)$/.exec(String(sub)) ?? [];
    if (!namespace || !name || typeof iat !== 'number' || typeof exp !== 'number') return undefined;
    return { account: { namespace, name }, seconds: exp - iat, expiresAt: exp * 1000 };
  } catch {
    return undefined;
  }
}

/** Uses the TokenRequest API, which needs no token controller. The server may grant less time than is asked. */
export async function requestToken(
  member: KubeClient,
  account: Account,
  expirationSeconds: number,
): Promise<string> {
  const request = {
    apiVersion: 'authentication.k8s.io/v1',
    kind: 'TokenRequest',
    spec: { expirationSeconds },
  };
  return (
    await member.post<{ status: { token: string } }>(
      SERVICE_ACCOUNTS,
      { ...account, subresource: 'token' },
      request,
    )
  ).status.token;
}

export function withToken(secret: TokenSecret, token: string): TokenSecret {
  const annotations = {
    ...secret.metadata.annotations,
    [ANNOTATIONS.tokenSeconds]: String(claimsOf(token)?.seconds ?? ''),
  };
  return {
    ...secret,
    metadata: { ...secret.metadata, annotations },
    data: { ...secret.data, token: encode(token) },
  };
}

/** The token to ask for, once half of the present one's lifetime or less is left. */
export function renewalDue(
  secret: TokenSecret,
  now: number,
): { account: Account; seconds: number } | undefined {
  const claims = claimsOf(tokenIn(secret));
  if (!claims) return undefined;
  const seconds = Number(secret.metadata.annotations?.[ANNOTATIONS.tokenSeconds]) || claims.seconds;
  return claims.expiresAt - now <= seconds * 500 ? { account: claims.account, seconds } : undefined;
}

export function accessTo({ spec }: Cluster, secret: () => TokenSecret | undefined): Access {
  return {
    server: spec.apiEndpoint ?? '',
    namespace: 'default',
    inCluster: false,
    credentials: () =>
      Promise.resolve({
        headers: { authorization: `Bearer ${tokenIn(secret())}` },
        tls: {
          ca: decode(secret()?.data?.caBundle) || undefined,
          servername: spec.tlsServerName,
          rejectUnauthorized: !spec.insecureSkipTLSVerification,
        },
      }),
  };
}
