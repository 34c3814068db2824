import type { Login } from './docker-config.ts';
import { type Get, type GuardedHttp, parseHttpUrl, readBytes } from './http.ts';
import { parseJsonObject } from './json-object.ts';
import { JarProblem } from './problem.ts';

interface TokenOptions {
  /** The parameters of the registry's Bearer challenge. */
  challenge: Map<string, string>;
  registry: URL;
  repository: string;
  login: Login | undefined;
}

const MAX_REPLY_BYTES = 1024 * 1024;

export function tokenRequest(subject: string, { challenge, registry, repository, login }: TokenOptions): Get {
  const url = parseHttpUrl(challenge.get('realm') ?? '');
  if (!url || (registry.protocol === 'https:' && url.protocol !== 'https:')) {
    throw new JarProblem(
      'JarUnauthorized',
      `The registry of ${subject} names a token service that is not an https URL; correct the registry's token realm.`,
    );
  }
  const server = `the token service of ${subject}`;
  const service = challenge.get('service');
  const wanted = { ...(service && { service }), scope: `repository:${repository}:pull` };
  if (login?.identityToken) {
    const grant = { grant_type: 'refresh_token', refresh_token: login.identityToken, client_id: 'spillway' };
    return { url, server, form: new URLSearchParams({ ...wanted, ...grant }) };
  }
  for (const [name, value] of Object.entries(wanted)) url.searchParams.set(name, value);
  return { url, server, authorization: login?.basic };
}

/** A token to pull with, or undefined if the token service refuses the login. */
export async function fetchToken(http: GuardedHttp, options: TokenOptions): Promise<string | undefined> {
  const reply = await http.get(tokenRequest(http.subject, options));
  // OAuth refuses a grant with 400.
  if ([400, 401, 403].includes(reply.status)) return undefined;
  const bytes = reply.status === 200 ? await readBytes(reply, MAX_REPLY_BYTES) : undefined;
  const fields = parseJsonObject(bytes?.toString() ?? '');
  const token = fields?.token || fields?.access_token;
  if (typeof token === 'string' && /^[!-~]+$/.test(token)) return token;
  throw new JarProblem(
    'JarUnreachable',
    `The token service of ${http.subject} gave no usable token; check the registry's health and its token realm.`,
    `HTTP ${reply.status}`,
  );
}
