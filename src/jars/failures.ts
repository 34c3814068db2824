// The messages for what can go wrong in fetching a jar from any source. They use none of the words of a server or of an
// error, which can change between tries and can echo a credential.
import { isRecord } from '../schema/object.ts';
import { MIB } from '../schema/quantity.ts';
import { ANY_PUBLIC_HOST, endpointOf, type HostRefusal } from './host-rules.ts';
import { JarProblem } from './problem.ts';

export function codeOf(error: unknown): string | undefined {
  return isRecord(error) && typeof error.code === 'string' ? error.code : undefined;
}

export function isCertificateError(code = ''): boolean {
  return /CERT|UNABLE_TO_VERIFY|INVALID_CA|INVALID_PURPOSE/.test(code);
}

function explain(code = ''): string {
  if (code === 'ENOTFOUND' || code.startsWith('EAI_')) return 'its name does not resolve; check the address';
  if (isCertificateError(code)) {
    return 'its TLS certificate is not trusted; correct the certificate, or add its authority with NODE_EXTRA_CA_CERTS';
  }
  if (code === 'EPROTO' || code.startsWith('ERR_SSL_')) {
    return 'the TLS handshake failed; if it serves plain http, use an http:// URL or list the registry in --jar-plain-http-registries';
  }
  return 'the connection failed or broke off; check the address, and that the server is up and reachable';
}

/** `server` is a phrase such as "the server of …". */
export function connectionFailed(server: string, error: unknown): JarProblem {
  const code = codeOf(error);
  return new JarProblem('JarUnreachable', `Cannot fetch from ${server}: ${explain(code)}.`, code);
}

/** Stands for a URL in which a password may have been read as the host. */
export const UNNAMED_URL = 'the given URL';

export function hostRefused(
  server: string,
  refusal: HostRefusal,
  { url, isHostSecret, allowedHosts }: { url: URL; isHostSecret: boolean; allowedHosts: string[] },
): JarProblem {
  // The host is named even if a redirect chose it, since nobody could list it otherwise.
  const entry = isHostSecret ? 'HOST' : url.host;
  // A first entry alone would shut out the public hosts that other jobs use.
  const remedy =
    allowedHosts.length > 0
      ? `add ${entry} to the operator's --jar-hosts`
      : `set the operator's --jar-hosts to '${ANY_PUBLIC_HOST},${entry}'`;
  const why = {
    restricted:
      'it has a link-local or cloud metadata address; serve the jar elsewhere, or name that address in --jar-hosts',
    internal: `it has a loopback, private or cluster address; serve the jar elsewhere, or ${remedy}`,
    unlisted:
      '--jar-hosts does not allow it; serve the jar from an allowed host, or add this one to --jar-hosts',
  }[refusal];
  const detail = `${url.hostname}:${endpointOf(url).port}`;
  return new JarProblem('JarHostRefused', `Refused to connect to ${server}: ${why}.`, detail);
}

export function unexpectedStatus(subject: string, status: number): JarProblem {
  const what =
    status === 429 || status >= 500
      ? 'is failing or overloaded; check its health and its rate limits'
      : `answered with HTTP status ${status}; check the address`;
  return new JarProblem('JarUnreachable', `The server of ${subject} ${what}.`, `HTTP ${status}`);
}

export function tooLarge(subject: string, maxBytes: number): JarProblem {
  const limit = maxBytes % MIB === 0 ? `${maxBytes / MIB} MiB` : `${maxBytes} bytes`;
  return new JarProblem(
    'JarTooLarge',
    `The jar at ${subject} is larger than the limit of ${limit}; make it smaller, or raise --jar-max-mib.`,
  );
}

export function notStored(subject: string, error: unknown): JarProblem {
  const code = codeOf(error);
  const start = `Cannot store the jar from ${subject}`;
  return code === 'ENOSPC' || code === 'EDQUOT'
    ? new JarProblem('JarTooLarge', `${start}: the volume is full; give it more room.`, code)
    : new JarProblem('JarUnreachable', `${start}; check that its directory exists and is writable.`, code);
}
